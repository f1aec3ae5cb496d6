"""Counting which event follows which."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from .values import DataError

NODE_KEYS = ("predicate", "event")
EDGE_SCHEMA = pa.schema({"source": pa.string(), "target": pa.string(), "count": pa.float64()})


class EdgeCounts(NamedTuple):
    """Node keys in sorted order, and how often each node is followed by each other."""

    nodes: pa.Array
    counts: sparse.csr_array

    def to_table(self) -> pa.Table:
        edges = self.counts.tocoo()
        columns = [self.nodes.take(edges.row), self.nodes.take(edges.col), edges.data]
        return pa.table(columns, schema=EDGE_SCHEMA)


def node_keys(events: pa.StructArray, key: str) -> pa.Array:
    """Each event's node: "not eat_subj" or "talk_prep_to" by predicate, "X|not eat|soup||" by whole event.

    A plain event's node is its text, under either key.
    """
    if key not in NODE_KEYS:
        raise DataError(f"unknown node key {key!r}; use one of {', '.join(NODE_KEYS)}")
    join, field = pc.binary_join_element_wise, events.field
    predicate = field("predicate")
    if field("negated").true_count:
        predicate = pc.if_else(field("negated"), join("not", predicate, " "), predicate)
    if key == "predicate":
        preposition = pc.if_else(pc.equal(field("role"), "iobj"), field("preposition"), None)
        keys = join(predicate, pc.coalesce(join("prep", preposition, "_"), field("role")), "_")
    else:
        subject, *rest = (field(name).fill_null("") for name in ("subject", "object", "preposition", "indirect_object"))
        keys = join(subject, predicate, *rest, "|")
    return pc.coalesce(keys, field("text"))


def count_edges(chains: pa.Table, key: str = "predicate") -> EdgeCounts:
    """Count each pair of adjacent events. No edge crosses from one chain to the next."""
    keys, lengths = [], [np.zeros(0, np.int32)]
    for batch in chains.select(["events"]).to_batches(1 << 15):
        events = batch["events"]
        keys.append(node_keys(events.flatten(), key))
        lengths.append(events.value_lengths().to_numpy())
    nodes, ids = sorted_ids(pa.chunked_array(keys, pa.string()))
    starts_chain = np.zeros(len(ids) + 1, bool)
    starts_chain[np.concatenate(lengths).cumsum()] = True
    within = ~starts_chain[1:-1]
    return summed(nodes, ids[:-1][within], ids[1:][within], np.ones(within.sum()))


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
