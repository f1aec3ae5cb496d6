"""The compiled recurrence as a differentiable torch function, for the CPU."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from . import lattice_kernels as kernels
from .products import add_transposed_product, product
from .schedule import Schedule
from .simd import LANES

Result = TypeVar("Result")
WEIGHTS = 7  # of a direction, in the order of `LatticeWeights`
THREADS_PAY_FROM = 256  # units


def _empty(rows: int, width: int) -> np.ndarray:
    """Aligned to a cache line, which numpy's own arrays are not."""
    memory = np.empty(rows * width + 16, dtype=np.float32)
    skip = -memory.ctypes.data % 64 // 4
    return memory[skip : skip + rows * width].reshape(rows, width)


def _filled(rows: int, width: int, value: Any = 0) -> np.ndarray:
    array = _empty(rows, width)
    array[...] = value
    return array


def _transposed(weight: np.ndarray) -> np.ndarray:
    """With its rows padded to whole vectors."""
    result = _filled(weight.shape[1], len(weight) + -len(weight) % LANES)
    result[:, : len(weight)] = weight.T
    return result


def _widest_step(plan: Schedule) -> tuple[int, int]:
    """The most arcs, and the most edges, that any step has."""
    arcs = plan.step_arcs[::2]
    return int(np.diff(arcs).max()), int(np.diff(plan.arc_edges[arcs]).max())


class _Direction:
    """One direction's forward pass, and what it keeps for the backward one."""

    def __init__(self, arrays: Sequence[np.ndarray], plan: Schedule, sharpness: float, keep: bool) -> None:
        units, senses, unit_weight, unit_bias, sense_weight, sense_bias, *square = arrays
        self.plan, self.sharpness = plan, sharpness
        self.vectors, self.projections = (units.take(plan.units, axis=0), senses), (unit_weight, sense_weight)
        projected = _filled(len(units), len(unit_bias), unit_bias), _filled(len(senses), len(sense_bias), sense_bias)
        for operands in zip(projected, self.vectors, self.projections, strict=True):
            product(*operands, True)
        self.x = kernels.Operands(*projected, *square)

        slots, size = len(units), len(self.x.merge)
        arcs, edges = (len(plan.source), len(plan.senses)) if keep else _widest_step(plan)
        states = [_empty(slots + 1, width) for width in (size, size, 6 * size)]
        for state in states:
            state[slots] = 0
        self.tape = kernels.Tape(*states, *(_empty(rows, size) for rows in (slots, arcs, arcs, arcs, edges, edges)))
        kernels.forward(self.x, plan, self.tape, sharpness, keep)

    def backward(self, gradient: np.ndarray) -> list[np.ndarray]:
        """The gradients of `arrays`."""
        x, plan, tape, size = self.x, self.plan, self.tape, len(self.x.merge)
        summed = x.inputs, x.senses, tape.hidden, tape.cell, tape.projected, tape.arc_cell, tape.arc_gate
        by_edge = [_empty(_widest_step(plan)[1], size), _empty(len(plan.senses), size)]
        d = kernels.Gradients._make([_filled(*array.shape) for array in summed] + by_edge)
        d.hidden[:-1] = gradient[plan.units]
        kernels.backward(kernels.Operands(x.inputs, x.senses, *map(_transposed, x[2:])), plan, tape, self.sharpness, d)

        def of_weight(left: np.ndarray, right: np.ndarray) -> np.ndarray:
            result = _filled(left.shape[1], right.shape[1])
            add_transposed_product(result, left, right)
            return result

        d_vectors, d_weights = [], []
        for vectors, weight, change in zip(self.vectors, self.projections, (d.inputs, d.senses), strict=True):
            transposed = _transposed(weight)
            product(result := _empty(len(vectors), transposed.shape[1]), change, transposed, False)
            d_vectors.append(result[:, : len(weight)])
            d_weights += [of_weight(vectors, change), change.sum(0)]
        d_vectors[0] = d_vectors[0][plan.units.argsort()]
        pairs = (tape.hidden, d.projected), (tape.edge_cell, d.edge_gate), (tape.arc_cell, d.arc_gate)
        return [*d_vectors, *d_weights, *(of_weight(*pair) for pair in pairs)]


def _both(job: Callable[[int], Result], units: int) -> tuple[Result, Result]:
    """Runs the two directions, side by side where there is a second core and enough work."""
    if torch.get_num_threads() == 1 or units < THREADS_PAY_FROM:
        return job(0), job(1)
    with ThreadPoolExecutor(1) as pool:
        second = pool.submit(job, 1)
        return job(0), second.result()


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, plans: Sequence[Schedule], sharpness: float, keep: bool, *tensors: Tensor) -> Tensor:
        units, senses, *weights = (tensor.detach().contiguous().numpy() for tensor in tensors)
        output = np.empty((len(units), 2, len(weights[-1])), dtype=np.float32)

        def run(index: int) -> _Direction:
            arrays = [units, senses, *weights[index * WEIGHTS :][:WEIGHTS]]
            direction = _Direction(arrays, plans[index], sharpness, keep)
            output[plans[index].units, index] = direction.tape.hidden[:-1]
            return direction

        ctx.directions = _both(run, len(units))
        if keep:
            ctx.save_for_backward(*tensors)
        return torch.from_numpy(output)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> Any:
        units = ctx.saved_tensors[0]  # raises if a weight has changed since the forward pass
        first, second = _both(lambda index: ctx.directions[index].backward(gradient.numpy()[:, index]), len(units))
        gradients = [first[0] + second[0], first[1] + second[1], *first[2:], *second[2:]]
        return None, None, None, *map(torch.from_numpy, gradients)


def fused_recurrence(
    vectors: Sequence[Tensor], directions: Sequence[Sequence[Tensor]], plans: Sequence[Schedule], sharpness: float
) -> Tensor:
    """Both directions, from the vectors of the units and of the senses, and each direction's `LatticeWeights`."""
    size = len(directions[0][-1])
    spare = -size % LANES

    def widen(index: int, weight: Tensor) -> Tensor:
        """Pads each block to whole vectors. The added weights are zero, so the added columns change nothing."""
        weight = pad(weight.unflatten(-1, (-1, size)), (0, spare)).flatten(-2)
        return pad(weight, (0, 0, 0, spare)) if index >= 4 else weight  # the last three read a state

    weights = [widen(index, weight) if spare else weight for own in directions for index, weight in enumerate(own)]
    tensors = [tensor.float() for tensor in (*vectors, *weights)]
    keep = torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors)
    return _Recurrence.apply(plans, float(sharpness), keep, *tensors)[:, :, :size].flatten(1)
