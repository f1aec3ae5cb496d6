"""What a graph keeps of its chains beside counts: each node's whole events, and source sentences for each edge."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datasets_scripts.edges import node_keys
from datasets_scripts.events import WORD_FIELDS
from datasets_scripts.values import Row

from .nodes import has_protagonist

_TEXT = pa.large_string()
# `text` is the event in words, whether or not it has fields.
EVENTS = pa.schema(
    {
        "node": pa.int32(),
        **dict.fromkeys((*WORD_FIELDS, "role", "text"), _TEXT),
        "negated": pa.bool_(),
        "count": pa.int64(),
    }
)
SENTENCES = pa.schema({"source": pa.int32(), "target": pa.int32(), "chain": _TEXT, "first": _TEXT, "second": _TEXT})


@dataclass
class Examples:
    """`events` is sorted by node, commonest first; `sentences` by edge, then by chain."""

    events: pa.Table
    sentences: pa.Table
    per_edge: int

    @classmethod
    def none(cls) -> Self:
        return cls(EVENTS.empty_table(), SENTENCES.empty_table(), 0)

    @classmethod
    def collect(cls, chains: pa.Table, nodes: pa.Array, key: str, per_edge: int) -> Self:
        parts = [cls.none()]
        for batch in chains.to_batches(1 << 15):
            lists = batch["events"]
            events, owners = lists.flatten(), lists.value_parent_indices().to_numpy()
            ids, texts = pc.index_in(node_keys(events, key), nodes), _in_words(events)
            fields = {name: events.field(name) for name in (*WORD_FIELDS, "role", "negated")}
            whole = pa.table({"node": ids, **fields, "text": texts, "count": np.ones(len(ids), np.int64)})
            first = np.flatnonzero(owners[:-1] == owners[1:])
            said = pc.coalesce(events.field("text"), texts)
            pairs = [ids.take(first), ids.take(first + 1), batch["id"].take(owners[first])]
            pairs += [said.take(first), said.take(first + 1)]
            sentences = pa.table(pairs, SENTENCES.names).cast(SENTENCES)
            parts.append(cls.combine([cls(whole.select(EVENTS.names).cast(EVENTS), sentences, per_edge)]))
        return cls.combine(parts)

    @classmethod
    def combine(cls, parts: Sequence["Examples"]) -> Self:
        """Add up equal events, and keep each edge's first few sentences. The order of the parts makes no difference."""
        per_edge = max(part.per_edge for part in parts)
        grouped = pa.concat_tables(part.events for part in parts).group_by(EVENTS.names[:-1], use_threads=False)
        events = grouped.aggregate([("count", "sum")]).rename_columns({"count_sum": "count"})
        fields = ("text", *WORD_FIELDS, "role", "negated")
        events = events.sort_by([("node", "ascending"), ("count", "descending"), *_ascending(fields)])
        sentences = pa.concat_tables(part.sentences for part in parts)
        codes = _edge_codes(sentences["source"].to_numpy(), sentences["target"].to_numpy())
        # Shorter ids first, so that chain 2 stands before chain 10.
        keys = sentences.append_column("edge", [codes]).append_column("length", pc.binary_length(sentences["chain"]))
        order = pc.sort_indices(keys, _ascending(("edge", "length", "chain", "first", "second"))).to_numpy()
        return cls(events, sentences.take(order[places_in_runs(codes[order]) < per_edge]), per_edge)

    def cut(self, per_edge: int) -> Self:
        """With at most so many sentences for each edge. With 0 the whole events go too."""
        if not per_edge:
            return self.none()
        kept = self.sentences.filter(places_in_runs(self._codes) < per_edge)
        return replace(self, sentences=kept, per_edge=min(per_edge, self.per_edge))

    def renumbered(self, new_ids: np.ndarray) -> Self:
        """With each node's id replaced, and without the nodes whose new id is negative."""

        def renumber(table: pa.Table, *columns: str) -> pa.Table:
            for name in columns:
                ids = new_ids[table[name].to_numpy()].astype(np.int32)
                table = table.set_column(table.column_names.index(name), name, pa.array(ids)).filter(ids >= 0)
            return table

        return replace(
            self, events=renumber(self.events, "node"), sentences=renumber(self.sentences, "source", "target")
        )

    def events_of(self, node: int, top_k: int) -> list[Row]:
        start, stop = np.searchsorted(self.event_nodes, np.array([node, node + 1], np.int32))
        return self.events.slice(start, min(top_k, stop - start)).to_pylist()

    def lacks_protagonist(self, node: int) -> bool:
        """Whether the node's commonest event leaves out its chain's protagonist, as many in a news report do."""
        return not all(map(has_protagonist, self.events_of(node, 1)))

    def plain_nodes(self) -> set[int]:
        """The nodes that a plain sentence was counted under."""
        return set(self.events["node"].filter(self.events["predicate"].is_null()).to_pylist())

    def sentences_of(self, source: int, target: int) -> list[Row]:
        code = _edge_codes(np.array(source), np.array(target))
        start, stop = np.searchsorted(self._codes, [code, code + 1])
        return self.sentences.slice(start, stop - start).select(["chain", "first", "second"]).to_pylist()

    @cached_property
    def event_nodes(self) -> np.ndarray:
        return self.events["node"].to_numpy()

    @property
    def edges(self) -> tuple[np.ndarray, np.ndarray]:
        """The source and the target of each row of `sentences`."""
        sources, targets = (self.sentences[name].to_numpy().astype(np.int64) for name in ("source", "target"))
        return sources, targets

    @cached_property
    def _codes(self) -> np.ndarray:
        return _edge_codes(*self.edges)

    # Arrow's own format is mapped rather than read, so a graph opens at once however much text it holds.
    def save(self, folder: Path) -> None:
        for name, table in (("events", self.events), ("sentences", self.sentences)) if self.per_edge else ():
            schema = table.schema.with_metadata({"per_edge": str(self.per_edge)})
            # The writer leaves its file open, and Windows cannot rename the folder of an open file.
            with (folder / f"{name}.arrow").open("wb") as file, pa.ipc.new_file(file, schema) as writer:
                writer.write_table(table)

    @classmethod
    def load(cls, folder: Path) -> Self:
        paths = [folder / "events.arrow", folder / "sentences.arrow"]
        if not any(path.exists() for path in paths):
            return cls.none()
        events, sentences = (pa.ipc.open_file(pa.memory_map(str(path))).read_all() for path in paths)
        return cls(events, sentences, int(events.schema.metadata[b"per_edge"]))


def places_in_runs(values: np.ndarray) -> np.ndarray:
    """For sorted values, how many equal ones stand before each."""
    return np.arange(len(values)) - np.searchsorted(values, values)


def _ascending(columns: Sequence[str]) -> list[tuple[str, str]]:
    return [(name, "ascending") for name in columns]


def _edge_codes(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return sources.astype(np.int64) << 32 | targets


def _in_words(events: pa.StructArray) -> pa.Array:
    """`event_text`, a column at a time."""
    predicate = pc.coalesce(events.field("predicate"), events.field("text"))
    negation = pc.if_else(pc.match_substring_regex(predicate, r"^\p{Han}"), "不", "not")
    rest = (events.field(name) for name in ("object", "preposition", "indirect_object"))
    parts = (events.field("subject"), pc.if_else(events.field("negated"), negation, None), predicate, *rest)
    return pc.binary_join_element_wise(*parts, " ", null_handling="skip")
