"""Nearest-event search over a corpus of chains."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from datasets import Dataset

from datasets_scripts import DataError
from datasets_scripts.events import WORD_FIELDS, Event, event_text, normalize_event
from datasets_scripts.files import Row

from .models.event_tensor.slots import with_fields
from .models.event_tensor.training_data import as_chain_dataset
from .pipelines.event_embedding import EventEmbeddingPipeline

FIELDS = (*WORD_FIELDS, "negated")
MAX_CHAIN_IDS = 3
ROWS_AT_ONCE = 16_384


@dataclass(frozen=True)
class Neighbour:
    """A corpus event: its distance from the query (1 - cosine), how often it occurs, and its first chains' ids."""

    event: Row
    distance: float
    count: int
    chains: list[str]

    def __str__(self) -> str:
        return f"{event_text(self.event)} (distance {self.distance:.2f}, {self.count}x, chain {self.chains[0]})"


def bare_event(event: Event) -> Row:
    """Only what the model reads of an event, with a plain string cut into fields."""
    fields = with_fields(normalize_event(event))
    return {name: fields[name] for name in FIELDS if fields[name]}


class EventSearch:
    """The distinct events of some chains, embedded once. A search is exact.

    Args:
        pipe: An "event-embedding" pipeline.
        chains: `{id, events}` rows.
    """

    def __init__(self, pipe: EventEmbeddingPipeline, chains: Dataset | Sequence[Mapping[str, Any]]) -> None:
        self.pipe = pipe
        table = as_chain_dataset(chains).with_format("arrow")[:]
        occurrences = pc.list_flatten(table["events"])
        if not len(occurrences):
            raise DataError("the chains hold no events")
        columns = {name: pc.struct_field(occurrences, name) for name in FIELDS}
        # One event is one row, whatever sentences it came from. Only a plain string keeps its text.
        columns["text"] = pc.if_else(columns["predicate"].is_null(), pc.struct_field(occurrences, "text"), None)
        events = pa.table({**columns, "chain": pc.list_parent_indices(table["events"])})
        # On one thread the groups keep the corpus's order, which settles ties.
        self._events = events.group_by(list(columns), use_threads=False).aggregate([("chain", "list")])
        self._chain_ids = table["id"]
        self.vectors = torch.empty(len(self._events), pipe.model.config.word_size)
        for start in range(0, len(self), ROWS_AT_ONCE):
            rows = self._events.slice(start, ROWS_AT_ONCE).select(list(columns)).to_pylist()
            self.vectors[start : start + ROWS_AT_ONCE] = pipe.embed_encoded(pipe.processor.encode_events(rows))

    def __len__(self) -> int:
        return len(self._events)

    def nearest(self, event: Event, k: int = 10) -> list[Neighbour]:
        """The `k` nearest corpus events, nearest first."""
        if k < 1:
            raise ValueError(f"k is {k}; it must be at least 1")
        cosines = self.vectors @ self.pipe.embed([event])[0]
        if (last := cosines.topk(min(k, len(self))).values).isnan().any():
            raise ValueError("a cosine is NaN; the model has diverged")
        rows = (cosines >= last[-1]).nonzero()[:, 0]
        rows = rows[cosines[rows].argsort(descending=True, stable=True)[:k]]
        return [self._neighbour(row, cosine) for row, cosine in zip(rows.tolist(), cosines[rows].tolist(), strict=True)]

    def _neighbour(self, row: int, cosine: float) -> Neighbour:
        chains = self._events["chain_list"][row].values.to_numpy()
        event = {name: self._events[name][row].as_py() for name in (*FIELDS, "text")}
        ids = [self._chain_ids[int(chain)].as_py() for chain in np.unique(chains)[:MAX_CHAIN_IDS]]
        return Neighbour(bare_event(event), max(0.0, 1 - cosine), len(chains), ids)
