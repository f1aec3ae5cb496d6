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
        """`[units, size]` to `[batch, length, size]`."""
        padded = values.new_full((self.mask.numel(), values.shape[1]), fill)
        return padded.index_copy_(0, self.mask.flatten().nonzero()[:, 0], values).unflatten(0, self.mask.shape)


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


def flat_arguments(triggers: np.ndarray, arguments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The model's padded inputs as `ArgumentTagger` takes them."""
    is_trigger, is_argument = triggers[:, :, 0] >= 0, arguments[:, :, 0] >= 0
    flat = arguments[is_argument]
    flat[:, 0] += bounds(is_trigger.sum(1))[is_argument.nonzero()[0]]
    return np.column_stack([is_trigger.nonzero()[0], triggers[is_trigger]]), flat


def argument_counts(found: np.ndarray, gold: np.ndarray, sentences: np.ndarray, size: int) -> Tensor:
    """`[size, 3]`: each sentence's right, found and gold arguments. `sentences` has each trigger's."""
    predicted, wanted = (set(map(tuple, rows.tolist())) for rows in (found, gold))
    owners = (sentences[[row[0] for row in rows]] for rows in (predicted & wanted, predicted, wanted))
    return torch.from_numpy(np.column_stack([np.bincount(own, minlength=size) for own in owners]))
