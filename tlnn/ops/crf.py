"""A linear-chain CRF with legal transitions only. It knows nothing of the model or of what its tags mean."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from . import crf_torch
from .schedule import bounds as bounds_of
from .schedule import ranges

IGNORED = -100


def _backend(scores: Tensor, fused: bool | None) -> ModuleType:
    if scores.device.type == "cpu" if fused is None else fused:
        from . import crf_kernels  # importing numba takes a while

        return crf_kernels
    return crf_torch


def _precision(device: torch.device) -> torch.dtype:
    return torch.float32 if device.type == "mps" else torch.float64  # MPS has no doubles


class _Paths:
    """Sums over all paths. They are kept as rescaled products, so a step is a matrix product and no log-sum-exp."""

    def __init__(self, scores: Tensor, transitions: Tensor, bounds: np.ndarray, backend: ModuleType) -> None:
        self.peak, self.bounds, self.backend = scores.amax(1), bounds, backend
        self.factors, self.transitions = (scores - self.peak[:, None]).exp_(), transitions.exp()
        self.before, self.scale = backend.sweep(self.factors, self.transitions, bounds, True)

    def log_partition(self) -> Tensor:
        return (self.scale.log() + self.peak).sum()

    def both_ways(self, rows: Tensor | slice = slice(None)) -> tuple[Tensor, Tensor]:
        """`past`, the weight of the paths up to and with a tag, and `future`; their product is its probability."""
        future = self.backend.sweep(self.factors, self.transitions.T, self.bounds, False)[0][rows]
        past = self.before[rows] * self.factors[rows] / self.scale[rows, None]
        return past, future / (past * future).sum(1, keepdim=True)

    def expected_counts(self) -> tuple[Tensor, Tensor]:
        """How often each tag stands at each position, and how often each transition is taken."""
        past, future = self.both_ways()
        arrival = future * self.factors / self.scale[:, None]
        arrival[self.bounds[:-1]] = 0
        with torch.autocast(past.device.type, enabled=False):
            return past * future, self.transitions * (past[:-1].T @ arrival[1:])


class _LogPartition(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scores: Tensor, transitions: Tensor, bounds: np.ndarray, backend: ModuleType) -> Tensor:
        ctx.paths = _Paths(scores.detach(), transitions.detach(), bounds, backend)
        return ctx.paths.log_partition()

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> Any:
        tags, transitions = ctx.paths.expected_counts()
        return gradient * tags, gradient * transitions, None, None


class CRF(nn.Module):
    """Every method takes `emissions`, `[positions, tags]`, one sentence after another, and `lengths`, `[sentences]`.

    Args:
        allowed: `[tags, tags]`, whether the column's tag may follow the row's.
        may_start, may_stop: `[tags]`.
    """

    fused: bool | None = None  # whether to run the compiled kernels; by default they run on the CPU

    def __init__(self, allowed: Sequence[Sequence[bool]], may_start: Sequence[bool], may_stop: Sequence[bool]) -> None:
        super().__init__()
        self.transitions = nn.Parameter(torch.zeros(len(allowed), len(allowed)))
        self.start_transitions = nn.Parameter(torch.zeros(len(allowed)))
        self.stop_transitions = nn.Parameter(torch.zeros(len(allowed)))
        # Arrays, not buffers: they follow from the tags, and no checkpoint or change of precision may touch them.
        self._barred = [np.where(legal, 0.0, -np.inf) for legal in (allowed, may_start, may_stop)]

    def _scores(self, emissions: Tensor, lengths: np.ndarray) -> tuple[Tensor, Tensor, np.ndarray]:
        """Emissions with the start and stop scores added, transitions, and where each sentence begins."""
        precision = _precision(emissions.device)
        learned = self.transitions, self.start_transitions, self.stop_transitions
        transitions, start, stop = (
            weights.to(precision) + torch.as_tensor(barred, dtype=precision, device=weights.device)
            for weights, barred in zip(learned, self._barred, strict=True)
        )
        bounds = bounds_of(lengths[lengths > 0])
        scores = emissions.to(precision, memory_format=torch.contiguous_format, copy=True)
        for rows, extra in (bounds[:-1], start), (bounds[1:] - 1, stop):
            scores.index_add_(0, torch.from_numpy(rows).to(scores.device), extra.expand(len(rows), -1))
        return scores, transitions, bounds

    def forward(self, emissions: Tensor, lengths: np.ndarray, tags: Tensor) -> Tensor:
        """The negative log likelihood of `tags`, summed over the batch. Under a -100, any tag is right."""
        if not len(emissions):
            return emissions.sum()
        scores, transitions, bounds = self._scores(emissions, lengths)
        backend = _backend(scores, self.fused)
        known = tags != IGNORED
        if bool(known.all()):
            follows = torch.ones_like(known)
            follows[bounds[:-1]] = False
            steps = transitions[tags[:-1], tags[1:]].where(follows[1:], 0)
            gold = scores.gather(1, tags[:, None]).sum() + steps.sum()
        else:
            wrong = known[:, None] & (tags[:, None] != torch.arange(len(transitions), device=tags.device))
            gold = _LogPartition.apply(scores.masked_fill(wrong, -torch.inf), transitions, bounds, backend)
        if not gold.isfinite() and all(tensor.isfinite().all() for tensor in (emissions, self.transitions)):
            raise ValueError("the labels hold a tag sequence that is not legal; make them with DataCollatorForTLNN")
        loss = _LogPartition.apply(scores, transitions, bounds, backend) - gold
        return loss.to(torch.promote_types(emissions.dtype, torch.float32))

    @torch.no_grad()
    def decode(self, emissions: Tensor, lengths: np.ndarray) -> Tensor:
        """`[positions]`, the tags of each sentence's likeliest legal path."""
        if not len(emissions):
            return emissions.new_zeros(0, dtype=torch.long)
        return _backend(emissions, self.fused).viterbi(*self._scores(emissions, lengths))

    @torch.no_grad()
    def span_probabilities(self, emissions: Tensor, lengths: np.ndarray, tags: Tensor, spans: np.ndarray) -> Tensor:
        """For each `(start, end)` of `spans`, the probability that those positions carry `tags[start:end]`."""
        if not len(spans):
            return torch.zeros(0, device=emissions.device)
        # Only the sentences that hold a span are summed over.
        bounds = bounds_of(lengths)
        holding = np.unique(np.searchsorted(bounds, spans[:, 0], "right") - 1)
        kept = ranges(bounds[holding], lengths[holding])
        starts, inner = np.searchsorted(kept, spans[:, 0]), spans[:, 1] - spans[:, 0] - 1
        span_of_row = np.repeat(np.arange(len(spans)), inner)
        positions, ends, rows, span = (
            torch.from_numpy(array).to(tags.device)
            for array in (kept, np.append(starts, starts + inner), ranges(starts + 1, inner), span_of_row)
        )
        emissions, tags = emissions.index_select(0, positions), tags[positions]
        paths = _Paths(*self._scores(emissions, lengths[holding]), _backend(emissions, self.fused))
        past, future = (weights.gather(1, tags[ends, None]).view(2, -1) for weights in paths.both_ways(ends))
        steps = paths.transitions[tags[rows - 1], tags[rows]] * paths.factors[rows, tags[rows]] / paths.scale[rows]
        return (past[0] * future[1]).log().index_add(0, span, steps.log()).exp().clamp(max=1)
