"""What a graph keeps of its chains beside counts: each node's whole events, and source sentences for each edge."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from datasets_scripts.edges import node_keys, pairs_of
from datasets_scripts.events import PROTAGONIST, SLOT_OF_ROLE, WORD_FIELDS
from datasets_scripts.values import Row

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
SENTENCES = pa.schema(
    {"source": pa.int32(), "target": pa.int32(), "chain": _TEXT, "first": _TEXT, "second": _TEXT, "causal": pa.bool_()}
)


@dataclass
class Examples:
    """`events` is sorted by node, commonest first; `sentences` by relation and edge, then by chain."""

    events: pa.Table
    sentences: pa.Table
    per_edge: int

    def __post_init__(self) -> None:
        if "causal" not in self.sentences.column_names:  # as in formats 1 and 2
            self.sentences = self.sentences.append_column("causal", [np.zeros(len(self.sentences), bool)])

    @classmethod
    def none(cls) -> Self:
        return cls(EVENTS.empty_table(), SENTENCES.empty_table(), 0)

    @classmethod
    def collect(cls, chains: pa.Table, nodes: pa.Array, key: str, per_edge: int, modal: bool) -> Self:
        parts = [cls.none()]
        for events, names, ends in pairs_of(chains, modal):
            ids, texts = pc.index_in(node_keys(events, key), nodes), _in_words(events)
            fields = {name: events.field(name) for name in (*WORD_FIELDS, "role", "negated")}
            whole = pa.table({"node": ids, **fields, "text": texts, "count": np.ones(len(ids), np.int64)})
            first, second = np.concatenate([ends["sequence"], ends["cause"]], axis=1)
            said, causal = pc.coalesce(events.field("text"), texts), np.arange(len(first)) >= len(ends["sequence"][0])
            pairs = [ids.take(first), ids.take(second), names.take(first), said.take(first), said.take(second), causal]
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
        codes = _codes_of(sentences)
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

    def among(self, counts: Mapping[str, sparse.csr_array]) -> Self:
        """With the sentences of these edges alone."""
        codes = np.concatenate([_edge_codes(relation == "cause", *counts[relation].nonzero()) for relation in counts])
        return replace(self, sentences=self.sentences.filter(np.isin(self._codes, codes)))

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

    @cached_property
    def without_protagonist(self) -> set[int]:
        """The nodes whose commonest event leaves out its chain's protagonist, as many in a news report do."""
        nodes, first = np.unique(self.event_nodes, return_index=True)
        slots = [self.events[slot].take(first).to_pylist() for slot in SLOT_OF_ROLE.values()]
        return {node for node, *words in zip(nodes.tolist(), *slots, strict=True) if PROTAGONIST not in words}

    def plain_nodes(self) -> set[int]:
        """The nodes that a plain sentence was counted under."""
        return set(self.events["node"].filter(self.events["predicate"].is_null()).to_pylist())

    def sentence_rows(self, relation: str, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Where each edge's rows of `sentences` start, and where they stop."""
        codes = _edge_codes(relation == "cause", sources, targets)
        return np.searchsorted(self._codes, [codes, codes + 1])

    def sentences_of(self, relation: str, source: int, target: int) -> list[Row]:
        start, stop = self.sentence_rows(relation, np.array(source), np.array(target))
        return self.sentences.slice(start, stop - start).select(["chain", "first", "second"]).to_pylist()

    @cached_property
    def event_nodes(self) -> np.ndarray:
        return self.events["node"].to_numpy()

    @cached_property
    def _codes(self) -> np.ndarray:
        return _codes_of(self.sentences)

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


def _edge_codes(causal: np.ndarray | bool, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return np.asarray(causal, np.int64) << 62 | sources.astype(np.int64) << 31 | targets


def _codes_of(sentences: pa.Table) -> np.ndarray:
    return _edge_codes(*(sentences[name].to_numpy() for name in ("causal", "source", "target")))


def _in_words(events: pa.StructArray) -> pa.Array:
    """`event_text`, a column at a time."""
    predicate = pc.coalesce(events.field("predicate"), events.field("text"))
    negation = pc.if_else(pc.match_substring_regex(predicate, r"^\p{Han}"), "不", "not")
    rest = (events.field(name) for name in ("object", "preposition", "indirect_object"))
    parts = (events.field("subject"), pc.if_else(events.field("negated"), negation, None), predicate, *rest)
    return pc.binary_join_element_wise(*parts, " ", null_handling="skip")
