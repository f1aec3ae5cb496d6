"""Nearest-event search over a corpus of chains."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import torch
from datasets import Dataset

from datasets_scripts import DataError
from datasets_scripts.events import WORD_FIELDS, Event, event_text, normalize_event
from datasets_scripts.files import Row
from datasets_scripts.output import atomic_output, require_free_folder

from ..core.versions import FORMAT_VERSION, check_format
from ..models.event_tensor.slots import with_fields
from ..models.event_tensor.training_data import LIGHT_VERBS, as_chain_dataset
from ..pipelines.event_embedding import EventEmbeddingPipeline
from .ordering import chain_order

FIELDS = (*WORD_FIELDS, "negated", "modality")
INDEX_FILE = "event_search.json"
# On loading, this many events are embedded again, to see that the model is the same.
CHECKED_EVENTS = 64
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
        return f"{describe(self.event)} (distance {self.distance:.2f}, {self.count}x, chain {self.chains[0]})"


def bare_event(event: Event) -> Row:
    """Only what the model reads of an event, with a plain string cut into fields."""
    fields = with_fields(normalize_event(event))
    return {name: fields[name] for name in FIELDS if fields[name]}


def describe(event: Row) -> str:
    """The event as words, with its modality if it has one."""
    return event_text(event) + (f" ({event['modality']})" if event.get("modality") else "")


class EventSearch:
    """The distinct events of some chains, embedded once. A search is exact. `save` and `load` keep the vectors.

    Args:
        pipe: An "event-embedding" pipeline.
        chains: `{id, events}` rows.
    """

    def __init__(self, pipe: EventEmbeddingPipeline, chains: Dataset | Sequence[Mapping[str, Any]]) -> None:
        table = as_chain_dataset(chains).with_format("arrow")[:]
        occurrences = pc.list_flatten(table["events"])
        if not len(occurrences):
            raise DataError("the chains hold no events")
        events = pa.table({**_field_columns(occurrences), "place": np.arange(len(occurrences))})
        # On one thread the groups keep the corpus's order, which settles ties.
        events = events.group_by(list(FIELDS), use_threads=False).aggregate([("place", "list")])
        vectors = torch.empty(len(events), pipe.model.config.event_size)
        for start in range(0, len(events), ROWS_AT_ONCE):
            vectors[start : start + ROWS_AT_ONCE] = _embed(pipe, events.slice(start, ROWS_AT_ONCE))
        self._hold(pipe, events, pa.table({"id": table["id"], "size": pc.list_value_length(table["events"])}), vectors)

    def _hold(self, pipe: EventEmbeddingPipeline, events: pa.Table, chains: pa.Table, vectors: torch.Tensor) -> None:
        """A place is a position in the chains, laid end to end."""
        self.pipe, self.vectors, self._events, self._chains = pipe, vectors, events, chains
        places = events["place_list"]
        self._counts = torch.tensor(pc.list_value_length(places).to_numpy())
        self._light = torch.tensor(pc.is_in(pc.utf8_lower(events["predicate"]), pa.array(LIGHT_VERBS)).to_numpy())
        self._chain_at = np.repeat(np.arange(len(chains)), chains["size"].to_numpy())
        self._event_at = np.empty_like(self._chain_at)
        self._event_at[pc.list_flatten(places).to_numpy()] = pc.list_parent_indices(places).to_numpy()

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the events and their vectors, but not the model, to a new or empty folder."""
        require_free_folder(folder)
        with atomic_output(folder) as staging:
            staging.mkdir()
            pq.write_table(self._events, staging / "events.parquet")
            pq.write_table(self._chains, staging / "chains.parquet")
            np.save(staging / "vectors.npy", self.vectors.numpy())
            (staging / INDEX_FILE).write_text(json.dumps({"format_version": FORMAT_VERSION}), encoding="utf-8")

    @classmethod
    def load(cls, pipe: EventEmbeddingPipeline, folder: str | os.PathLike[str]) -> Self:
        """Open what `save` wrote. `pipe` embeds the queries, and must hold the model that embedded the corpus."""
        folder, search = Path(folder), cls.__new__(cls)
        if not is_saved_search(folder):
            raise DataError(f"{folder}: holds no {INDEX_FILE}; give a folder from `graphbert schema --save`")
        with _naming_damage(folder):
            check_format(json.loads((folder / INDEX_FILE).read_bytes())["format_version"], str(folder))
            events, chains = (pq.read_table(folder / f"{name}.parquet") for name in ("events", "chains"))
            vectors = torch.from_numpy(np.load(folder / "vectors.npy", mmap_mode="c"))
            if len(vectors) != len(events):
                raise ValueError(f"{len(vectors):,} vectors for {len(events):,} events")
            search._hold(pipe, events, chains, vectors)
        rows = np.linspace(0, len(events) - 1, CHECKED_EVENTS).astype(int)
        again = _embed(pipe, events.take(rows))
        if again.shape != vectors[rows].shape or not torch.allclose(again, vectors[rows], atol=1e-3):
            raise DataError(f"{folder}: was embedded by another model; use that one, or embed the chains again")
        return search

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

    def in_chain_order(self, events: Sequence[Event]) -> list[int]:
        """Indexes into `events`, in the order in which the chains have them, or have events near them."""
        distances = 1 - self.vectors @ self.pipe.embed(events).T
        return chain_order(distances.numpy(), self._event_at, self._chain_at)

    def _neighbour(self, row: int, cosine: float) -> Neighbour:
        chains = self._chain_at[self._events["place_list"][row].values.to_numpy()]
        event = {name: self._events[name][row].as_py() for name in FIELDS}
        ids = [self._chains["id"][int(chain)].as_py() for chain in np.unique(chains)[:MAX_CHAIN_IDS]]
        return Neighbour(bare_event(event), max(0.0, 1 - cosine), len(chains), ids)


def is_saved_search(path: str | os.PathLike[str]) -> bool:
    """Whether `EventSearch.save` wrote this folder."""
    return Path(path, INDEX_FILE).is_file()


@contextmanager
def _naming_damage(folder: Path) -> Iterator[None]:
    try:
        yield
    except DataError:
        raise
    except (OSError, EOFError, ValueError, LookupError, TypeError) as error:
        raise DataError(f"{folder}: is damaged ({error}); embed the chains again") from error


def _embed(pipe: EventEmbeddingPipeline, events: pa.Table) -> torch.Tensor:
    return pipe.embed_encoded(pipe.processor.encode_events(events.select(list(FIELDS)).to_pylist()))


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
