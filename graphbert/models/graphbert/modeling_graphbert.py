"""GraphBERT (Du et al., 2022): an encoder that predicts the event graph among its input events, and reads it."""

import os
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import nn
from torch.nn import functional
from transformers import AutoConfig, AutoModel, PreTrainedModel, initialization, logging
from transformers.utils import ModelOutput, can_return_tuple

from ...core.hub import PortableModel
from ..choice import candidate_logits, cross_entropy, mean_over_labelled
from .attention import ScaledLinear, additive_mask, run_layer
from .configuration_graphbert import GraphBertConfig
from .distinct import distinct_events
from .graph_modules import Aggregator, Inferer, Merger, counted_adjacency, retrieved_adjacency, tutor_loss
from .links import Comparer, Linker, link_loss
from .products import fast_linear_layers
from .windows import Windows, build_windows

# Within the Tutor's loss, beside the KL divergence. So at the default lambda it counts three times the choice's.
LINK_LOSS_WEIGHT = 10.0


@dataclass
class GraphBertModelOutput(ModelOutput):
    """
    Attributes:
        last_hidden_state: `[batch, length, hidden]`; under the joint encoding, `[batch, candidates, length, hidden]`.
        pooler_output: The mean of each candidate's tokens, `[batch, candidates, hidden]`.
        candidate_mask: Which candidates are real, `[batch, candidates]`.
        adjacency: With `output_adjacency`. `[batch, events, context events + 1]`: a row for each context event and
            then each candidate, over the context events that lead to it and, last, "no link". Under the joint
            encoding, `[batch, candidates, n, n]` outgoing edges among the context and that candidate.
        graph_loss: The Tutor's loss for each question, `[batch]`, where `edge_weights` were given.
        link_scores: Under the separate encoding, how well each candidate follows its context, `[batch, candidates]`.
        link_queries: The Linker's vector for each context, `[batch, hidden]`.
        link_keys: Its vector for each candidate, `[batch, candidates, hidden]`.
    """

    last_hidden_state: torch.Tensor | None = None
    pooler_output: torch.Tensor | None = None
    candidate_mask: torch.Tensor | None = None
    adjacency: torch.Tensor | None = None
    graph_loss: torch.Tensor | None = None
    link_scores: torch.Tensor | None = None
    link_queries: torch.Tensor | None = None
    link_keys: torch.Tensor | None = None


@dataclass
class GraphBertChoiceOutput(ModelOutput):
    """`logits` are `[batch, candidates]`. `loss` includes the weighted `graph_loss`."""

    loss: torch.Tensor | None = None
    logits: torch.Tensor | None = None
    graph_loss: torch.Tensor | None = None
    adjacency: torch.Tensor | None = None


class GraphBertPreTrainedModel(PortableModel):
    config_class = GraphBertConfig
    base_model_prefix = "graphbert"
    supports_gradient_checkpointing = True
    accepts_loss_kwargs = False
    _supports_sdpa = True

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, ScaledLinear):
            initialization.normal_(module.weight, std=module.gain * module.in_features**-0.5)
            if module.bias is not None:
                initialization.zeros_(module.bias)
        else:
            super()._init_weights(module)

    @classmethod
    def from_backbone(cls, backbone: str | os.PathLike[str], dropout: float | None = None, **options: Any) -> Self:
        """A new model on a pretrained encoder. `options` are `GraphBertConfig`'s; `dropout` replaces the encoder's."""
        backbone_config = AutoConfig.from_pretrained(backbone, trust_remote_code=False)
        if dropout is not None:
            backbone_config.hidden_dropout_prob = backbone_config.attention_probs_dropout_prob = dropout
        config = GraphBertConfig(backbone_config=backbone_config, **options)
        verbosity = logging.get_verbosity()
        logging.set_verbosity_error()  # Its report would list the pooler and the heads that we don't want.
        try:
            encoder, report = AutoModel.from_pretrained(
                backbone, add_pooling_layer=False, dtype=torch.float32, output_loading_info=True
            )
        finally:
            logging.set_verbosity(verbosity)
        if report["missing_keys"]:
            raise ValueError(f"{backbone}: the checkpoint lacks weights, such as {min(report['missing_keys'])}")
        backbone_config.dtype = torch.float32
        model = cls(config)
        model.base_model.backbone.load_state_dict(encoder.state_dict())
        if hasattr(model.base_model, "merger") and config.merger_norm:
            _start_near_identity(model.base_model.merger.norm, encoder, config)
        return model.eval()


