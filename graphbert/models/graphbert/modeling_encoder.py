"""What GraphBERT and the other architectures on a pretrained encoder share: the inputs, the outputs and the head."""

import os
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import torch
from torch import nn
from transformers import AutoConfig, AutoModel, initialization, logging
from transformers.utils import ModelOutput, can_return_tuple

from ...core.hub import PortableModel
from ..choice import candidate_logits, cross_entropy, mean_over_labelled
from .attention import ScaledLinear, precise
from .backbones import LAYERS
from .forest import Questions
from .reader import Reader
from .tutor import link_loss


@dataclass
class EncoderModelOutput(ModelOutput):
    """The joint architectures read each candidate with its own copy of the context, so their token states and
    attentions have a dimension of candidates after that of the batch.

    Attributes:
        last_hidden_state: `[batch, length, hidden]`. GraphBERT does not read `[SEP]`, and gives zeros there.
        pooler_output: A vector for each candidate, `[batch, candidates, hidden]`.
        candidate_mask: Which candidates are real, `[batch, candidates]`.
        adjacency: With `output_adjacency`. `[batch, events, context events + 1]`: a row for each context event and
            then each candidate, over the context events that lead to it and, last, "no link". In a joint
            architecture, `[batch, candidates, n, n]` outgoing edges among the context and that candidate.
        graph_loss: Each question's KL divergence from the graph, `[batch]`, where `edge_weights` were given.
        link_scores: What the links add to each candidate's score, `[batch, candidates]`.
        link_queries: Vectors for each context, `[batch, queries, hidden]`.
        link_keys: A vector for each candidate, `[batch, candidates, hidden]`. Its product with a query is a link.
        read_mask: Which of them GraphBERT's chain layers read: all, but for some in training.
        context_sizes: From GraphBERT, each question's number of context events, `[batch]`.
        repeats: From GraphBERT, near 1 for a candidate that repeats a context event and else 0.
        hidden_states: With `output_hidden_states`, the embeddings and each layer's output.
        attentions: With `output_attentions`, each layer's `[batch, heads, length, length]`.
    """

    last_hidden_state: torch.Tensor | None = None
    pooler_output: torch.Tensor | None = None
    candidate_mask: torch.Tensor | None = None
    adjacency: torch.Tensor | None = None
    graph_loss: torch.Tensor | None = None
    link_scores: torch.Tensor | None = None
    link_queries: torch.Tensor | None = None
    link_keys: torch.Tensor | None = None
    read_mask: torch.Tensor | None = None
    context_sizes: torch.Tensor | None = None
    repeats: torch.Tensor | None = None
    hidden_states: tuple[torch.Tensor, ...] | None = None
    attentions: tuple[torch.Tensor, ...] | None = None


@dataclass
class EncoderChoiceOutput(ModelOutput):
    """`logits` are `[batch, candidates]`. `loss` includes lambda times the Tutor's `graph_loss`.

    GraphBERT also gives the two parts of its logits, `fit_scores` and `order_scores`.
    """

    loss: torch.Tensor | None = None
    logits: torch.Tensor | None = None
    graph_loss: torch.Tensor | None = None
    adjacency: torch.Tensor | None = None
    fit_scores: torch.Tensor | None = None
    order_scores: torch.Tensor | None = None
    hidden_states: tuple[torch.Tensor, ...] | None = None
    attentions: tuple[torch.Tensor, ...] | None = None


class Batch(NamedTuple):
    """What an architecture's `read` is given. See `EncoderModel.forward`."""

    questions: Questions
    real: torch.Tensor
    node_ids: torch.Tensor | None
    edge_weights: torch.Tensor | None
    node_frequencies: torch.Tensor | None
    output_tokens: bool
    answers: torch.Tensor | None
    unrelated: torch.Tensor | None


class EncoderPreTrainedModel(PortableModel):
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
    def from_backbone(
        cls, backbone: str | os.PathLike[str], dropout: float | None = None, revision: str = "main", **options: Any
    ) -> Self:
        """A new model on a pretrained encoder.

        Args:
            dropout: Replaces all of the encoder's dropout rates.
            revision: Of a backbone on the Hub.
            options: Settings of this model's config.
        """
        backbone_config = AutoConfig.from_pretrained(backbone, revision=revision, trust_remote_code=False)
        if dropout is not None:
            rates = backbone_config.to_dict().items()
            backbone_config.update({name: dropout for name, rate in rates if "dropout" in name and rate is not None})
        backbone_config.dtype = torch.float32
        config = cls.config_class(backbone_config=backbone_config, **options)
        loading = {"revision": revision, "dtype": torch.float32, **LAYERS[backbone_config.model_type].model_options}
        verbosity = logging.get_verbosity()
        logging.set_verbosity_error()  # Its report would list the pooler and the heads that we don't want.
        try:
            encoder, report = AutoModel.from_pretrained(backbone, output_loading_info=True, **loading)
        finally:
            logging.set_verbosity(verbosity)
        if report["missing_keys"]:
            raise ValueError(f"{backbone}: the checkpoint lacks weights, such as {min(report['missing_keys'])}")
        model = cls(config).eval()
        model.base_model.start_from(encoder)
        return model


