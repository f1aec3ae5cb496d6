"""Ragged encodings to rectangular arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .lexicon.matching import Matcher
from .ops import IGNORED

Encoding = dict[str, np.ndarray]

# The fields with an entry for each unit: what pads them, and the shape of an entry where no row shows it.
_PER_UNIT = {
    "input_ids": (0, ()),
    "attention_mask": (0, ()),
    "offset_mapping": (0, (2,)),
    "feature_ids": (0, (1,)),
    "labels": (IGNORED, ()),
}


def _stack(rows: Sequence[Any], length: int, fill: int, entry: tuple[int, ...], left: bool) -> np.ndarray:
    arrays = [np.asarray(row) for row in rows]
    entry = max([entry, *(array.shape[1:] for array in arrays)])
    stacked = np.full((len(arrays), length, *entry), fill, dtype=np.int64)
    for row, array in zip(stacked, arrays, strict=True):
        if len(array):
            place = row[length - len(array) :] if left else row[: len(array)]
            (place[:, : array.shape[1]] if entry else place)[...] = array
    return stacked


def pad_encodings(encodings: Sequence[Mapping[str, Any]], length: int, side: str, matcher: Matcher | None) -> Encoding:
    """The fields that the model reads, and the offsets. Any others are left out."""
    columns = {
        name: [encoding[name] for encoding in encodings] for name in (encodings[0] if encodings else ["input_ids"])
    }
    if "attention_mask" not in columns:
        columns["attention_mask"] = [np.ones(len(ids), dtype=np.int64) for ids in columns["input_ids"]]
    batch = {
        name: _stack(columns[name], length, fill, entry, side == "left")
        for name, (fill, entry) in _PER_UNIT.items()
        if name in columns
    }
    for name, entry in ("triggers", (3,)), ("arguments", (4,)):
        if name in columns:
            batch[name] = _stack(columns[name], max(map(len, columns[name])), -1, entry, left=False)
    if matcher is not None and "lattice" in columns:
        width = max(map(len, columns["lattice"]))
        lattice = batch["lattice"] = _stack(columns["lattice"], width, -1, (3,), left=False)
        # Padding takes the features of the first sense, which nothing reads.
        senses = lattice[:, :, 2].clip(min=0).ravel()
        features = matcher.features(senses)
        batch["sense_features"] = features.reshape(len(lattice), width, features.shape[1])
    return batch
