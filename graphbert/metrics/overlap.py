"""Counting the evaluation rows that a model has also trained on."""

import hashlib
import os
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from datasets import Dataset

from datasets_scripts import kind_of
from datasets_scripts.cloze import identities_by_text
from datasets_scripts.event_index import factual_chains, index_events
from datasets_scripts.mcnc import chains_of

from ..core.hub.side_files import TRAINING_ROWS_FILE

# A question is known by its answer and the three events before it, however much earlier context it was cut with.
_STRETCH = 4


@dataclass(frozen=True)
class TrainingRows:
    """Hashes of what a model trained on: each text, or each question that can be cut from each chain."""

    hashes: np.ndarray

    @classmethod
    def of(cls, rows: Dataset) -> Self:
        return cls(_hashed(_keys(rows, every_cut=True)))

    @classmethod
    def union(cls, parts: Iterable["TrainingRows"]) -> Self:
        return cls(np.unique(np.concatenate([_hashed(()), *(part.hashes for part in parts)])))

    @classmethod
    def load(cls, model: str | os.PathLike[str]) -> Self | None:
        """None for a model that `train` did not leave in that folder."""
        path = Path(model, TRAINING_ROWS_FILE)
        return cls(np.load(path, allow_pickle=False)) if path.is_file() else None

    def save(self, folder: Path) -> None:
        if len(self.hashes):
            np.save(folder / TRAINING_ROWS_FILE, self.hashes)

    def overlap(self, rows: Dataset) -> dict[str, int]:
        """The count as a metric, with a warning unless it is 0. Nothing where the training rows are unknown."""
        if not len(self.hashes):
            return {}
        count = int(np.isin(_hashed(_keys(rows, every_cut=False)), self.hashes).sum())
        if count:
            message = f"{count:,} of the {len(rows):,} scored rows are also training rows, which raises the scores"
            warnings.warn(message, stacklevel=2)
        return {"rows_seen_in_training": count}


def _keys(rows: Dataset, every_cut: bool) -> Iterator[str]:
    kind = kind_of(rows)
    if kind == "triggers":
        yield from ("".join(text.lower().split()) for text in rows["text"][:])
    elif kind in ("questions", "chains"):
        # Questions are cut from the factual events, so a chain is known by those.
        events, (chains,) = index_events([(factual_chains(chains_of(rows) if kind == "questions" else rows), "events")])
        texts = identities_by_text(events)
        for chain in chains:
            for end in range(2, len(chain) + 1) if every_cut else [len(chain)]:
                yield "\n".join([texts[event] for event in chain[max(end - _STRETCH, 0) : end]])


def _hashed(keys: Iterable[str]) -> np.ndarray:
    return np.frombuffer(b"".join(hashlib.blake2b(key.encode(), digest_size=8).digest() for key in keys), "<u8")
