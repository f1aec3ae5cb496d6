"""The functions of `crf_kernels.py` in tensor operations, a step at a time over the whole batch."""

import numpy as np
import torch
from torch import Tensor


def _steps(bounds: np.ndarray, forwards: bool, device: torch.device) -> tuple[Tensor, ...]:
    """Each step's rows. The longest sentences come first, so that a step continues the first rows of the one before."""
    lengths = np.diff(bounds)
    order = np.argsort(-lengths, kind="stable")
    step = np.arange(lengths.max())[:, None]
    rows = bounds[order] + step if forwards else bounds[order + 1] - 1 - step
    present = step < lengths[order]
    return torch.from_numpy(rows[present]).to(device).split(present.sum(1).tolist())


def sweep(factors: Tensor, transitions: Tensor, bounds: np.ndarray, forwards: bool) -> tuple[Tensor, Tensor]:
    sums, scale = torch.empty_like(factors), factors.new_empty(len(factors))
    arriving = factors.new_ones(len(bounds) - 1, len(transitions))
    with torch.autocast(factors.device.type, enabled=False):  # It would halve the precision where there are no doubles.
        for rows in _steps(bounds, forwards, factors.device):
            sums[rows] = arriving = arriving[: len(rows)]
            weights = arriving * factors[rows]
            scale[rows] = total = weights.sum(1)
            arriving = (weights / total[:, None]) @ transitions
    return sums, scale


def viterbi(scores: Tensor, transitions: Tensor, bounds: np.ndarray) -> Tensor:
    steps = _steps(bounds, True, scores.device)
    best = [scores[steps[0]]]
    for rows in steps[1:]:
        best.append(scores[rows] + (best[-1][: len(rows), :, None] + transitions).amax(1))
    path = torch.empty(len(scores), dtype=torch.long, device=scores.device)
    tags = path[:0]
    for rows, so_far in zip(reversed(steps), reversed(best), strict=True):
        so_far[: len(tags)] += transitions.T[tags]
        path[rows] = tags = so_far.argmax(1)
    return path
