"""The event graph: which event follows which, and how often."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import huggingface_hub
import numpy as np
from scipy import sparse

from datasets_scripts import DataError, as_table
from datasets_scripts.edges import RELATIONS, count_relations, sum_edges
from datasets_scripts.events import PROTAGONIST, Event, event_text, normalize_event
from datasets_scripts.schemas import arrow_of
from datasets_scripts.values import Row

from . import hub, storage
from .contents import Contents
from .examples import Examples
from .matching import Matcher
from .nodes import UNKNOWN, digest, event_of_key, keys_of, readable, refuse_sentences, sentences_among
from .novelty import is_empty
from .synonyms import combine_synonyms, fold_keys
from .transitions import Transitions

RANKINGS = ("lift", "count")


class EventGraph(Transitions):
    """Counts of which event follows which, and of which causes which.

    Build one with `from_chains`, or open one with `load`. Queries follow the sequence edges, and those of
    `graph.along("cause")` the cause edges. An edge's weight is `w(j|i) = count(i then j) / sum_k count(i then k)`.
    No method changes a graph: `merge`, `fold`, `prune` and `keep_sentences` return a new one.

    Example:
        ```python
        graph = EventGraph.from_chains(graphbert.load("chains.jsonl"), sentences=3)
        graph.successors("X order soup")
        graph.along("cause").predecessors("explosion")
        ```
    """

    def __init__(self, contents: Contents, relation: str = "sequence") -> None:
        if relation not in RELATIONS:
            raise ValueError(f"relation is {relation!r}; use {' or '.join(RELATIONS)}")
        super().__init__(contents.nodes, contents.counts[relation])
        self._contents, self.relation = contents, relation
        self.key, self.examples, self.synonyms = contents.key, contents.examples, contents.synonyms

    @classmethod
    def from_chains(
        cls,
        chains: Any,
        key: str = "phrase",
        sentences: int | None = None,
        *,
        modal: bool = False,
        links: bool = True,
    ) -> Self:
        """Count the chains' adjacent events, and their links.

        Args:
            chains: Rows of `{id, events, links}`: a dataset, a list, a DataFrame or an Arrow table.
            key: What makes two events one node: "predicate" (with its negation and the protagonist's role), "phrase"
                (the same, and a light verb's object) or "event" (every slot). A plain sentence is its own node.
            sentences: Keep this many pairs of source sentences for each edge, and each node's whole events. By default
                neither is kept. 0 also refuses plain sentences, which would stay in the graph as its nodes.
            modal: Also count events that have a `modality`, such as those that are only possible or intended.
            links: False counts adjacent events alone. A graph that is a model's input needs that, since training
                subtracts only those from it.
        """
        _check_sentences(sentences or 0)
        table = as_table(chains, "chains")
        table = table if links else table.select(["id", "events"])
        if sentences == 0:
            refuse_sentences(sentences_among(table))
        nodes, counts = count_relations(table, key, modal)
        examples = Examples.collect(table, nodes, key, sentences, modal) if sentences else Examples.none()
        return cls(Contents(nodes, counts, key, examples))

    @classmethod
    def from_edges(cls, edges: Any, key: str = "predicate") -> Self:
        """From a dataset or Arrow table of sequence edges, `{source, target, count}`, with keys of the form `key`."""
        return cls(Contents.of_sequences(sum_edges(arrow_of(edges)), key))

    def along(self, relation: str) -> Self:
        """The same graph, answering with the edges of this relation: "sequence" or "cause"."""
        return self if relation == self.relation else type(self)(self._contents, relation)

    @cached_property
    def occurrences(self) -> np.ndarray:
        """How often each node was seen. A graph of counts alone knows only how often it started or ended an edge."""
        seen = np.bincount(self.examples.event_nodes, self.examples.events["count"].to_numpy(), self.num_nodes)
        return np.max([seen, *(counts.sum(axis) for counts in self._contents.counts.values() for axis in (0, 1))], 0)

    def __repr__(self) -> str:
        return f"EventGraph({self.num_nodes:,} nodes, {self.num_edges:,} {self.relation} edges, key={self.key!r})"

    def node_ids(self, events: Sequence[Event]) -> np.ndarray:
        """Each event's node id, or `UNKNOWN`. A string is taken as a node's key."""
        keys = fold_keys(keys_of([normalize_event(event) for event in events], self.key), self.key, self.synonyms)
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
        if event["subject"] == PROTAGONIST and node in self.examples.without_protagonist:
            event["subject"] = None
        return readable(event_text(event))

    def edge(self, source: int, target: int) -> Row:
        """`{count, weight, sentences}`, where each of `sentences` is `{chain, first, second}`."""
        count = float(self.counts[source, target])
        weight = count and count / float(self._outgoing[source])
        sentences = self.examples.sentences_of(self.relation, source, target)
        return {"count": count, "weight": weight, "sentences": sentences}

    def successors(self, event: Event, top_k: int | None = 10, rank: str = "lift") -> list[Row]:
        """What follows an event. See `find` for the forms of an event.

        Args:
            rank: "lift" puts first what is much likelier here than anywhere; "count" what is commonest.

        Returns:
            Rows of `{node, event, count, weight, sentences, share, lift, matched}`. `share` is the edge's part of all
            on that side of the event, and `matched` the key of the node that `event` was taken for. There are no rows
            where the graph does not know the event.
        """
        node = self.find(event)
        return [self._step(node, node, other) for other in self._ranked(node, False, rank)[:top_k]]

    def predecessors(self, event: Event, top_k: int | None = 10, rank: str = "lift") -> list[Row]:
        """What comes before an event, in the form of `successors`."""
        node = self.find(event)
        return [self._step(node, other, node, before=True) for other in self._ranked(node, True, rank)[:top_k]]

    def _ranked(self, node: int, before: bool, rank: str) -> list[int]:
        if rank not in RANKINGS:
            raise ValueError(f"rank is {rank!r}; use {' or '.join(RANKINGS)}")
        matrix = self._by_target if before else self.counts
        row = slice(0) if node == UNKNOWN else slice(*matrix.indptr[node : node + 2])
        others, counts = matrix.indices[row], matrix.data[row]
        sources, targets = (others, np.array(node)) if before else (np.array(node), others)
        if rank == "count":
            return others[np.argsort(-counts, kind="stable")].tolist()
        # An event that is told twice in a row has a high lift and says nothing, as does a bare "have" or "decide".
        empty = np.array([is_empty(event_of_key(key, self.key)) for key in self.nodes.take(others).to_pylist()], bool)
        lifts = self.lifts(sources, targets, counts).round(9)
        return others[np.lexsort((-counts, -lifts, empty, others == node))].tolist()

    def strongest_sources(self, node: int, top_k: int | None) -> list[int]:
        """The ids of the nodes that most often come before this one."""
        return self._ranked(node, True, "count")[:top_k]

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
            steps.append(self._step(first, int(before[last]), last))
            last = int(before[last])
        return steps[::-1]

    def _step(self, matched: int, source: int, target: int, before: bool = False) -> Row:
        shown, edge = source if before else target, self.edge(source, target)
        return {
            "node": self.nodes[shown].as_py(),
            "event": self.describe(shown),
            **edge,
            "share": edge["count"] / float(self._incoming[target]) if before else edge["weight"],
            "lift": float(self.lifts(np.array(source), np.array(target), edge["count"])),
            "matched": self.nodes[matched].as_py(),
        }

    def merge(self, *others: "EventGraph") -> Self:
        """The graph of all these graphs' chains together. Synonyms folded in any of them apply to all."""
        if any(other.key != self.key for other in others):
            raise DataError("these graphs have different node keys; count them with the same --key")
        parts = [self._contents, *(other._contents for other in others)]
        return self._with(Contents.combined(parts, combine_synonyms(part.synonyms for part in parts)))

    def fold(self, synonyms: Mapping[str, str | Sequence[str]]) -> Self:
        """Join synonymous predicates: `{"purchase": "buy"}` or `{"buy": ["purchase", "acquire"]}`.

        Roles and negation stay apart: "not purchase" joins "not buy". The graph goes on answering to the old words.
        """
        return self._with(Contents.combined([self._contents], combine_synonyms([self.synonyms, synonyms])))

    def prune(self, min_count: float) -> Self:
        """Without the edges counted less often, and the nodes that this leaves alone. Weights are of what remains."""
        return self._with(self._contents.pruned(min_count))

    def keep_sentences(self, sentences: int) -> Self:
        """With at most so many pairs of source sentences for each edge.

        With 0 only keys and counts remain, and a graph whose keys are sentences is refused.
        """
        _check_sentences(sentences)
        if not sentences:
            refuse_sentences(self._contents.sentence_keys())
        return self._with(replace(self._contents, examples=self.examples.cut(sentences)))

    def for_checkpoint(self) -> Self:
        """Sequence counts alone, with a digest for each key that is a sentence. `node_ids` gives the same ids."""
        return self._with(self._contents.for_checkpoint())

    def _with(self, contents: Contents) -> Self:
        return type(self)(contents, self.relation)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the graph, with both relations, to a new folder."""
        storage.save(self._contents, folder)

    def push_to_hub(self, repo_id: str, *, sentences: bool = False, **options: Any) -> "huggingface_hub.CommitInfo":
        """Upload the graph as a Parquet dataset. `options` are those of a model's `push_to_hub`.

        Args:
            sentences: Upload the source sentences too. Without it, a graph whose keys are sentences is refused.
        """
        if not sentences:
            refuse_sentences(self._contents.sentence_keys(), "give sentences=True to upload them")
        return hub.push(self._contents, repo_id, sentences, **options)

    @classmethod
    def load(cls, folder: str | os.PathLike[str], **hub_options: Any) -> Self:
        """From a folder, or from the Hub by "owner/name", where `revision`, `token` and the like apply."""
        return cls(storage.read(hub.local_folder(folder, **hub_options), name=str(folder)))

    @cached_property
    def _id_of_key(self) -> dict[str, int]:
        return {key: index for index, key in enumerate(self.nodes.to_pylist())}

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self._contents, self.occurrences, self.node_ids)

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