@torch.no_grad()
def _start_near_identity(norm: nn.LayerNorm, encoder: PreTrainedModel, config: GraphBertConfig) -> None:
    """Make the Merger's norm give back the scale and offset that it takes away from the backbone's states."""
    probe = torch.linspace(0, encoder.config.vocab_size - 1, min(32, config.max_tokens)).long()[None]
    states = encoder(probe, output_hidden_states=True).hidden_states[config.merger_layer]
    norm.weight.fill_(states.std(-1).median())
    norm.bias.fill_(states.mean(-1).median())


class GraphBertModel(GraphBertPreTrainedModel):
    """The backbone's layers, with the graph modules between them."""

    _keys_to_ignore_on_load_unexpected = ["classifier"]

    def __init__(self, config: GraphBertConfig) -> None:
        super().__init__(config)
        self.backbone = AutoModel.from_config(config.backbone_config, add_pooling_layer=False)
        self.gradient_checkpointing = False
        if config.encoding == "separate":
            self.inferer, self.linker, self.comparer = Inferer(config), Linker(config), Comparer(config)
        elif config.graph_mode == "infer":
            self.aggregator, self.inferer = Aggregator(config), Inferer(config)
        elif config.graph_mode == "retrieve":
            # Row 0 stays zero, for events that are not in the graph.
            self.node_embeddings = nn.Embedding(config.num_nodes + 1, config.node_size, padding_idx=0)
            self.node_projection = nn.Linear(config.node_size, config.backbone_config.hidden_size, bias=False)
        if config.graph_mode != "none" and config.encoding != "separate":
            self.merger = Merger(config)
        self.post_init()

    def get_input_embeddings(self) -> nn.Module:
        return self.backbone.get_input_embeddings()

    def set_input_embeddings(self, value: nn.Module) -> None:
        self.backbone.set_input_embeddings(value)

    @can_return_tuple
    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor,
        token_type_ids: torch.Tensor,
        event_ids: torch.Tensor,
        node_ids: torch.Tensor | None = None,
        edge_weights: torch.Tensor | None = None,
        node_frequencies: torch.Tensor | None = None,
        output_adjacency: bool = False,
        output_tokens: bool = True,
        **kwargs: Any,
    ) -> GraphBertModelOutput:
        """
        Args:
            input_ids: `[batch, length]`: `[CLS] e1 [SEP] ... et [SEP] candidate 1 [SEP] candidate 2 [SEP] ...`.
            token_type_ids: 1 for a candidate's tokens.
            event_ids: Each token's event, counted from the first context event; -1 for `[CLS]`.
            node_ids: `[batch, events]`, for the retrieval baseline.
            edge_weights: `[batch, events, events]` from `EventGraph.adjacency`. With `node_frequencies`, the Tutor's
                target, or the retrieval baseline's input.
            output_tokens: False leaves `last_hidden_state` out.
        """
        joint = self.config.encoding == "joint"
        windows = build_windows(attention_mask, token_type_ids, event_ids, joint)
        counted = None
        adjacency: torch.Tensor | None
        if edge_weights is not None and node_frequencies is not None:
            counted = counted_adjacency(edge_weights, node_frequencies, windows, joint)
        if self.config.encoding == "separate":
            hidden, adjacency, outputs = self._read_separately(input_ids, event_ids, windows, output_tokens)
        else:
            hidden, adjacency = self._read_in_context(input_ids, token_type_ids, node_ids, counted, windows)
            means = windows.event_means(windows.spread(hidden))
            outputs = {"pooler_output": windows.by_candidate(means[windows.is_candidate])}

        if adjacency is not None and counted is not None and self.config.graph_mode == "infer":
            outputs["graph_loss"] = tutor_loss(adjacency, counted, windows, self.config)
        if adjacency is not None and output_adjacency:
            outputs["adjacency"] = _by_question(adjacency, windows, joint)
        if output_tokens and joint:
            outputs["last_hidden_state"] = windows.by_candidate(windows.spread(hidden) * windows.token_mask[..., None])
        elif output_tokens:
            flat = hidden.new_zeros(input_ids.numel(), hidden.shape[-1]).index_copy(0, windows.source, hidden)
            outputs["last_hidden_state"] = flat.unflatten(0, input_ids.shape)
        return GraphBertModelOutput(candidate_mask=windows.candidate_mask, **outputs)

    def _read_in_context(
        self,
        input_ids: torch.Tensor,
        token_type_ids: torch.Tensor,
        node_ids: torch.Tensor | None,
        counted: torch.Tensor | None,
        windows: Windows,
    ) -> tuple[torch.Tensor, torch.Tensor | None]:
        """The flat tokens' last states and the adjacency, with the graph modules between the backbone's layers."""
        config, adjacency = self.config, None
        hidden = self._embed(input_ids.flatten()[windows.source], token_type_ids.flatten()[windows.source], windows)
        if config.graph_mode == "retrieve":
            if counted is None or node_ids is None:
                raise ValueError("the retrieval baseline reads the graph; use the processor that was saved with it")
            events = self.node_projection(self.node_embeddings(windows.per_event(node_ids) + 1))
            adjacency = retrieved_adjacency(counted, windows, config.encoding == "joint")

        mask = additive_mask(windows.token_sees_token, hidden)
        for depth, layer in enumerate(self.backbone.encoder.layer):
            if depth == config.aggregator_layer and config.graph_mode == "infer":
                events = self.aggregator(windows.spread(hidden), windows)
                adjacency = self.inferer(events, windows)
            if depth == config.merger_layer and adjacency is not None:
                hidden = windows.flatten(self.merger(windows.spread(hidden), events, adjacency, windows))
            hidden = self._run(layer, hidden, windows, mask)
        return hidden, adjacency

    def _read_separately(
        self, input_ids: torch.Tensor, event_ids: torch.Tensor, windows: Windows, output_tokens: bool
    ) -> tuple[torch.Tensor, torch.Tensor, dict[str, torch.Tensor]]:
        """The flat tokens' last states if they are wanted, the adjacency, and the outputs for each candidate."""
        distinct = distinct_events(input_ids, event_ids, windows)
        alone = distinct.windows
        hidden = self._embed(distinct.input_ids, torch.zeros_like(distinct.input_ids), alone)
        mask = additive_mask(alone.token_sees_token, hidden)
        for layer in self.backbone.encoder.layer:
            hidden = self._run(layer, hidden, alone, mask)
        vectors = alone.event_means(alone.spread(hidden))[alone.is_candidate]

        of_event, of_slot = windows.per_event(distinct.of_event), distinct.of_token[windows.token_in_slot]
        events = functional.embedding(of_event, vectors)
        adjacency = self.inferer(events, windows)
        compared = self.comparer(events, adjacency, hidden, of_slot, distinct.input_ids[of_slot], windows)
        queries, keys = self.linker(vectors, distinct.of_event, windows.context_events)
        candidates = windows.by_candidate(of_event[windows.is_candidate])
        keys = functional.embedding(candidates, keys)
        outputs = {
            "pooler_output": functional.embedding(candidates, vectors) * windows.candidate_mask[..., None],
            "link_scores": (keys * queries[:, None]).sum(-1) + windows.by_candidate(compared),
            "link_queries": queries,
            "link_keys": keys,
        }
        return hidden[distinct.of_token] if output_tokens else hidden[:0], adjacency, outputs

    def _embed(self, tokens: torch.Tensor, types: torch.Tensor, windows: Windows) -> torch.Tensor:
        return self.backbone.embeddings(
            input_ids=tokens[None],
            token_type_ids=types.clamp(max=self.config.backbone_config.type_vocab_size - 1)[None],
            position_ids=windows.positions[None] + self.config.first_position,
        )[0]

    def _run(self, layer: nn.Module, hidden: torch.Tensor, windows: Windows, mask: torch.Tensor) -> torch.Tensor:
        if self.gradient_checkpointing and self.training:
            return self._gradient_checkpointing_func(run_layer, layer, hidden, windows, mask)
        with fast_linear_layers(hidden):
            return run_layer(layer, hidden, windows, mask)


