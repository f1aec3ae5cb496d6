"""The compiled recurrence as a differentiable torch function, for the CPU."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from . import lattice_kernels as kernels
from .schedule import Schedule
from .simd import LANES


def _empty(rows: int, width: int) -> np.ndarray:
    return torch.empty(rows, width, dtype=torch.float32).numpy()  # torch aligns its memory to a cache line


def _zeros_like(array: np.ndarray) -> np.ndarray:
    return torch.zeros(array.shape, dtype=torch.float32).numpy()


def _widest_step(plan: Schedule) -> tuple[int, int]:
    """The most arcs, and the most edges, that any step has."""
    arcs = plan.step_arcs[::2]
    return int(np.diff(arcs).max()), int(np.diff(plan.arc_edges[arcs]).max())


def _new_tape(plan: Schedule, size: int, keep: bool) -> kernels.Tape:
    slots = len(plan.units)
    arcs, edges = (len(plan.source), len(plan.senses)) if keep else _widest_step(plan)
    states = [_empty(slots + 1, width) for width in (size, size, 6 * size)]
    for state in states:
        state[slots] = 0
    return kernels.Tape(*states, *(_empty(rows, size) for rows in (slots, arcs, arcs, arcs, edges, edges)))


def _new_gradients(x: kernels.Operands, plan: Schedule, tape: kernels.Tape) -> kernels.Gradients:
    summed = (x.inputs, x.senses, tape.hidden, tape.cell, tape.projected, tape.arc_cell, tape.arc_gate)
    size = tape.cell.shape[1]
    return kernels.Gradients(
        *map(_zeros_like, summed), _empty(_widest_step(plan)[1], size), _empty(len(plan.senses), size)
    )


def _run(kernel: Callable[..., None], jobs: list[tuple[Any, ...]], slots: int) -> None:
    """Runs the directions side by side where there is a second core and enough work to pay for a thread."""
    if torch.get_num_threads() == 1 or slots < 256:
        for job in jobs:
            kernel(*job)
        return
    with ThreadPoolExecutor(len(jobs)) as pool:
        others = [pool.submit(kernel, *job) for job in jobs[1:]]
        kernel(*jobs[0])
        for other in others:
            other.result()


def _operands(tensors: Sequence[Tensor]) -> list[kernels.Operands]:
    arrays = [tensor.detach().contiguous().numpy() for tensor in tensors]
    return [kernels.Operands(*arrays[start : start + 5]) for start in range(0, len(arrays), 5)]


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, plans: Sequence[Schedule], sharpness: float, keep: bool, *tensors: Tensor) -> Any:
        operands = _operands(tensors)
        tapes = [_new_tape(plan, len(operands[0].merge), keep) for plan in plans]
        jobs = [(*job, sharpness, keep) for job in zip(operands, plans, tapes, strict=True)]
        _run(kernels.forward, jobs, len(plans[0].units))
        ctx.plans, ctx.sharpness = plans, sharpness
        ctx.save_for_backward(*tensors, *(torch.from_numpy(array) for tape in tapes for array in tape))
        return tuple(torch.from_numpy(tape.hidden[:-1]) for tape in tapes)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, *output_gradients: Tensor) -> Any:
        saved, count, fields = ctx.saved_tensors, 5 * len(ctx.plans), len(kernels.Tape._fields)
        operands = _operands([tensor.T if index % 5 >= 2 else tensor for index, tensor in enumerate(saved[:count])])
        jobs = []
        for index, (x, plan, gradient) in enumerate(zip(operands, ctx.plans, output_gradients, strict=True)):
            tape = kernels.Tape(*(tensor.numpy() for tensor in saved[count + index * fields :][:fields]))
            d = _new_gradients(x, plan, tape)
            d.hidden[:-1] = gradient.numpy()
            jobs.append((x, plan, tape, ctx.sharpness, d))
        _run(kernels.backward, jobs, len(ctx.plans[0].units))

        gradients = []
        for _, _, tape, _, d in jobs:
            products = (tape.hidden, d.projected), (tape.edge_cell, d.edge_gate), (tape.arc_cell, d.arc_gate)
            gradients += [torch.from_numpy(d.inputs), torch.from_numpy(d.senses)]
            gradients += [torch.from_numpy(left).T @ torch.from_numpy(right) for left, right in products]
        return None, None, None, *gradients


def fused_recurrence(
    directions: Sequence[Sequence[Tensor]], plans: Sequence[Schedule], sharpness: float
) -> list[Tensor]:
    size = len(directions[0][-1])
    spare = -size % LANES

    def widen(tensor: Tensor, is_weight: bool) -> Tensor:
        """Pads each block to whole vectors. The added weights are zero, so the added columns change nothing."""
        if not spare:
            return tensor
        tensor = pad(tensor.unflatten(1, (-1, size)), (0, spare)).flatten(1)
        return pad(tensor, (0, 0, 0, spare)) if is_weight else tensor

    tensors = [widen(tensor.float(), index >= 2) for direction in directions for index, tensor in enumerate(direction)]
    keep = torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors)
    return [hidden[:, :size] for hidden in _Recurrence.apply(plans, float(sharpness), keep, *tensors)]
