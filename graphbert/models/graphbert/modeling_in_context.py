"""The architectures in which every layer reads a candidate after its context: the paper's, and its baselines."""

from typing import Any, ClassVar

import torch
from torch import nn
from torch.nn import functional

from .configuration_graphbert import (
    EventCrossEncoderConfig,
    GraphTransformerConfig,
    JointGraphBertConfig,
    SharedGraphBertConfig,
)
from .graph_modules import AdjacencyInferer, AttentionAggregator, AttentionMerger
from .layout import Layout
from .modeling_encoder import Batch, EncoderForMultipleChoice, EncoderModel
from .reader import Reader
from .tutor import counted_incoming, divergences, incoming_by_question, incoming_loss, mean_over_edges, shares


class _Shared:
    """Each question is one tree. The context sees itself, and a candidate the context and itself."""

    def __init__(self, batch: Batch) -> None:
        self.batch, self.layout = batch, Layout.of_trees(batch.questions, batch.real.device, batch.real)
        self.sees, self.candidate_mask = self.layout.rows.sees_context, self.layout.candidates >= 0

    def by_question(self, values: torch.Tensor) -> torch.Tensor:
        """From a row for each tree."""
        return values

    def by_candidate(self, values: torch.Tensor) -> torch.Tensor:
        return self.layout.by_candidate(values)

    def node_ids(self, node_ids: torch.Tensor) -> torch.Tensor:
        return node_ids

    def counted(self, edge_weights: torch.Tensor, node_frequencies: torch.Tensor) -> torch.Tensor:
        """The graph's own adjacency, for each tree."""
        return counted_incoming(edge_weights, node_frequencies, self.layout, self.sees)

    def predicted(self, adjacency: torch.Tensor) -> torch.Tensor:
        return incoming_by_question(adjacency, self.layout)

    def retrieved(self, counted: torch.Tensor) -> torch.Tensor:
        """`counted`, in the form in which an Inferer gives its adjacency."""
        edges = torch.cat([self.layout.by_slot_pair(counted[..., :-1]), self.layout.by_slot(counted[..., -1:])], -1)
        return _or_uniform(edges, functional.pad(self.layout.rows.other_events(self.sees), (0, 1), value=True))


class _Joint(_Shared):
    """Each candidate is a tree, with its own copy of the context, in which all see all."""

    def __init__(self, batch: Batch) -> None:
        device, candidates = batch.real.device, batch.questions.candidates
        self.batch, self.layout = batch, Layout.of_trees(batch.questions.one_candidate_each(), device)
        counts = torch.tensor([len(own) for own in candidates], device=device)
        self.sees = self.layout.rows.same_tree
        self.candidate_mask = torch.arange(int(counts.max()), device=device) < counts[:, None]
        # Each tree's question, and its events' numbers there.
        self._question, candidate = self.candidate_mask.nonzero().T[..., None]
        places, sizes = torch.arange(self.layout.nodes.shape[1] - 1, device=device), self.layout.context_sizes[:, None]
        self._numbers, self._real = torch.where(places < sizes, places, sizes + candidate), places <= sizes

    def by_question(self, values: torch.Tensor) -> torch.Tensor:
        result = values.new_zeros(*self.candidate_mask.shape, *values.shape[1:])
        result[self.candidate_mask] = values
        return result

    def by_candidate(self, values: torch.Tensor) -> torch.Tensor:
        return self.by_question(self.layout.by_candidate(values)[:, 0])

    def node_ids(self, node_ids: torch.Tensor) -> torch.Tensor:
        return node_ids[self._question, self._numbers]

    def counted(self, edge_weights: torch.Tensor, node_frequencies: torch.Tensor) -> torch.Tensor:
        weights = edge_weights[self._question[..., None], self._numbers[:, :, None], self._numbers[:, None]]
        return shares(weights * self._real[:, :, None] * self._real[:, None])

    def predicted(self, adjacency: torch.Tensor) -> torch.Tensor:
        return self.layout.by_pair(adjacency, self._real.shape[1])

    def retrieved(self, counted: torch.Tensor) -> torch.Tensor:
        return _or_uniform(self.layout.by_slot_pair(counted), self.sees & self.layout.rows.is_event[:, None])

    def smoothed(self, adjacency: torch.Tensor, smoothing: float) -> torch.Tensor:
        return shares((adjacency + smoothing) * self._real[:, None])


def _or_uniform(edges: torch.Tensor, allowed: torch.Tensor) -> torch.Tensor:
    """Uniform for an event that the graph does not cover."""
    edges = edges * allowed
    return torch.where(edges.sum(-1, keepdim=True) > 0, edges, shares(allowed.to(edges.dtype)))


class InContextModel(EncoderModel):
    """A subclass says in `encode` what happens between the layers."""

    def encode(self, hidden: torch.Tensor, trees: Any, reader: Reader) -> tuple[torch.Tensor, dict[str, Any]]:
        """From the embeddings to the last layer's states, and any other outputs."""
        return reader.run(hidden, trees.layout, trees.sees), {}

    def read(self, batch: Batch, reader: Reader) -> dict[str, Any]:
        trees = _Joint(batch) if self.config.joint else _Shared(batch)
        layout = trees.layout
        hidden, outputs = self.encode(reader.embed(layout, types=layout.rows.is_leaf), trees, reader)
        reader.hidden_states = reader.hidden_states and tuple(map(trees.by_question, reader.hidden_states))
        reader.attentions = reader.attentions and tuple(map(trees.by_question, reader.attentions))
        return outputs | {
            "last_hidden_state": trees.by_question(layout.by_token(hidden)) if batch.output_tokens else None,
            "pooler_output": trees.by_candidate(layout.rows.means(hidden)),
            "candidate_mask": trees.candidate_mask,
        }


