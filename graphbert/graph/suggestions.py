"""What happens next when nobody offers candidates: the graph proposes, and a model's scores reorder."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
from scipy import sparse, special

from datasets_scripts.events import WORD_FIELDS, event_text
from datasets_scripts.files import DataError, Row

from .event_graph import EventGraph
from .nodes import UNKNOWN, event_of_key
from .words import base_forms, words_of

NODES = 60  # proposed for being likely
EVENTS_OF_LIKELIEST = (15, 3)  # so many of those nodes are each tried as so many whole events; the rest as one
RELATED_EVENTS = 24  # proposed for sharing a word with the context
RECENCY = 0.5  # of an event's say in the prior, against the event after it
SMOOTHING = 20.0  # counts' worth of overall frequency mixed into each event's successors
MODEL_WEIGHT = 0.7
EDGES_SHOWN = 2


@dataclass
class Proposal:
    """Whole events for a model to score. Several may stand for one node."""

    context: list[int]  # the nodes of the context's events, `UNKNOWN` included
    events: list[Row]
    nodes: np.ndarray
    counts: np.ndarray  # of each event in the graph's chains
    prior: np.ndarray  # of each event's node, given the context


class Suggester:
    def __init__(self, graph: EventGraph) -> None:
        if not graph.num_edges:
            raise DataError("the graph has no edges to take candidates from; count it from more chains")
        self.graph = graph
        incoming = graph.counts.sum(axis=0) + 0.1
        self.frequencies = incoming / incoming.sum()
        events = graph.examples.events
        self.event_counts = events["count"].to_numpy()
        words = pc.split_pattern_regex(pc.utf8_lower(events["text"].combine_chunks()), r"[^\pL\pN]+")
        encoded = words.flatten().dictionary_encode()
        self.vocabulary = {word: index for index, word in enumerate(encoded.dictionary.to_pylist())}
        cells = (encoded.indices.to_numpy(), words.value_parent_indices().to_numpy())
        self.events_with = sparse.csr_array((np.ones(len(encoded), bool), cells), (len(self.vocabulary), len(events)))

    def prior(self, context: Sequence[int]) -> np.ndarray:
        """Each node's probability of coming next by the counts alone, recent events having most say."""
        counts, prior = self.graph.counts, np.zeros(self.graph.num_nodes)
        for age, node in enumerate(reversed(context)):
            row = slice(0) if node == UNKNOWN else slice(*counts.indptr[node : node + 2])
            following = SMOOTHING * self.frequencies
            following[counts.indices[row]] += counts.data[row]
            prior += RECENCY**age * following / following.sum()
        return prior / prior.sum()

    def propose(self, context: Sequence[Row], at_least: int = 0) -> Proposal:
        """Candidates for a context of normalised events, none of which need be in the graph."""
        graph, examples = self.graph, self.graph.examples
        recent = context[-16:]
        context_nodes = [graph.find(event) for event in recent]
        prior = self.prior(context_nodes)
        rows = examples.events.take(self._related(recent, prior)).to_pylist() if len(examples.events) else []
        for place, node in enumerate(np.argsort(-prior, kind="stable")[: max(NODES, at_least)].tolist()):
            whole = examples.events_of(node, EVENTS_OF_LIKELIEST[1] if place < EVENTS_OF_LIKELIEST[0] else 1)
            rows += whole or [{**event_of_key(graph.nodes[node].as_py(), graph.key), "node": node, "count": 1}]
        distinct = {(row["node"], event_text(row)): row for row in rows}
        # What has just happened is no prediction, though a model that favours shared words would rank it high.
        told = {event_text(event) for event in context}
        rows = [row for (_, text), row in distinct.items() if text not in told] or list(distinct.values())
        nodes, counts = (np.array([row[name] for row in rows]) for name in ("node", "count"))
        return Proposal(context_nodes, [_event(row) for row in rows], nodes, counts, prior[nodes])

    def _related(self, context: Sequence[Row], prior: np.ndarray) -> np.ndarray:
        """Rows of the graph's whole events that share rare words with the context."""
        texts = [event_text({**event, "predicate": "_"} if event["predicate"] else event) for event in context]
        words = {form for text in texts for word in (*words_of(text), *text.split()) for form in base_forms(word)}
        rows = self.events_with[sorted(self.vocabulary[word] for word in words - {"x"} if word in self.vocabulary)]
        lift = rows.T @ (1 / rows.sum(axis=1))
        (found,) = lift.nonzero()
        nodes = self.graph.examples.event_nodes[found]
        promise = lift[found] * self.event_counts[found] * prior[nodes] / self.frequencies[nodes]
        return found[np.argsort(-promise, kind="stable")[:RELATED_EVENTS]]

    def rank(self, proposal: Proposal, logits: Sequence[float], top_k: int | None) -> list[Row]:
        """One suggestion for each node, best first, worded as the whole event that suits the context best.

        A model that learnt to tell the answer from randomly drawn events scores how much likelier the context makes
        an event, not how likely it is. So its score multiplies the graph's probability.
        """
        lifts = MODEL_WEIGHT * np.asarray(logits)
        nodes = list(dict.fromkeys(proposal.nodes.tolist()))
        scores, wordings = [], []
        for node in nodes:
            (members,) = np.nonzero(proposal.nodes == node)
            counts = proposal.counts[members]
            weighed = np.log(counts / counts.sum()) + lifts[members]
            scores.append(np.log(proposal.prior[members[0]]) + np.logaddexp.reduce(weighed))
            wordings.append(proposal.events[members[weighed.argmax()]])
        shares = special.softmax(scores)
        return [
            {
                "event": event_text(wordings[index]),
                "score": float(shares[index]),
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


def _event(row: Row) -> Row:
    names = (*WORD_FIELDS, "role", "negated") if row["predicate"] else ("text",)
    return {name: row[name] for name in names if row[name] is not None}
