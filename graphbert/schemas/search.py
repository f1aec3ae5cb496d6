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

from ..models.event_tensor.slots import with_fields
from ..models.event_tensor.training_data import LIGHT_VERBS, as_chain_dataset
from ..pipelines.event_embedding import EventEmbeddingPipeline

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
        columns = _field_columns(occurrences)
        events = pa.table({**columns, "chain": pc.list_parent_indices(table["events"])})
        # On one thread the groups keep the corpus's order, which settles ties.
        self._events = events.group_by(list(FIELDS), use_threads=False).aggregate([("chain", "list")])
        self._chain_ids = table["id"]
        self._counts = torch.tensor(pc.list_value_length(self._events["chain_list"]).to_numpy())
        self._light = torch.tensor(pc.is_in(pc.utf8_lower(self._events["predicate"]), pa.array(LIGHT_VERBS)).to_numpy())
        self.vectors = torch.empty(len(self._events), pipe.model.config.word_size)
        for start in range(0, len(self), ROWS_AT_ONCE):
            rows = self._events.slice(start, ROWS_AT_ONCE).select(list(FIELDS)).to_pylist()
            self.vectors[start : start + ROWS_AT_ONCE] = pipe.embed_encoded(pipe.processor.encode_events(rows))

    def __len__(self) -> int:
        return len(self._events)

    def nearest(self, event: Event, k: int = 10, *, min_count: int = 1, light_verbs: bool = True) -> list[Neighbour]:
        """The `k` nearest corpus events, nearest first.

        Args:
            min_count: Pass over events that occur less often.
            light_verbs: False passes over events of be, have, do, say, go and get.
        """
        if k < 1:
            raise ValueError(f"k is {k}; it must be at least 1")
        wanted = (self._counts >= min_count) & (~self._light | light_verbs)
        cosines = (self.vectors @ self.pipe.embed([event])[0]).masked_fill_(~wanted, -torch.inf)
        if (last := cosines.topk(min(k, len(self))).values).isnan().any():
            raise ValueError("a cosine is NaN; the model has diverged")
        rows = (wanted & (cosines >= last[-1])).nonzero()[:, 0]
        rows = rows[cosines[rows].argsort(descending=True, stable=True)[:k]]
        return [self._neighbour(row, cosine) for row, cosine in zip(rows.tolist(), cosines[rows].tolist(), strict=True)]

    def _neighbour(self, row: int, cosine: float) -> Neighbour:
        chains = self._events["chain_list"][row].values.to_numpy()
        event = {name: self._events[name][row].as_py() for name in FIELDS}
        ids = [self._chain_ids[int(chain)].as_py() for chain in np.unique(chains)[:MAX_CHAIN_IDS]]
        return Neighbour(bare_event(event), max(0.0, 1 - cosine), len(chains), ids)


def _field_columns(events: pa.ChunkedArray) -> dict[str, pa.ChunkedArray]:
    """What tells events apart: not their sentences, nor whether they were written as strings or as fields."""
    columns = {name: pc.struct_field(events, name) for name in FIELDS}
    strings = pc.if_else(columns["predicate"].is_null(), pc.struct_field(events, "text"), None)
    distinct = strings.drop_null().unique()
    parsed, places = [bare_event(text) for text in distinct.to_pylist()], pc.index_in(strings, distinct)
    for name in WORD_FIELDS:
        columns[name] = pc.coalesce(
            columns[name], pa.array([row.get(name) for row in parsed], pa.string()).take(places)
        )
    return columns | {"negated": columns["negated"].fill_null(False)}