class _MergingModel(InContextModel):
    merger_class: ClassVar[type[nn.Module]] = AttentionMerger

    def merge(
        self, hidden: torch.Tensor, events: torch.Tensor, adjacency: torch.Tensor, trees: Any, reader: Reader
    ) -> torch.Tensor:
        """The Merger, and the layers after it."""
        rows = trees.layout.rows
        hidden = self.merger(hidden, events, adjacency, rows, trees.sees & rows.is_event[:, None])
        return reader.run(hidden, trees.layout, trees.sees, self.config.merger_layer)

    @torch.no_grad()
    def start_from(self, encoder: nn.Module) -> None:
        super().start_from(encoder)
        if self.config.merger_norm:  # It must give back the scale and offset that it takes from the backbone's states.
            probe = torch.linspace(0, self.backbone.config.vocab_size - 1, min(32, self.config.max_tokens)).long()
            states = encoder(probe[None], output_hidden_states=True).hidden_states[self.config.merger_layer]
            self.merger.norm.weight.fill_(states.std(-1).median())
            self.merger.norm.bias.fill_(states.mean(-1).median())


class SharedGraphBertModel(_MergingModel):
    """The published GraphBERT, with the context read once. A subclass may name other module classes."""

    config_class = SharedGraphBertConfig
    aggregator_class: ClassVar[type[nn.Module]] = AttentionAggregator
    inferer_class: ClassVar[type[nn.Module]] = AdjacencyInferer

    def add_modules(self, config: Any) -> None:
        self.aggregator, self.inferer = self.aggregator_class(config), self.inferer_class(config)
        self.merger = self.merger_class(config)

    def encode(self, hidden: torch.Tensor, trees: Any, reader: Reader) -> tuple[torch.Tensor, dict[str, Any]]:
        config, layout, batch = self.config, trees.layout, trees.batch
        hidden = reader.run(hidden, layout, trees.sees, 0, config.aggregator_layer)
        events = self.aggregator(hidden, layout.rows)
        adjacency = self.inferer(events, layout.rows, trees.sees)
        hidden = reader.run(hidden, layout, trees.sees, config.aggregator_layer, config.merger_layer)
        predicted = trees.predicted(adjacency)
        outputs = {"adjacency": trees.by_question(predicted)}
        if batch.edge_weights is not None:
            counted = trees.counted(batch.edge_weights, batch.node_frequencies)
            outputs["graph_loss"] = self._divergence(predicted, counted, trees)
        return self.merge(hidden, events, adjacency, trees, reader), outputs

    def _divergence(self, predicted: torch.Tensor, counted: torch.Tensor, trees: Any) -> torch.Tensor:
        return incoming_loss(predicted, counted)


class JointGraphBertModel(SharedGraphBertModel):
    """GraphBERT as published."""

    config_class = JointGraphBertConfig

    def _divergence(self, predicted: torch.Tensor, counted: torch.Tensor, trees: Any) -> torch.Tensor:
        rows = divergences(*(trees.smoothed(side, self.config.graph_smoothing) for side in (predicted, counted)))
        return mean_over_edges(trees.by_question(rows), trees.by_question(counted))


class GraphTransformerModel(_MergingModel):
    """The retrieval baseline: the Merger reads looked-up nodes and edges, and there is no Inferer."""

    config_class = GraphTransformerConfig

    def add_modules(self, config: Any) -> None:
        # Row 0 stays zero, for events that are not in the graph.
        self.node_embeddings = nn.Embedding(config.num_nodes + 1, config.node_size, padding_idx=0)
        self.node_projection = nn.Linear(config.node_size, config.hidden_size, bias=False)
        self.merger = self.merger_class(config)

    def encode(self, hidden: torch.Tensor, trees: Any, reader: Reader) -> tuple[torch.Tensor, dict[str, Any]]:
        batch, layout = trees.batch, trees.layout
        if batch.node_ids is None or batch.edge_weights is None:
            raise ValueError("the retrieval baseline reads the graph; use the processor that was saved with it")
        events = self.node_projection(self.node_embeddings(layout.by_slot(trees.node_ids(batch.node_ids) + 1)))
        adjacency = trees.retrieved(trees.counted(batch.edge_weights, batch.node_frequencies))
        hidden = reader.run(hidden, layout, trees.sees, 0, self.config.merger_layer)
        outputs = {"adjacency": trees.by_question(trees.predicted(adjacency))}
        return self.merge(hidden, events, adjacency, trees, reader), outputs


class EventCrossEncoderModel(InContextModel):
    """The bare backbone."""

    config_class = EventCrossEncoderConfig


class SharedGraphBertForMultipleChoice(EncoderForMultipleChoice):
    """`SharedGraphBertModel` with a head that scores each candidate."""

    config_class, model_class = SharedGraphBertConfig, SharedGraphBertModel


class JointGraphBertForMultipleChoice(EncoderForMultipleChoice):
    """`JointGraphBertModel` with a head that scores each candidate."""

    config_class, model_class = JointGraphBertConfig, JointGraphBertModel


class GraphTransformerForMultipleChoice(EncoderForMultipleChoice):
    """`GraphTransformerModel` with a head that scores each candidate."""

    config_class, model_class = GraphTransformerConfig, GraphTransformerModel


class EventCrossEncoderForMultipleChoice(EncoderForMultipleChoice):
    """`EventCrossEncoderModel` with a head that scores each candidate."""

    config_class, model_class = EventCrossEncoderConfig, EventCrossEncoderModel
