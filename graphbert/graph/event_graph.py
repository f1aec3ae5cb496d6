"""The event graph: which event follows which, and how often."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
from datasets import Dataset
from huggingface_hub import CommitInfo
from scipy import sparse
from scipy.sparse import csgraph

from datasets_scripts import DataError
from datasets_scripts.edges import EdgeCounts, count_edges, sorted_ids, sum_edges, summed
from datasets_scripts.events import PROTAGONIST, Event, event_text, normalize_event
from datasets_scripts.files import Row

from . import storage
from .examples import Examples
from .matching import Matcher
from .nodes import UNKNOWN, event_of_key, keys_of
from .synonyms import combine_synonyms, fold_keys, with_synonyms

MANY_EVENTS = 200  # from here on, following a question's edges is cheaper than looking up each of its pairs


class EventGraph:
    """Counts of adjacent events, as a sparse array over sorted node keys.

    An edge's weight is `w(j|i) = count(i then j) / sum_k count(i then k)`.
    """

    def __init__(
        self,
        edges: EdgeCounts,
        key: str = "predicate",
        examples: Examples | None = None,
        synonyms: Mapping[str, str] | None = None,
    ) -> None:
        self.nodes, self.counts = edges
        self.key = key
        self.examples = examples or Examples.none()
        self.synonyms = dict(synonyms or {})

    @classmethod
    def from_chains(cls, chains: Dataset, key: str = "predicate", sentences: int = 0) -> Self:
        """Count the chains' adjacent events.

        Args:
            key: "predicate" (with the protagonist's role) or "event" (every field).
            sentences: Keep this many pairs of source sentences for each edge, and each node's whole events. With 0
                the graph holds counts only.
        """
        edges = count_edges(chains.with_format("arrow")[:], key)
        return cls(edges, key, Examples.collect(chains, edges.nodes, key, sentences) if sentences else None)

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

    @cached_property
    def weights(self) -> sparse.csr_array:
        """`w(j|i)` at `[i, j]`, stored in the order of `counts`."""
        weights = self.counts.astype(np.float64)
        weights.data /= np.repeat(self._outgoing[:-1], np.diff(weights.indptr))
        return weights

    @cached_property
    def occurrences(self) -> np.ndarray:
        """How often each node was seen. A graph of counts alone knows only how often it started or ended an edge."""
        seen = np.bincount(self.examples.event_nodes, self.examples.events["count"].to_numpy(), self.num_nodes)
        return np.maximum(seen, np.maximum(self._outgoing, self._incoming)[:-1])

    def __repr__(self) -> str:
        return f"EventGraph({self.num_nodes:,} nodes, {self.num_edges:,} edges, key={self.key!r})"

    def node_ids(self, events: Sequence[Event]) -> np.ndarray:
        """Each event's node, or `UNKNOWN`. A string is taken as a node's key."""
        keys = keys_of([with_synonyms(normalize_event(event), self.synonyms) for event in events], self.key)
        return np.array([self._id_of_key.get(key, UNKNOWN) for key in keys.to_pylist()], dtype=np.int64)

    def find(self, event: Event) -> int:
        """An event's node, or `UNKNOWN`. A string may be a node's key or words: "X order soup", "Mia did not pay"."""
        node = int(self.node_ids([event])[0])
        fields = normalize_event(event)
        return self._matcher.match(fields["text"]) if node == UNKNOWN and not fields["predicate"] else node

    def describe(self, node: int) -> str:
        """A node in words: "X not pay", "arrest X"."""
        event = event_of_key(self.nodes[node].as_py(), self.key)
        usual = self.examples.events_of(node, 1)
        # In a chain of all of a document's events, many do not involve the protagonist.
        if usual and event["subject"] == PROTAGONIST != usual[0]["subject"]:
            event["subject"] = None
        return event_text(event)

    def edge(self, source: int, target: int) -> Row:
        """`{count, weight, sentences}`, where each of `sentences` is `{chain, first, second}`."""
        count = float(self.counts[source, target])
        weight = count and count / float(self._outgoing[source])
        return {"count": count, "weight": weight, "sentences": self.examples.sentences_of(source, target)}

    def successors(self, event: Event, top_k: int | None = 10) -> list[Row]:
        """What follows an event, likeliest first, as `{node, event, count, weight, sentences}`."""
        node = self.find(event)
        return [self._step(other, node, other) for other in _strongest(self.counts, node, top_k)]

    def predecessors(self, event: Event, top_k: int | None = 10) -> list[Row]:
        """What comes before an event, commonest first, in the form of `successors`."""
        node = self.find(event)
        return [self._step(other, other, node) for other in self.strongest_sources(node, top_k)]

    def strongest_sources(self, node: int, top_k: int | None) -> list[int]:
        return _strongest(self._by_target, node, top_k)

    def path(self, start: Event, end: Event) -> list[Row]:
        """The steps after `start` of the likeliest way to `end`, in the form of `successors`; none if there is no way.

        The likeliest way has the greatest product of weights.
        """
        first, last = self.find(start), self.find(end)
        if UNKNOWN in (first, last):
            return []
        _, before = csgraph.dijkstra(self._costs, indices=first, return_predecessors=True)
        steps = []
        while before[last] >= 0:
            steps.append(self._step(last, int(before[last]), last))
            last = int(before[last])
        return steps[::-1]

    def _step(self, shown: int, source: int, target: int) -> Row:
        return {"node": self.nodes[shown].as_py(), "event": self.describe(shown), **self.edge(source, target)}

    def merge(self, *others: "EventGraph") -> Self:
        """The graph of all these graphs' chains together. Synonyms folded in any of them apply to all."""
        if any(other.key != self.key for other in others):
            raise DataError("these graphs have different node keys; count them with the same --key")
        graphs: list[EventGraph] = [self, *others]
        return self._combined(graphs, combine_synonyms(graph.synonyms for graph in graphs))

    def fold(self, synonyms: Mapping[str, str | Sequence[str]]) -> Self:
        """Join synonymous predicates: `{"purchase": "buy"}` or `{"buy": ["purchase", "acquire"]}`.

        Roles and negation stay apart: "not purchase" joins "not buy". The graph goes on answering to the old words.
        """
        return self._combined([self], combine_synonyms([self.synonyms, synonyms]))

    def prune(self, min_count: float) -> Self:
        """Without the edges counted less often, and the nodes that this leaves alone. Weights are of what remains."""
        edges = self.counts.tocoo()
        kept = edges.data >= min_count
        linked, ids = np.unique([edges.row[kept], edges.col[kept]], return_inverse=True)
        sources, targets = ids.reshape(2, -1)
        new_ids = np.full(self.num_nodes, UNKNOWN)
        new_ids[linked] = np.arange(len(linked))
        strong = self.pair_counts(*self.examples.edges) >= min_count
        examples = replace(self.examples, sentences=self.examples.sentences.filter(strong)).renumbered(new_ids)
        counts = summed(self.nodes.take(linked), sources, targets, edges.data[kept])
        return type(self)(counts, self.key, examples, self.synonyms)

    def _combined(self, graphs: Sequence["EventGraph"], synonyms: dict[str, str]) -> Self:
        keys = [fold_keys(graph.nodes, self.key, synonyms) for graph in graphs]
        nodes, ids = sorted_ids(pa.chunked_array(keys, pa.string()))
        edges, examples = [], []
        for graph, new_ids in zip(graphs, np.split(ids, np.cumsum([len(part) for part in keys])[:-1]), strict=True):
            old = graph.counts.tocoo()
            edges.append((new_ids[old.row], new_ids[old.col], old.data))
            examples.append(graph.examples.renumbered(new_ids))
        counts = summed(nodes, *map(np.concatenate, zip(*edges, strict=True)))
        return type(self)(counts, self.key, Examples.combine(examples), synonyms)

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
        if node_ids.shape[1] > MANY_EVENTS and (without is None or (without == UNKNOWN).all()):
            return np.stack([self._weights_among(row) for row in node_ids])
        counts = self.pair_counts(node_ids[:, :, None], node_ids[:, None, :])
        totals = self._outgoing[node_ids]
        if without is not None:
            starts, ends = _own_edges(node_ids, without)
            counts, totals = counts - starts @ ends.swapaxes(1, 2), totals - starts.sum(-1)
        return _shares(counts, totals[..., None])

    def _weights_among(self, node_ids: np.ndarray) -> np.ndarray:
        known = np.flatnonzero(node_ids != UNKNOWN)
        chosen = sparse.csr_array((np.ones(len(known)), (known, node_ids[known])), (len(node_ids), self.num_nodes))
        return (chosen @ self.weights @ chosen.T).astype(np.float32).toarray()

    def frequencies(self, node_ids: np.ndarray, without: np.ndarray | None = None) -> np.ndarray:
        """The share of all counts that lead to each node, `[batch, n]`: its weight when nothing else is known."""
        counts = self._incoming[node_ids]
        if without is not None:
            counts = counts - _own_edges(node_ids, without)[1].sum(-1)
        return _shares(counts, self._total)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write graph.json, nodes.parquet, edges.parquet and any examples to a new folder."""
        storage.save(self, folder)

    def push_to_hub(self, repo_id: str, *, sentences: bool = False, **options: Any) -> CommitInfo:
        """Upload the graph as a Parquet dataset, with its source sentences only if asked. `options` are a model's."""
        return storage.push(self, repo_id, sentences, **options)

    @classmethod
    def load(cls, folder: str | os.PathLike[str], **hub_options: Any) -> Self:
        """From a folder, or from the Hub by "owner/name", where `revision`, `token` and the like apply."""
        return cls(*storage.read(folder, **hub_options))

    @cached_property
    def _id_of_key(self) -> dict[str, int]:
        return {key: index for index, key in enumerate(self.nodes.to_pylist())}

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.nodes, self.key, self.synonyms, self.occurrences)

    @cached_property
    def _by_target(self) -> sparse.csr_array:
        return self.counts.T.tocsr()

    @cached_property
    def _costs(self) -> sparse.csr_array:
        costs = self.weights.copy()
        # A certain step would cost 0, which a sparse array takes for no edge.
        costs.data = 1e-12 - np.log(costs.data)
        return costs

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


def _strongest(counts: sparse.csr_array, node: int, top_k: int | None) -> list[int]:
    row = slice(0) if node == UNKNOWN else slice(*counts.indptr[node : node + 2])
    return counts.indices[row][np.argsort(-counts.data[row], kind="stable")[:top_k]].tolist()


def _own_edges(node_ids: np.ndarray, chains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether event i starts, and whether it ends, each edge of its row's chain: two `[batch, n, m - 1]` arrays."""
    real = ((chains[:, :-1] >= 0) & (chains[:, 1:] >= 0))[:, None]
    same = node_ids[:, :, None] == chains[:, None, :]
    return (same[..., :-1] & real).astype(np.float32), (same[..., 1:] & real).astype(np.float32)


def _shares(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    return np.divide(counts, totals, out=np.zeros(counts.shape, np.float32), where=(counts > 0) & (totals > 0))
