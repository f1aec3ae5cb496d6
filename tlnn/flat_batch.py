"""A padded batch laid out as the recurrence reads it: one sentence after another."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from .ops.schedule import bounds


class FlatBatch(NamedTuple):
    vectors: list[Tensor]  # of the units, and with a lattice of the distinct senses
    mask: Tensor
    lengths: np.ndarray
    edges: np.ndarray  # as `lattice_lstm` takes them
    sense_ids: Tensor | None = None  # of the distinct senses, in the lexicon

    def padded(self, values: Tensor, fill: int = 0) -> Tensor:
        return pad_rows(values, self.mask, fill)


def pad_rows(values: Tensor, mask: Tensor, fill: int = 0) -> Tensor:
    """`[units, size]` to `[batch, length, size]`."""
    padded = values.new_full((mask.numel(), values.shape[1]), fill)
    return padded.index_copy_(0, mask.flatten().nonzero()[:, 0], values).unflatten(0, mask.shape)


def hidden_units(count: int, rate: float) -> np.ndarray:
    """Which units training hides. They go in pairs, so that a whole trigger is sometimes known only by its senses."""
    pairs = torch.rand(count + 1).numpy() < rate / 2
    return pairs[1:] | pairs[:-1]


def flat_edges(
    lattice: np.ndarray, lengths: np.ndarray, hidden: np.ndarray | None, match_dropout: float
) -> tuple[np.ndarray, np.ndarray]:
    """The batch's edges, and the place in `lattice` of one edge of each distinct sense.

    Training passes its `hidden` units, which lose their own senses; and each longer word goes with `match_dropout`.
    """
    places = np.flatnonzero(lattice[:, :, 0] >= 0)
    rows = places // max(lattice.shape[1], 1)
    start, end, sense = lattice.reshape(-1, 3).take(places, axis=0).T
    offset = bounds(lengths)[rows]
    first, last = start + offset, end - 1 + offset
    kept = (start < end) & (end <= lengths[rows])  # a word may reach into masked units, and the kernels check no bounds
    if hidden is not None:
        spans, span = np.unique(first * len(hidden) + last, return_inverse=True)
        dropped = torch.rand(len(spans)).numpy() < match_dropout
        kept[kept] = ~np.where(first[kept] == last[kept], hidden[first[kept]], dropped[span[kept]])
    if not kept.all():
        places, first, last, sense = (array[kept] for array in (places, first, last, sense))
    distinct, index = np.unique(sense, return_inverse=True)
    examples = np.empty(len(distinct), dtype=np.int64)
    examples[index] = places
    return np.stack([first, last, index]).T, examples