def _by_question(adjacency: torch.Tensor, windows: Windows, joint: bool) -> torch.Tensor:
    if joint:
        return windows.by_candidate(adjacency * windows.event_mask[..., None])
    events = windows.context_events + windows.candidate_mask.sum(1)
    rows = torch.cat([adjacency[..., : int(windows.context_events.max())], adjacency[..., -1:]], -1)
    result = rows.new_zeros(len(events), int(events.max()), rows.shape[-1])
    result[torch.arange(result.shape[1], device=events.device) < events[:, None]] = rows[windows.counted]
    return result


class GraphBertForMultipleChoice(GraphBertPreTrainedModel):
    """Scores each candidate as the next event."""

    def __init__(self, config: GraphBertConfig) -> None:
        super().__init__(config)
        self.graphbert = GraphBertModel(config)
        # No bias: it would move every candidate alike.
        self.classifier = nn.Linear(config.backbone_config.hidden_size, 1, bias=False)
        self.post_init()

    @can_return_tuple
    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor,
        token_type_ids: torch.Tensor,
        event_ids: torch.Tensor,
        node_ids: torch.Tensor | None = None,
        edge_weights: torch.Tensor | None = None,
        node_frequencies: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        output_adjacency: bool = False,
        chain_ids: torch.Tensor | None = None,
        **kwargs: Any,
    ) -> GraphBertChoiceOutput:
        """Takes `GraphBertModel`'s inputs and `labels`, `[batch]`, where -100 leaves a question out of the loss.

        Under the separate encoding, `chain_ids`, `[batch]`, let the Tutor set each question against the others.
        """
        graph = (node_ids, edge_weights, node_frequencies)
        encoded = self.graphbert(
            input_ids, attention_mask, token_type_ids, event_ids, *graph, output_adjacency, False, return_dict=True
        )
        with torch.autocast(input_ids.device.type, enabled=False):  # bf16 scores would tie
            scores = self.classifier(encoded.pooler_output.to(self.dtype))[..., 0]
        if encoded.link_scores is not None:
            scores = scores + encoded.link_scores
        logits = candidate_logits(scores, encoded.candidate_mask)
        loss = graph_loss = None
        if labels is not None:
            loss = cross_entropy(logits, labels)
            if encoded.graph_loss is not None:
                graph_loss = mean_over_labelled(encoded.graph_loss, labels)
            if chain_ids is not None and encoded.link_keys is not None:
                links = link_loss(encoded.link_queries, encoded.link_keys, labels, chain_ids, self.training)
                graph_loss = LINK_LOSS_WEIGHT * links + (0 if graph_loss is None else graph_loss)
            if graph_loss is not None:
                loss = loss + self.config.graph_loss_weight * graph_loss
        return GraphBertChoiceOutput(loss=loss, logits=logits, graph_loss=graph_loss, adjacency=encoded.adjacency)
