"""The event graph: which event follows which, and how often."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import huggingface_hub
import numpy as np
import pyarrow as pa
from scipy import sparse

from datasets_scripts import DataError, as_dataset
from datasets_scripts.edges import EdgeCounts, count_edges, sorted_ids, sum_edges, summed
from datasets_scripts.event_index import factual_chains
from datasets_scripts.events import PROTAGONIST, Event, event_text, normalize_event
from datasets_scripts.schemas import arrow_of
from datasets_scripts.values import Row

from . import hub, storage
from .examples import Examples
from .matching import Matcher
from .nodes import UNKNOWN, digest, event_of_key, is_sentence, keys_of, refuse_sentences, sentences_among
from .synonyms import combine_synonyms, fold_keys, with_synonyms
from .transitions import Transitions


class EventGraph(Transitions):
    """Counts of adjacent events. An edge's weight is `w(j|i) = count(i then j) / sum_k count(i then k)`.

    Build one with `from_chains`, or open one with `load`. No method changes a graph: `merge`, `fold`, `prune` and
    `keep_sentences` return a new one.

    Example:
        ```python
        graph = EventGraph.from_chains(graphbert.load("chains.jsonl"), sentences=3)
        graph.successors("X order soup")
        ```
    """

    def __init__(
        self,
        edges: EdgeCounts,
        key: str = "predicate",
        examples: Examples | None = None,
        synonyms: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(edges)
        self.key = key
        self.examples = examples or Examples.none()
        self.synonyms = dict(synonyms or {})

    @classmethod
    def from_chains(
        cls, chains: Any, key: str = "predicate", sentences: int | None = None, *, modal: bool = False
    ) -> Self:
        """Count the chains' adjacent events.

        Args:
            chains: Rows of `{id, events}`: a dataset, a list, a DataFrame or an Arrow table.
            key: What makes two events one node: "predicate" (with its negation and the protagonist's role) or "event"
                (every slot). An event that is a plain sentence is its own node.
            sentences: Keep this many pairs of source sentences for each edge, and each node's whole events. By default
                neither is kept. 0 also refuses plain sentences, which would stay in the graph as its nodes.
            modal: Also count events that have a `modality`, such as those that are only possible or intended.
        """
        _check_sentences(sentences or 0)
        table = arrow_of(chains if isinstance(chains, pa.Table) else as_dataset(chains, "chains"))
        table = table if modal else factual_chains(table)
        if sentences == 0:
            refuse_sentences(sentences_among(table))
        edges = count_edges(table, key)
        return cls(edges, key, Examples.collect(table, edges.nodes, key, sentences) if sentences else None)

    @classmethod
    def from_edges(cls, edges: Any, key: str = "predicate") -> Self:
        """From a dataset or Arrow table of `{source, target, count}`, whose nodes have keys of the form `key`."""
        return cls(sum_edges(arrow_of(edges)), key)

    @cached_property
    def occurrences(self) -> np.ndarray:
        """How often each node was seen. A graph of counts alone knows only how often it started or ended an edge."""
        seen = np.bincount(self.examples.event_nodes, self.examples.events["count"].to_numpy(), self.num_nodes)
        return np.maximum(seen, np.maximum(self._outgoing, self._incoming)[:-1])

    def __repr__(self) -> str:
        return f"EventGraph({self.num_nodes:,} nodes, {self.num_edges:,} edges, key={self.key!r})"

    def node_ids(self, events: Sequence[Event]) -> np.ndarray:
        """Each event's node id, or `UNKNOWN`. A string is taken as a node's key."""
        keys = keys_of([with_synonyms(normalize_event(event), self.synonyms) for event in events], self.key)
        ids = self._id_of_key
        return np.array([ids[key] if key in ids else ids.get(digest(key), UNKNOWN) for key in keys.to_pylist()], int)

    def find(self, event: Event) -> int:
        """An event's node id, or `UNKNOWN`. `graph.nodes[id]` is its key, and `describe(id)` says it in words.

        Args:
            event: Fields, a node's key, words such as "X order soup", or a sentence. A sentence is read as
                `Extractor` reads it, and stands for the last of its events that the graph knows.

        Raises:
            AmbiguousEventError: The text could mean several nodes, or is too involved to read without a parser.
        """
        node = int(self.node_ids([event])[0])
        fields = normalize_event(event)
        return self._matcher.match(fields["text"]) if node == UNKNOWN and not fields["predicate"] else node

    def near(self, event: Event) -> list[str]:
        """The keys of the nodes whose predicate occurs in an event's words, for one that `find` does not know."""
        return [self.nodes[node].as_py() for node in self._matcher.near(event_text(normalize_event(event)))]

    def describe(self, node: int) -> str:
        """A node in words: "X not pay", "arrest X", or "explode" where its usual event has no protagonist."""
        event = event_of_key(self.nodes[node].as_py(), self.key)
        if event["subject"] == PROTAGONIST and self.examples.lacks_protagonist(node):
            event["subject"] = None
        return event_text(event)

    def edge(self, source: int, target: int) -> Row:
        """`{count, weight, sentences}`, where each of `sentences` is `{chain, first, second}`."""
        count = float(self.counts[source, target])
        weight = count and count / float(self._outgoing[source])
        return {"count": count, "weight": weight, "sentences": self.examples.sentences_of(source, target)}

    def successors(self, event: Event, top_k: int | None = 10) -> list[Row]:
        """What follows an event, likeliest first. See `find` for the forms of an event.

        Returns:
            Rows of `{node, event, count, weight, sentences, matched}`. `matched` is the key of the node that `event`
            was taken for. There are none where the graph does not know the event.
        """
        node = self.find(event)
        return [self._step(node, other, node, other) for other in _strongest(self.counts, node, top_k)]

    def predecessors(self, event: Event, top_k: int | None = 10) -> list[Row]:
        """What comes before an event, commonest first, in the form of `successors`."""
        node = self.find(event)
        return [self._step(node, other, other, node) for other in self.strongest_sources(node, top_k)]

    def strongest_sources(self, node: int, top_k: int | None) -> list[int]:
        """The ids of the nodes that most often come before this one."""
        return _strongest(self._by_target, node, top_k)

    def path(self, start: Event, end: Event) -> list[Row]:
        """The steps after `start` of the likeliest way to `end`, in the form of `successors`; none if there is no way.

        The likeliest way has the greatest product of weights. `matched` is the node of `start`.
        """
        from scipy.sparse import csgraph  # slow to import, and needed only here

        first, last = self.find(start), self.find(end)
        if UNKNOWN in (first, last):
            return []
        _, before = csgraph.dijkstra(self._costs, indices=first, return_predecessors=True)
        steps = []
        while before[last] >= 0:
            steps.append(self._step(first, last, int(before[last]), last))
            last = int(before[last])
        return steps[::-1]

    def _step(self, matched: int, shown: int, source: int, target: int) -> Row:
        step = {"node": self.nodes[shown].as_py(), "event": self.describe(shown), **self.edge(source, target)}
        return step | {"matched": self.nodes[matched].as_py()}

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

    def keep_sentences(self, sentences: int) -> Self:
        """With at most so many pairs of source sentences for each edge.

        With 0 only keys and counts remain, and a graph whose keys are sentences is refused.
        """
        _check_sentences(sentences)
        if not sentences:
            refuse_sentences(self._sentence_keys())
        return type(self)(EdgeCounts(self.nodes, self.counts), self.key, self.examples.cut(sentences), self.synonyms)

    def for_checkpoint(self) -> Self:
        """Counts alone, with a digest in place of each key that is a sentence. `node_ids` gives the same ids."""
        hidden = set(self._sentence_keys())
        nodes = pa.array([digest(key) if key in hidden else key for key in self.nodes.to_pylist()], pa.string())
        return type(self)(EdgeCounts(nodes, self.counts), self.key, synonyms=self.synonyms)

    def _sentence_keys(self) -> list[str]:
        plain = self.examples.plain_nodes()
        return [key for node, key in enumerate(self.nodes.to_pylist()) if node in plain or is_sentence(key, self.key)]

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

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write graph.json, nodes.parquet, edges.parquet and any examples to a new folder."""
        storage.save(self._contents, folder)

    def push_to_hub(self, repo_id: str, *, sentences: bool = False, **options: Any) -> "huggingface_hub.CommitInfo":
        """Upload the graph as a Parquet dataset. `options` are those of a model's `push_to_hub`.

        Args:
            sentences: Upload the source sentences too. Without it, a graph whose keys are sentences is refused.
        """
        if not sentences:
            refuse_sentences(self._sentence_keys(), "give sentences=True to upload them")
        return hub.push(self._contents, repo_id, sentences, **options)

    @classmethod
    def load(cls, folder: str | os.PathLike[str], **hub_options: Any) -> Self:
        """From a folder, or from the Hub by "owner/name", where `revision`, `token` and the like apply."""
        return cls(*storage.read(hub.local_folder(folder, **hub_options), name=str(folder)))

    @property
    def _contents(self) -> storage.Contents:
        return storage.Contents(EdgeCounts(self.nodes, self.counts), self.key, self.examples, self.synonyms)

    @cached_property
    def _id_of_key(self) -> dict[str, int]:
        return {key: index for index, key in enumerate(self.nodes.to_pylist())}

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.nodes, self.key, self.synonyms, self.examples, self.occurrences)

    @cached_property
    def _by_target(self) -> sparse.csr_array:
        return self.counts.T.tocsr()

    @cached_property
    def _costs(self) -> sparse.csr_array:
        costs = self.weights.copy()
        # A certain step would cost 0, which a sparse array takes for no edge.
        costs.data = 1e-12 - np.log(costs.data)
        return costs


def _check_sentences(sentences: int) -> None:
    if sentences < 0:
        raise ValueError(f"sentences is {sentences}; give 0 or more")


def _strongest(counts: sparse.csr_array, node: int, top_k: int | None) -> list[int]:
    row = slice(0) if node == UNKNOWN else slice(*counts.indptr[node : node + 2])
    return counts.indices[row][np.argsort(-counts.data[row], kind="stable")[:top_k]].tolist()
