"""The event graph: which event follows which, and how often."""

import json
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from datasets import Dataset
from scipy import sparse

from datasets_scripts import DataError
from datasets_scripts.event_graph import EdgeCounts, count_edges, node_keys, sum_edges
from datasets_scripts.events import CHAIN_FEATURES, Event, normalize_event
from datasets_scripts.output import atomic_output, require_free_folder

FORMAT_VERSION = 1
UNKNOWN = -1
EVENT_TYPE = CHAIN_FEATURES.arrow_schema.field("events").type.value_type


class EventGraph:
    """Counts of adjacent events, as a sparse array over sorted node keys.

    An edge's weight is `w(j|i) = count(i then j) / sum_k count(i then k)`.
    """

    def __init__(self, edges: EdgeCounts, key: str = "predicate") -> None:
        self.nodes, self.counts = edges
        self.key = key

    @classmethod
    def from_chains(cls, chains: Dataset, key: str = "predicate") -> Self:
        """`key` is "predicate" (with the protagonist's role) or "event" (every field)."""
        return cls(count_edges(chains, key), key)

    @classmethod
    def from_edges(cls, edges: Dataset, key: str = "predicate") -> Self:
        """From rows of `{source, target, count}`, as `EventGraphEdges` builds them."""
        return cls(sum_edges(edges.with_format("arrow")[:]), key)

    @property
    def num_nodes(self) -> int:
        return len(self.nodes)

    @property
    def num_edges(self) -> int:
        return self.counts.nnz

    def __repr__(self) -> str:
        return f"EventGraph({self.num_nodes:,} nodes, {self.num_edges:,} edges, key={self.key!r})"

    def node_ids(self, events: Sequence[Event]) -> np.ndarray:
        """Each event's node, or `UNKNOWN`. A string is taken as a node's key."""
        keys = node_keys(pa.array([normalize_event(event) for event in events], EVENT_TYPE), self.key)
        return np.array([self._id_of_key.get(key, UNKNOWN) for key in keys.to_pylist()], dtype=np.int64)

    def successors(self, event: Event, top_k: int | None = 10) -> list[dict[str, str | float]]:
        """What follows an event, likeliest first, as `{node, count, weight}`."""
        (node,) = self.node_ids([event])
        if node == UNKNOWN:
            return []
        row = slice(*self.counts.indptr[node : node + 2])
        targets, counts = self.counts.indices[row], self.counts.data[row]
        return [
            {
                "node": self.nodes[targets[i]].as_py(),
                "count": float(counts[i]),
                "weight": float(counts[i] / counts.sum()),
            }
            for i in np.argsort(-counts, kind="stable")[:top_k]
        ]

    def pair_counts(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """`count(source then target)` for node ids of any shapes that broadcast; 0 where either is `UNKNOWN`."""
        codes = np.where((sources >= 0) & (targets >= 0), sources * self.num_nodes + targets, -1)
        # scipy would scan a whole row for each pair. Searching in sorted order also keeps to the cache.
        wanted, inverse = np.unique(codes, return_inverse=True)
        found = np.searchsorted(self._edge_codes, wanted)
        present = self._edge_codes[found] == wanted
        counts = np.zeros(len(wanted))
        counts[present] = self.counts.data[found[present]]
        return counts[inverse].reshape(codes.shape)

    def adjacency(self, node_ids: np.ndarray, without: np.ndarray | None = None) -> np.ndarray:
        """The weights among each row's events: `[batch, n]` node ids give `[batch, n, n]`, with `w(j|i)` at `[i, j]`.

        Args:
            without: `[batch, m]` node ids, padded with `UNKNOWN`, of a counted chain for each row. Its counts are left
                out, so that a training question sees the graph as an unseen question would.
        """
        counts = self.pair_counts(node_ids[:, :, None], node_ids[:, None, :])
        totals = self._outgoing[node_ids]
        if without is not None:
            starts, ends = _own_edges(node_ids, without)
            counts, totals = counts - starts @ ends.swapaxes(1, 2), totals - starts.sum(-1)
        return _shares(counts, totals[..., None])

    def frequencies(self, node_ids: np.ndarray, without: np.ndarray | None = None) -> np.ndarray:
        """The share of all counts that lead to each node, `[batch, n]`: its weight when nothing else is known."""
        counts = self._incoming[node_ids]
        if without is not None:
            counts = counts - _own_edges(node_ids, without)[1].sum(-1)
        return _shares(counts, self._total)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write graph.json, nodes.parquet and edges.parquet to a new folder."""
        require_free_folder(folder)
        with atomic_output(folder) as temporary:
            temporary.mkdir()
            edges = self.counts.tocoo()
            pq.write_table(pa.table({"key": self.nodes}), temporary / "nodes.parquet")
            table = pa.table({"source": edges.row, "target": edges.col, "count": edges.data})
            pq.write_table(table, temporary / "edges.parquet")
            settings = {"format_version": FORMAT_VERSION, "key": self.key}
            (temporary / "graph.json").write_text(json.dumps(settings) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        path = Path(folder)
        if not (path / "graph.json").is_file():
            raise DataError(f"{path}: no graph there; make one with graphbert graph")
        try:
            settings = json.loads((path / "graph.json").read_text(encoding="utf-8"))
            if settings["format_version"] > FORMAT_VERSION:
                raise ValueError(f"its format {settings['format_version']} needs a newer graphbert")
            nodes = pq.ParquetFile(path / "nodes.parquet").read()["key"].combine_chunks()
            edges = pq.ParquetFile(path / "edges.parquet").read()
            sources, targets, counts = (edges[name].to_numpy() for name in ("source", "target", "count"))
            matrix = sparse.coo_array((counts, (sources, targets)), shape=(len(nodes), len(nodes))).tocsr()
            return cls(EdgeCounts(nodes, matrix), settings["key"])
        except (ValueError, KeyError, TypeError, OSError) as error:
            raise DataError(f"{path}: cannot open this graph: {error}") from error

    @cached_property
    def _id_of_key(self) -> dict[str, int]:
        return {key: index for index, key in enumerate(self.nodes.to_pylist())}

    @cached_property
    def _edge_codes(self) -> np.ndarray:
        sources = np.repeat(np.arange(self.num_nodes), np.diff(self.counts.indptr))
        return np.append(sources * self.num_nodes + self.counts.indices, np.iinfo(np.int64).max)

    # One zero is appended to each, for `UNKNOWN` to index.
    @cached_property
    def _outgoing(self) -> np.ndarray:
        return np.append(self.counts.sum(axis=1), 0.0)

    @cached_property
    def _incoming(self) -> np.ndarray:
        return np.append(self.counts.sum(axis=0), 0.0)

    @cached_property
    def _total(self) -> np.ndarray:
        return self._outgoing.sum()


def _own_edges(node_ids: np.ndarray, chains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether event i starts, and whether it ends, each edge of its row's chain: two `[batch, n, m - 1]` arrays."""
    real = ((chains[:, :-1] >= 0) & (chains[:, 1:] >= 0))[:, None]
    same = node_ids[:, :, None] == chains[:, None, :]
    return (same[..., :-1] & real).astype(np.float32), (same[..., 1:] & real).astype(np.float32)


def _shares(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    return np.divide(counts, totals, out=np.zeros(counts.shape, np.float32), where=(counts > 0) & (totals > 0))
