"""A CRF for many types."""

import numpy as np
import torch
from torch import Tensor

from .ops import CRF
from .ops.schedule import ranges
from .tagging import PREFIXES, UNTYPED, decode_spans, legal_transitions


class FactoredCRF(CRF):
    """Finds spans with the five untyped tags, and lets each span's units vote on its type.

    It takes the same emissions and tags as the full CRF. Its cost grows with the number of types, not with its square.
    """

    def __init__(self) -> None:
        super().__init__(*legal_transitions([UNTYPED]))

    def forward(self, emissions: Tensor, lengths: np.ndarray, tags: Tensor) -> Tensor:
        pooled, untyped, rows = _pooled(emissions), _untyped(tags), (tags > 0).nonzero()[:, 0]
        type_loss = (pooled[rows, untyped[rows]] - emissions[rows, tags[rows]]).sum()
        return super().forward(pooled, lengths, untyped) + type_loss

    @torch.no_grad()
    def decode(self, emissions: Tensor, lengths: np.ndarray) -> Tensor:
        tags = super().decode(_pooled(emissions), lengths)
        rows, owners, votes = _votes(emissions, tags, decode_spans(tags.cpu().numpy()))
        return tags.index_add(0, rows, len(PREFIXES) * votes.argmax(1)[owners])

    @torch.no_grad()
    def span_probabilities(self, emissions: Tensor, lengths: np.ndarray, tags: Tensor, spans: np.ndarray) -> Tensor:
        untyped, types = _untyped(tags), torch.from_numpy(spans[:, 2:]).to(tags.device)
        of_type = _votes(emissions, untyped, spans)[2].softmax(1).gather(1, types)[:, 0]
        return super().span_probabilities(_pooled(emissions), lengths, untyped, spans) * of_type


def _by_type(emissions: Tensor) -> Tensor:
    """`[units, types, prefixes]`."""
    return emissions[:, 1:].unflatten(1, (-1, len(PREFIXES))).to(torch.promote_types(emissions.dtype, torch.float32))


def _pooled(emissions: Tensor) -> Tensor:
    return torch.cat([emissions[:, :1], _by_type(emissions).logsumexp(1)], dim=1)


def _untyped(tags: Tensor) -> Tensor:
    return torch.where(tags > 0, (tags - 1) % len(PREFIXES) + 1, tags)


def _votes(emissions: Tensor, untyped: Tensor, spans: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
    """The spans' units, the span of each, and each span's mean logits over the types."""
    sizes = spans[:, 1] - spans[:, 0]
    rows, owners, counts = (
        torch.from_numpy(array).to(emissions.device)
        for array in (ranges(spans[:, 0], sizes), np.arange(len(spans)).repeat(sizes), sizes)
    )
    logits = _by_type(emissions[rows])[torch.arange(len(rows), device=rows.device), :, untyped[rows] - 1]
    return rows, owners, logits.new_zeros(len(spans), logits.shape[1]).index_add(0, owners, logits) / counts[:, None]
