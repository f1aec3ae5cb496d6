"""Counting which event follows or causes which."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from .events import PROTAGONIST
from .schemas import SCHEMAS
from .values import DataError

NODE_KEYS = ("phrase", "predicate", "event")
RELATIONS = ("sequence", "cause")
# These say little without their object: "take shower", "go to school", "进行 抢救".
_LIGHT = (
    "be have do take make get give go come keep use 有 做 打 进行 开展 展开 实施 采取 作出 发生 出现 造成 受到 遭到"
)
LIGHT_VERBS = tuple(_LIGHT.split())
EMPTY_OBJECTS = (PROTAGONIST, "someone", "it", "they", "them", "that", "this", "what", "which", "one", "something")

Ends = tuple[np.ndarray, np.ndarray]  # the sources and the targets of some edges


class EdgeCounts(NamedTuple):
    """Node keys in sorted order, and how often each node is followed by each other."""

    nodes: pa.Array
    counts: sparse.csr_array

    def to_table(self) -> pa.Table:
        edges = self.counts.tocoo()
        columns = [self.nodes.take(edges.row), self.nodes.take(edges.col), edges.data]
        return pa.table(columns, schema=SCHEMAS["edges"])


class Pairs(NamedTuple):
    """Some chains' events in one array, with each one's chain id, and each relation's pairs as indexes into it."""

    events: pa.StructArray
    chains: pa.Array
    ends: dict[str, Ends]


def node_keys(events: pa.StructArray, key: str) -> pa.Array:
    """Each event's node: "not eat_subj" or "talk_prep_to" by predicate, "X|not eat|soup||" by whole event.

    By phrase it is as by predicate, but a light verb keeps its object: "take:shower_subj", "go:to:school_subj".
    A plain event's node is its text, under any key.
    """
    if key not in NODE_KEYS:
        raise DataError(f"unknown node key {key!r}; use one of {', '.join(NODE_KEYS)}")
    join, field = pc.binary_join_element_wise, events.field
    predicate = _phrases(events) if key == "phrase" else field("predicate")
    if field("negated").true_count:
        predicate = pc.if_else(field("negated"), join("not", predicate, " "), predicate)
    if key == "event":
        subject, *rest = (field(name).fill_null("") for name in ("subject", "object", "preposition", "indirect_object"))
        keys = join(subject, predicate, *rest, "|")
    else:
        preposition = pc.if_else(pc.equal(field("role"), "iobj"), field("preposition"), None)
        keys = join(predicate, pc.coalesce(join("prep", preposition, "_"), field("role")), "_")
    return pc.coalesce(keys, field("text"))


def _phrases(events: pa.StructArray) -> pa.Array:
    join, field = pc.binary_join_element_wise, events.field
    is_light = pc.and_(pc.is_in(field("predicate"), pa.array(LIGHT_VERBS)), pc.equal(field("role"), "subj"))
    if not is_light.true_count:
        return field("predicate")

    def telling(words: pa.Array) -> pa.Array:
        is_word = pc.match_substring_regex(words, r"^\pL[\pL -]*$")
        return pc.if_else(pc.and_not(is_word, pc.is_in(words, pa.array(EMPTY_OBJECTS))), words, None)

    oblique = join(telling(field("preposition")), telling(field("indirect_object")), ":")
    complement = pc.if_else(field("object").is_null(), oblique, telling(field("object")))
    return pc.coalesce(pc.if_else(is_light, join(field("predicate"), complement, ":"), None), field("predicate"))


def pairs_of(chains: pa.Table, modal: bool = False) -> Iterator[Pairs]:
    """The edges of some chains at a time. Events with a modality, and their links, are left out unless `modal`.

    A sequence edge joins neighbours, unless a link puts them the other way round, and the ends of each `before` link.
    """
    for batch in chains.to_batches(1 << 15):
        lists = batch["events"]
        events, owners = lists.flatten(), lists.value_parent_indices().to_numpy()
        kept = events.field("modality").is_null().to_numpy(zero_copy_only=False) | modal
        if not kept.all():
            events, owners = events.filter(kept), owners[kept]
        before, cause = (_linked(batch, kind, kept) for kind in ("before", "cause"))
        (first,) = np.nonzero(owners[:-1] == owners[1:])
        sources, targets = np.concatenate([before, cause], axis=1)
        first = first[~np.isin(first, targets[sources == targets + 1])]
        apart = before[1] != before[0] + 1
        sequence = np.append(first, before[0][apart]), np.append(first + 1, before[1][apart])
        yield Pairs(events, batch["id"].take(owners), {"sequence": sequence, "cause": cause})


def _linked(batch: pa.RecordBatch, kind: str, kept: np.ndarray) -> Ends:
    """The distinct links of one type, as indexes into the batch's kept events."""
    if "links" not in batch.column_names:
        return np.zeros(0, int), np.zeros(0, int)
    links, starts = batch["links"].flatten(), np.append(0, batch["events"].value_lengths().to_numpy().cumsum())
    ends = np.stack([links.field(end).to_numpy() for end in ("source", "target")])
    ends = ends + starts[batch["links"].value_parent_indices().to_numpy()]
    wanted = pc.equal(links.field("type"), kind).to_numpy(zero_copy_only=False) & kept[ends].all(axis=0)
    sources, targets = np.unique((kept.cumsum() - 1)[ends[:, wanted]], axis=1)
    return sources, targets


def count_relations(chains: pa.Table, key: str, modal: bool = False) -> tuple[pa.Array, dict[str, sparse.csr_array]]:
    """The sorted node keys, and each relation's counts among them. No edge crosses from one chain to the next."""
    keys, ends, done = [], {relation: [np.zeros((2, 0), int)] for relation in RELATIONS}, 0
    for pairs in pairs_of(chains, modal):
        keys.append(node_keys(pairs.events, key))
        for relation, found in pairs.ends.items():
            ends[relation].append(np.stack(found) + done)
        done += len(pairs.events)
    nodes, ids = sorted_ids(pa.chunked_array(keys, pa.string()))
    edges = {relation: ids[np.concatenate(parts, axis=1)] for relation, parts in ends.items()}
    return nodes, {name: summed(nodes, i, j, np.ones(len(i))).counts for name, (i, j) in edges.items()}


def count_edges(chains: pa.Table, key: str = "predicate") -> EdgeCounts:
    """The sequence edges alone."""
    nodes, counts = count_relations(chains, key)
    return EdgeCounts(nodes, counts["sequence"])


def sum_edges(edges: pa.Table) -> EdgeCounts:
    """An edge table as a sparse array; repeated edges add up."""
    nodes, ids = sorted_ids(pa.chunked_array(edges["source"].chunks + edges["target"].chunks, pa.string()))
    return summed(nodes, ids[: len(edges)], ids[len(edges) :], edges["count"].to_numpy())


def sorted_ids(keys: pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    # Sorted, so that the same edges give the same graph in whatever order they came.
    encoded = keys.dictionary_encode().combine_chunks()
    order = pc.sort_indices(encoded.dictionary).to_numpy()
    return encoded.dictionary.take(order), np.argsort(order).astype(np.int32)[encoded.indices.to_numpy()]


def summed(nodes: pa.Array, sources: np.ndarray, targets: np.ndarray, counts: np.ndarray) -> EdgeCounts:
    return EdgeCounts(nodes, sparse.coo_array((counts, (sources, targets)), shape=(len(nodes), len(nodes))).tocsr())
