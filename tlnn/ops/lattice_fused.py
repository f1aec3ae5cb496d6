"""The compiled recurrence as a differentiable torch function, for the CPU."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from . import lattice_kernels as kernels
from .products import add_transposed_product, product
from .schedule import Schedule
from .simd import LANES
from .threads import both

WEIGHTS = 7  # of a direction, in the order of `LatticeWeights`


def _empty(rows: int, width: int) -> np.ndarray:
    """Aligned to a cache line, which numpy's own arrays are not."""
    memory = np.empty(rows * width + 16, dtype=np.float32)
    skip = -memory.ctypes.data % 64 // 4
    return memory[skip : skip + rows * width].reshape(rows, width)


def _zeros(rows: int, width: int) -> np.ndarray:
    array = _empty(rows, width)
    array.fill(0)
    return array


def _product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    product(result := _empty(len(left), right.shape[1]), left, right)
    return result


def _transposed_product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    add_transposed_product(result := _zeros(left.shape[1], right.shape[1]), left, right)
    return result


def _with_ones(vectors: np.ndarray) -> np.ndarray:
    """A last column of ones makes the bias one more row of a weight."""
    return np.concatenate([vectors, np.ones((len(vectors), 1), dtype=np.float32)], axis=1)


def _with_bias(weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    return np.concatenate([weight, bias[None]], out=_empty(len(weight) + 1, len(bias)))


def _transposed(weight: np.ndarray) -> np.ndarray:
    """With its rows padded to whole vectors."""
    result = _zeros(weight.shape[1], len(weight) + -len(weight) % LANES)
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
        self.plan, self.sharpness, self.keep = plan if keep else plan.recycled(), sharpness, keep
        self.vectors, self.projections = (units.take(plan.units, axis=0), senses), (unit_weight, sense_weight)
        senses = _product(senses, _with_bias(sense_weight, sense_bias))
        self.x = kernels.Operands(self.vectors[0], senses, _with_bias(unit_weight, unit_bias), *square)

        slots, size = self.plan.step_rows[-1], len(self.x.merge)
        arcs, edges = (len(plan.source), len(plan.senses)) if keep else _widest_step(plan)
        states = [_empty(slots + 1, width) for width in (size, size, 6 * size)]
        for state in states:
            state[slots] = 0
        others = (_empty(rows, size) for rows in (slots, arcs, arcs, arcs, edges, edges))
        self.tape = kernels.Tape(_empty(slots, 5 * size), *states, *others)

    def forward(self, output: np.ndarray, column: int) -> None:
        kernels.forward(self.x, self.plan, self.tape, self.sharpness, self.keep, output, column)

    def backward(self, gradient: np.ndarray, learning: bool) -> list[np.ndarray]:
        """The gradients of the two kinds of vectors, and if `learning` those of the weights."""
        x, plan, tape, size = self.x, self.plan, self.tape, len(self.x.merge)
        summed = tape.inputs, x.senses, tape.hidden, tape.cell, tape.projected, tape.arc_cell, tape.arc_gate
        by_edge = [_empty(_widest_step(plan)[1], size), _empty(len(plan.senses), size)]
        d = kernels.Gradients._make([_zeros(*array.shape) for array in summed] + by_edge)
        d.hidden[:-1] = gradient[plan.units]
        kernels.backward(kernels.Operands(*x[:3], *map(_transposed, x[3:])), plan, tape, self.sharpness, d)

        gradients = [
            _product(change, _transposed(weight))[:, : len(weight)]
            for change, weight in zip((d.inputs, d.senses), self.projections, strict=True)
        ]
        gradients[0] = gradients[0][plan.units.argsort()]
        if learning:
            for with_bias in map(_transposed_product, self.vectors, (d.inputs, d.senses)):
                gradients += [with_bias[:-1], with_bias[-1]]
            states = tape.hidden, tape.edge_cell, tape.arc_cell
            gradients += map(_transposed_product, states, (d.projected, d.edge_gate, d.arc_gate))
        return gradients


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, plans: Sequence[Schedule], sharpness: float, keep: bool, *tensors: Tensor) -> Tensor:
        units, senses, *weights = (tensor.detach().contiguous().numpy() for tensor in tensors)
        units, senses = _with_ones(units), _with_ones(senses)
        size = len(weights[-1])
        output = _empty(len(units), 2 * size)

        def run(index: int) -> _Direction:
            arrays = [units, senses, *weights[index * WEIGHTS :][:WEIGHTS]]
            direction = _Direction(arrays, plans[index], sharpness, keep)
            direction.forward(output, index * size)
            return direction

        ctx.directions = both(run, len(units))
        if keep:
            ctx.save_for_backward(*tensors)
        return torch.from_numpy(output.reshape(len(units), 2, size))

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> Any:
        units = ctx.saved_tensors[0]  # raises if a weight has changed since the forward pass
        learning, given = any(ctx.needs_input_grad[-2 * WEIGHTS :]), gradient.numpy()
        first, second = both(lambda index: ctx.directions[index].backward(given[:, index], learning), len(units))
        vectors = [torch.from_numpy(first[index] + second[index]) for index in range(2)]
        weights = map(torch.from_numpy, first[2:] + second[2:]) if learning else [None] * (2 * WEIGHTS)
        return None, None, None, *vectors, *weights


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