class EncoderModel(EncoderPreTrainedModel):
    """A backbone, and an architecture's modules around its layers."""

    _keys_to_ignore_on_load_unexpected = ["classifier"]
    reads_separators: ClassVar[bool] = True

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        backbone = config.backbone_config
        self.backbone = AutoModel.from_config(backbone, **LAYERS[backbone.model_type].model_options)
        self.add_modules(config)
        self.post_init()

    def add_modules(self, config: Any) -> None:
        """Makes the architecture's modules."""

    def read(self, batch: Batch, reader: Reader) -> dict[str, Any]:
        """The architecture's computation, which gives fields of `EncoderModelOutput`."""
        raise NotImplementedError

    def start_from(self, encoder: nn.Module) -> None:
        """Takes a pretrained encoder's weights."""
        self.backbone.load_state_dict(encoder.state_dict())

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
        answers: torch.Tensor | None = None,
        unrelated_mask: torch.Tensor | None = None,
        output_hidden_states: bool | None = None,
        output_attentions: bool | None = None,
        **kwargs: Any,
    ) -> EncoderModelOutput:
        """
        Args:
            input_ids: `[batch, length]`: `[CLS] e1 [SEP] ... et [SEP] candidate 1 [SEP] candidate 2 [SEP] ...`.
            token_type_ids: 1 for a candidate's tokens.
            event_ids: Each token's event, counted from the first context event; -1 for `[CLS]`.
            node_ids: `[batch, events]`, for the retrieval baseline.
            edge_weights: `[batch, events, events]` from `EventGraph.adjacency`. With `node_frequencies`, the Tutor's
                target, or the retrieval baseline's input.
            output_tokens: False leaves `last_hidden_state` out.
            answers: `[batch]`. With `unrelated_mask`, GraphBERT's chain layers skip the negatives that are easy.
        """
        questions = Questions.read(input_ids, attention_mask, token_type_ids, event_ids, int(not self.reads_separators))
        reader = Reader(
            self.backbone,
            self.config.output_hidden_states if output_hidden_states is None else output_hidden_states,
            self.config.output_attentions if output_attentions is None else output_attentions,
        )
        graph = node_ids, edge_weights, node_frequencies
        batch = Batch(questions, attention_mask, *graph, output_tokens, answers, unrelated_mask)
        outputs = self.read(batch, reader) | ({} if output_adjacency else {"adjacency": None})
        return EncoderModelOutput(**outputs, hidden_states=reader.hidden_states, attentions=reader.attentions)


class EncoderForMultipleChoice(EncoderPreTrainedModel):
    """Scores each candidate as the next event."""

    model_class: ClassVar[type[EncoderModel]]
    head_size: ClassVar[int] = 1

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        self.graphbert = self.model_class(config)
        self.classifier = nn.Linear(config.hidden_size, self.head_size, bias=False)
        self.post_init()

    def score(self, encoded: Any, head: torch.Tensor, labels: Any, unrelated: Any) -> dict[str, Any]:
        """The `logits` from the head's `[batch, candidates, head_size]`, and any `loss` other than cross-entropy."""
        scores = head[..., 0] if encoded.link_scores is None else head[..., 0] + encoded.link_scores
        return {"logits": candidate_logits(scores, encoded.candidate_mask)}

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
        unrelated_mask: torch.Tensor | None = None,
        output_hidden_states: bool | None = None,
        output_attentions: bool | None = None,
        **kwargs: Any,
    ) -> EncoderChoiceOutput:
        """Takes the inputs of `EncoderModel`, and these.

        Args:
            labels: `[batch]`, where -100 leaves a question out of the loss.
            chain_ids: `[batch]`, the chain that each question was cut from, which turns on the link loss.
            unrelated_mask: `[batch, candidates]`, the negatives that were drawn from other chains. GraphBERT then
                learns its fit from those, and its order from the rest. `TrainingQuestions` gives both.
        """
        encoded = self.graphbert(
            *(input_ids, attention_mask, token_type_ids, event_ids, node_ids, edge_weights, node_frequencies),
            output_adjacency=output_adjacency,
            output_tokens=False,
            answers=labels,
            unrelated_mask=None if labels is None else unrelated_mask,
            output_hidden_states=output_hidden_states,
            output_attentions=output_attentions,
            return_dict=True,
        )
        with torch.autocast(input_ids.device.type, enabled=False):  # bf16 scores would tie
            head = precise(self.classifier(encoded.pooler_output.to(self.dtype)))
        outputs = self.score(encoded, head, labels, unrelated_mask)
        if labels is not None:
            loss = outputs["loss"] if "loss" in outputs else cross_entropy(outputs["logits"], labels)
            graph_loss = outputs["graph_loss"] = self._tutor_loss(encoded, labels, chain_ids)
            outputs["loss"] = loss if graph_loss is None else loss + self.config.graph_loss_weight * graph_loss
        shown = {name: getattr(encoded, name) for name in ("adjacency", "hidden_states", "attentions")}
        return EncoderChoiceOutput(**outputs, **shown)

    def _tutor_loss(self, encoded: Any, labels: torch.Tensor, chain_ids: torch.Tensor | None) -> torch.Tensor | None:
        divergence = None if encoded.graph_loss is None else mean_over_labelled(encoded.graph_loss, labels)
        if encoded.link_keys is None:
            return divergence
        terms = [] if divergence is None else [self.config.kl_weight * divergence]
        if chain_ids is not None:
            links = link_loss(encoded.link_queries, encoded.link_keys, labels, chain_ids, self.training)
            terms.append(self.config.link_weight * links)
        return torch.stack(terms).sum() if terms else None
