"""The CRF's passes over a batch, compiled for the CPU. `crf_torch.py` has the same functions for other devices.

Rows are positions, one sentence after another, and `bounds` says where each sentence begins. Scores at a sentence's
first and last position already hold the start and stop scores.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from graphbert.core.compiling import compiler

from .threads import both

TAG_PAIRS_IN_A_UNIT = 4000  # about as many take as long as one unit of a lattice
_kernel = compiler(nogil=True, _nrt=False, error_model="numpy", fastmath={"contract", "reassoc"})


def _in_halves(job: Callable[[np.ndarray], None], bounds: np.ndarray, tags: int) -> None:
    """Runs `job` on the bounds of each half of the sentences."""
    middle = len(bounds) // 2
    halves = bounds[: middle + 1], bounds[middle:]
    both(lambda index: job(halves[index]), bounds[-1] * tags**2 // TAG_PAIRS_IN_A_UNIT)


@_kernel
def _sweep(factors: Any, transitions: Any, bounds: Any, forwards: bool, sums: Any, scale: Any) -> None:
    tags = len(transitions)
    stride = 1 if forwards else -1
    for sentence in range(len(bounds) - 1):
        row = bounds[sentence] if forwards else bounds[sentence + 1] - 1
        for remaining in range(bounds[sentence + 1] - bounds[sentence] - 1, -1, -1):
            total = 0.0
            for tag in range(tags):
                total += sums[row, tag] * factors[row, tag]
            scale[row] = total
            if remaining:
                for following in range(tags):
                    sums[row + stride, following] = 0.0
                for tag in range(tags):
                    share = sums[row, tag] * factors[row, tag] / total
                    if share != 0.0:
                        for following in range(tags):
                            sums[row + stride, following] += share * transitions[tag, following]
            row += stride


def sweep(factors: Tensor, transitions: Tensor, bounds: np.ndarray, forwards: bool) -> tuple[Tensor, Tensor]:
    """The rescaled weight of all paths that arrive at each tag, before its own factor; and each position's scale."""
    sums, scale = torch.ones_like(factors), factors.new_empty(len(factors))
    given, filled = (factors.numpy(), transitions.contiguous().numpy()), (sums.numpy(), scale.numpy())
    _in_halves(lambda half: _sweep(*given, half, forwards, *filled), bounds, len(transitions))
    return sums, scale


@_kernel
def _viterbi(scores: Any, transitions: Any, bounds: Any, best: Any, path: Any) -> None:
    tags = len(transitions)
    for sentence in range(len(bounds) - 1):
        first, last = bounds[sentence], bounds[sentence + 1] - 1
        for row in range(first + 1, last + 1):
            for tag in range(tags):
                best[tag] = -np.inf
            for before in range(tags):
                so_far = scores[row - 1, before]
                for tag in range(tags):
                    candidate = so_far + transitions[before, tag]
                    best[tag] = candidate if candidate > best[tag] else best[tag]
            for tag in range(tags):
                scores[row, tag] += best[tag]
        # Finding the best predecessor again along one path costs less than recording it for every tag.
        for row in range(last, first - 1, -1):
            top = -np.inf
            for tag in range(tags):
                candidate = scores[row, tag] + (transitions[tag, path[row + 1]] if row < last else 0.0)
                if candidate > top:
                    top, path[row] = candidate, tag


def viterbi(scores: Tensor, transitions: Tensor, bounds: np.ndarray) -> Tensor:
    """The best path's tag at each position. Overwrites `scores`."""
    path, tags = np.zeros(len(scores), dtype=np.int64), len(transitions)
    given = scores.numpy(), transitions.numpy()
    _in_halves(lambda half: _viterbi(*given, half, np.empty(tags), path), bounds, tags)
    return torch.from_numpy(path)
