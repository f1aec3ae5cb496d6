"""What happens next when nobody offers candidates: the graph proposes, and a model's scores reorder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow.compute as pc
from scipy import sparse, special

from datasets_scripts.events import WORD_FIELDS, event_text
from datasets_scripts.files import DataError, Row

from .event_graph import EventGraph
from .matching import AmbiguousEventError
from .nodes import UNKNOWN, event_of_key
from .novelty import Novelty, forms_in

NODES = 40  # proposed for being likely
EVENTS_OF_LIKELIEST = (15, 3)  # so many of those nodes are each tried as so many whole events; the rest as one
COMMON_EVENTS = 12_000  # that a model with links searches
WEIGHED = 20  # of each node's, for their novelty
RELATED_EVENTS = 24  # proposed for sharing a word with the context
RECENCY = 0.5  # of an event's say in the prior, against the event after it
# Counts' worth of overall frequency mixed into each event's successors; in a small graph, this share of all its counts.
SMOOTHING, SMOOTHING_SHARE = 20.0, 0.01
MODEL_WEIGHT = 0.7  # on the logits of a model that saw only a few wordings of each node
# On the graph's edges, beside a model that searched all of them; and where the model has learned from the same chains.
GRAPH_WEIGHT, KNOWN_GRAPH_WEIGHT = 0.7, 0.3
EDGES_SHOWN = 2
RECENT_EVENTS = 16
# A suggestion that the graph has seen less often than this after the context's events gets no more than this score.
THIN_COUNT, THIN_SCORE = 3, 0.1


@dataclass
class Proposal:
    """Whole events for a model to score. Several may stand for one node."""

    context: list[int]  # the nodes of the context's events, `UNKNOWN` included
    events: list[Row]
    nodes: np.ndarray
    prior: np.ndarray  # of each event, before the model's logit
    model_weight: float

    def only(self, kept: Sequence[bool]) -> "Proposal":
        """With just these events, or with all if that would leave none."""
        places = np.flatnonzero(kept) if any(kept) else np.arange(len(kept))
        events = [self.events[place] for place in places]
        return replace(self, events=events, nodes=self.nodes[places], prior=self.prior[places])


class Suggester:
    """
    Args:
        bundled: Whether it is the starter's own graph. The model then knows most of what its edges do. And since users
            cannot know its keys, a context event that could mean several nodes counts as unknown, and is not refused.
    """

    def __init__(self, graph: EventGraph, bundled: bool = False) -> None:
        if not graph.num_edges:
            raise DataError("the graph has no edges to take candidates from; count it from more chains")
        self.graph, self.bundled = graph, bundled
        self.smoothing = min(SMOOTHING, SMOOTHING_SHARE * graph.counts.sum())
        incoming = graph.counts.sum(axis=0) + 0.1
        self.frequencies = incoming / incoming.sum()
        events = graph.examples.events
        self.event_counts = events["count"].to_numpy()
        words = pc.split_pattern_regex(pc.utf8_lower(events["text"].combine_chunks()), r"[^\pL\pN]+")
        encoded = words.flatten().dictionary_encode()
        self.vocabulary = {word: index for index, word in enumerate(encoded.dictionary.to_pylist())}
        cells = (encoded.indices.to_numpy(), words.value_parent_indices().to_numpy())
        self.events_with = sparse.csr_array((np.ones(len(encoded), bool), cells), (len(self.vocabulary), len(events)))

    @cached_property
    def common(self) -> list[Row]:
        """The commonest whole events, each with its `node` and `count`."""
        if len(self.event_counts):
            return self.graph.examples.events.take(
                np.argsort(-self.event_counts, kind="stable")[:COMMON_EVENTS]
            ).to_pylist()
        return [self._bare(node) for node in np.argsort(-self.frequencies, kind="stable")[:COMMON_EVENTS].tolist()]

    @cached_property
    def _common_nodes_and_shares(self) -> tuple[np.ndarray, np.ndarray]:
        nodes, counts = (np.array([row[name] for row in self.common]) for name in ("node", "count"))
        return nodes, counts / np.bincount(nodes, counts)[nodes]

    def _bare(self, node: int) -> Row:
        return {**event_of_key(self.graph.nodes[node].as_py(), self.graph.key), "node": node, "count": 1}

    def node_of(self, event: Row) -> int:
        """The node that a context event is taken for, or `UNKNOWN`."""
        try:
            return self.graph.find(event)
        except AmbiguousEventError:
            if self.bundled:
                return UNKNOWN
            raise

    def prior(self, context: Sequence[int]) -> np.ndarray:
        """Each node's probability of coming next by the counts alone, recent events having most say."""
        counts, prior = self.graph.counts, np.zeros(self.graph.num_nodes)
        for age, node in enumerate(reversed(context)):
            row = slice(0) if node == UNKNOWN else slice(*counts.indptr[node : node + 2])
            following = self.smoothing * self.frequencies
            following[counts.indices[row]] += counts.data[row]
            prior += RECENCY**age * following / following.sum()
        return prior / prior.sum()

    def propose(self, context: Sequence[Row], at_least: int = 0, links: np.ndarray | None = None) -> Proposal:
        """Candidates for a context of normalised events, none of which need be in the graph.

        Args:
            links: A model's link from the context to each of the `common` events.
        """
        recent = context[-RECENT_EVENTS:]
        context_nodes = list(map(self.node_of, recent))
        novelty = Novelty(context, {node: self._bare(node) for node in context_nodes if node != UNKNOWN})
        prior, wanted = self.prior(context_nodes), max(NODES, at_least) + len(recent)
        found = self._by_counts(prior, wanted) if links is None else self._by_links(prior, wanted, links, novelty)
        if len(self.event_counts):
            base = prior if links is None else self._softened(prior)
            related = self.graph.examples.events.take(self._related(recent, prior)).to_pylist()
            found += [(row, base[row["node"]] * row["count"] / self.graph.occurrences[row["node"]]) for row in related]
        rows, weights = zip(
            *{(row["node"], event_text(row)): (row, own) for row, own in found[::-1]}.values(), strict=True
        )
        new, nodes = np.array(list(map(novelty, rows)), float), np.array([row["node"] for row in rows])
        weight = MODEL_WEIGHT if links is None else 1.0
        return Proposal(
            context_nodes, list(map(_event, rows)), nodes, np.array(weights) * np.where(new, new, 1), weight
        ).only(list(new > 0))

    def _by_counts(self, prior: np.ndarray, wanted: int) -> list[tuple[Row, float]]:
        """The likeliest nodes' commonest events, which share their node's prior."""
        found = []
        for place, node in enumerate(np.argsort(-prior, kind="stable")[:wanted].tolist()):
            rows = self.graph.examples.events_of(node, _wordings(place)) or [self._bare(node)]
            found += [(row, prior[node] * row["count"] / sum(one["count"] for one in rows)) for row in rows]
        return found

    def _by_links(self, prior: np.ndarray, wanted: int, links: np.ndarray, novelty: Novelty) -> list[tuple[Row, float]]:
        """The best linked events of the likeliest nodes. They stand in for the node's others, and take their weight."""
        nodes, shares = self._common_nodes_and_shares
        base, masses = self._softened(prior), shares * np.exp(links)
        lifts = np.where(np.bincount(nodes, minlength=len(prior)), np.bincount(nodes, masses, len(prior)), 1)
        found = []
        for place, node in enumerate(np.argsort(-base * lifts, kind="stable")[:wanted].tolist()):
            if not len(own := np.flatnonzero(nodes == node)):
                found += [(row, base[node]) for row in self.graph.examples.events_of(node, 1) or [self._bare(node)]]
                continue
            own = own[np.argsort(-masses[own], kind="stable")]
            new = masses[own] * ([novelty(self.common[one]) + 1e-9 for one in own[:WEIGHED]] + [0] * len(own[WEIGHED:]))
            best = np.argsort(-new, kind="stable")[: _wordings(place)]
            scale = base[node] * new.sum() / new[best].sum() * masses[own].sum() / masses[own[:WEIGHED]].sum()
            found += [(self.common[one], scale * shares[one]) for one in own[best]]
        return found

    def _softened(self, prior: np.ndarray) -> np.ndarray:
        weight = KNOWN_GRAPH_WEIGHT if self.bundled else GRAPH_WEIGHT
        return prior**weight * self.frequencies ** (1 - weight)

    def _related(self, context: Sequence[Row], prior: np.ndarray) -> np.ndarray:
        """Rows of the graph's whole events that share rare words with the context."""
        texts = [event_text({**event, "predicate": "_"} if event["predicate"] else event) for event in context]
        words = forms_in(" ".join(texts))
        rows = self.events_with[sorted(self.vocabulary[word] for word in words - {"x"} if word in self.vocabulary)]
        lift = rows.T @ (1 / rows.sum(axis=1))
        (found,) = lift.nonzero()
        nodes = self.graph.examples.event_nodes[found]
        promise = lift[found] * self.event_counts[found] * prior[nodes] / self.frequencies[nodes]
        return found[np.argsort(-promise, kind="stable")[:RELATED_EVENTS]]

    def rank(self, proposal: Proposal, logits: Sequence[float], top_k: int | None) -> list[Row]:
        """One suggestion for each node, best first, worded as the whole event that suits the context best.

        A model that learnt to tell the answer from randomly drawn events scores how much likelier the context makes
        an event, not how likely it is. So its score multiplies the graph's probability. The scores are shares of 1,
        but all shrink together where one that has `thin_evidence` would otherwise look confident.
        """
        weighed = np.log(proposal.prior) + proposal.model_weight * np.asarray(logits)
        nodes = list(dict.fromkeys(proposal.nodes.tolist()))
        members = [np.flatnonzero(proposal.nodes == node) for node in nodes]
        scores = [np.logaddexp.reduce(weighed[own]) for own in members]
        wordings = [proposal.events[own[weighed[own].argmax()]] for own in members]
        shares = special.softmax(scores)
        known = sorted(set(proposal.context) - {UNKNOWN})
        thin = self.graph.pair_counts(np.array(known, int)[:, None], np.array(nodes)).sum(0) < THIN_COUNT
        shares *= THIN_SCORE / shares[thin].max(initial=THIN_SCORE)
        return [
            {
                "event": event_text(wordings[index]),
                "score": float(shares[index]),
                "thin_evidence": bool(thin[index]),
                "fields": wordings[index],
                "node": self.graph.nodes[nodes[index]].as_py(),
                "evidence": self._evidence(proposal.context, nodes[index]),
            }
            for index in np.argsort(-shares, kind="stable")[:top_k]
        ]

    def _evidence(self, context: Sequence[int], node: int) -> list[Row]:
        """Edges to `node` from the latest context events, or failing those its commonest edge from anywhere."""
        graph = self.graph
        known = [source for source in dict.fromkeys(reversed(context)) if source != UNKNOWN]
        linked = [source for source in known if graph.counts[source, node]][:EDGES_SHOWN]
        sources = linked or graph.strongest_sources(node, 1)
        return [
            {"after": graph.describe(source), "in_context": bool(linked), **graph.edge(source, node)}
            for source in sources
        ]


def _wordings(place: int) -> int:
    return EVENTS_OF_LIKELIEST[1] if place < EVENTS_OF_LIKELIEST[0] else 1


def _event(row: Row) -> Row:
    names = (*WORD_FIELDS, "role", "negated") if row["predicate"] else ("text",)
    return {name: row[name] for name in names if row[name] is not None}
