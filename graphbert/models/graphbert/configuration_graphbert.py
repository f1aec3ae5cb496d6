"""The configs of GraphBERT, and of the other architectures that rank events with a pretrained encoder."""

from dataclasses import fields
from typing import Any, ClassVar

from transformers import AutoConfig, PreTrainedConfig

from ..configuration import NextEventConfig
from .backbones import LAYERS

ORDER_OFFSETS = (-1.0, -1.0, 1.0, 3.0)


class EncoderConfig(NextEventConfig):
    """What all these architectures share.

    Args:
        backbone_config: A BERT (MiniLM is one), RoBERTa, XLM-R, DistilBERT, DeBERTa-v2 or ModernBERT config.
    """

    sub_configs = {"backbone_config": AutoConfig}
    keys_to_ignore_at_inference = ["graph_loss", "adjacency", "last_hidden_state", "hidden_states", "attentions"]
    keys_to_ignore_at_inference += ["fit_scores", "order_scores"]
    title: ClassVar[str]
    method: ClassVar[str]
    # The graph modules' form, in an architecture that offers no choice.
    joint = False
    inferer_residual = True
    merger_norm = False

    backbone_config: Any = None
    initializer_range: float = 0.02

    def __post_init__(self, **kwargs: Any) -> None:
        backbone = self.backbone_config or {}
        kind = backbone.model_type if isinstance(backbone, PreTrainedConfig) else backbone.get("model_type", "bert")
        if kind not in LAYERS:
            raise ValueError(f"{self.title} cannot use a {kind} backbone; choose one of {', '.join(LAYERS)}")
        if not isinstance(backbone, PreTrainedConfig):
            self.backbone_config = backbone = AutoConfig.for_model(**{**backbone, "model_type": kind})
        LAYERS[kind].check(backbone)
        self._complete(backbone.num_hidden_layers)
        special = {name: getattr(backbone, name, None) for name in ("bos_token_id", "eos_token_id", "pad_token_id")}
        super().__post_init__(**special | kwargs)

    def _complete(self, depth: int) -> None:
        """Fills in and checks an architecture's settings, given the backbone's number of layers."""

    @property
    def hidden_size(self) -> int:
        """The backbone's."""
        return self.backbone_config.hidden_size

    @property
    def max_tokens(self) -> int:
        """The most tokens in a context and one candidate together."""
        backbone = self.backbone_config
        return backbone.max_position_embeddings - LAYERS[backbone.model_type].first_position(backbone)

    @property
    def display_name(self) -> str:
        return self.title

    def description(self) -> tuple[str, list[str]]:
        limit = f"It reads {self.max_tokens} tokens. A longer context loses its oldest events."
        return f"{self.method} Events may be fields or plain sentences.", [limit]


class GraphBertConfig(EncoderConfig):
    """GraphBERT in stages: event layers, the graph modules, then chain layers.

    Up to 0.2.0 this one class stood for every architecture, told apart by `encoding` and `graph_mode`. Given either,
    as by a checkpoint of that time, it returns the config of the architecture that they name.

    Args:
        event_layers: How many of the backbone's layers read each event alone. The rest read the chain. More is faster,
            and fewer learns more of the events' order. Default: half.
        order_offsets: Added to the order score before its soft minimum with the fit, after a context of 1, 2, ...
            events; the last holds from there on. Lower gives the order more say. A repeat gets none. They can be
            changed after training.
        graph_loss_weight: Lambda, on the Tutor's loss.
        kl_weight: Within the Tutor's loss, on the KL divergence from the graph's edges.
        link_weight: Within the Tutor's loss, on finding each context's next event among those of the whole batch.
    """

    model_type = "graphbert"
    title = "GraphBERT"
    method = (
        "It is a pretrained encoder with an Aggregator, an Inferer and a Merger between its layers, after Du et al. "
        "(2022). The lower layers read each event alone, and the upper ones the chain."
    )

    event_layers: int | None = None
    order_offsets: list[float] | None = None
    graph_loss_weight: float = 0.3
    kl_weight: float = 1.0
    link_weight: float = 10.0

    def __new__(cls, **settings: Any) -> Any:
        if cls is GraphBertConfig and settings.keys() & {"encoding", "graph_mode"}:
            return _named_architecture(**settings)
        return super().__new__(cls)

    def _complete(self, depth: int) -> None:
        self.order_offsets = list(self.order_offsets or ORDER_OFFSETS)
        if self.event_layers is None:
            self.event_layers = depth // 2
        if not 0 <= self.event_layers < depth:
            raise ValueError(f"event_layers is {self.event_layers}; use 0 to {depth - 1}, to leave a chain layer")


class EventBiEncoderConfig(EncoderConfig):
    """A bi-encoder: all layers read each event alone, and small modules on top compare the results.

    Args:
        graph_loss_weight: As in `GraphBertConfig`, like `kl_weight` and `link_weight`.
    """

    model_type = "event-bi-encoder"
    title = "Event bi-encoder"
    method = "A pretrained encoder reads each event alone, and a candidate is scored against the pooled context."

    graph_loss_weight: float = 0.3
    kl_weight: float = 1.0
    link_weight: float = 10.0


class _MergingConfig(EncoderConfig):
    merger_layer: int | None = None

    def _complete(self, depth: int) -> None:
        if self.merger_layer is None:
            self.merger_layer = min(round(depth * 10 / 12), depth - 1)
        if not 0 <= self.merger_layer < depth:
            raise ValueError(f"merger_layer is {self.merger_layer}; use 0 to {depth - 1}")


class SharedGraphBertConfig(_MergingConfig):
    """The published GraphBERT, but with the context read once for all candidates, which it does not see.

    Args:
        aggregator_layer: The layer whose output the Aggregator reads; 0 is the embeddings. Default: 7/12 of the depth.
        merger_layer: The layer that the Merger follows. Default: 10/12 of the depth.
        inferer_residual: Whether an event's own vector is added to its neighbours'.
        merger_norm: Whether the Merger ends in a LayerNorm. Without one, a new model starts as its backbone.
        graph_loss_weight: Lambda, on the Tutor's KL divergence.
    """

    model_type = "graphbert-shared"
    title = "Shared GraphBERT"
    method = "It is GraphBERT (Du et al., 2022), with the context read once for all candidates."

    aggregator_layer: int | None = None
    inferer_residual: bool = True
    merger_norm: bool = False
    graph_loss_weight: float = 0.3

    def _complete(self, depth: int) -> None:
        super()._complete(depth)
        merger_layer = self.merger_layer or 0
        if self.aggregator_layer is None:
            self.aggregator_layer = min(round(depth * 7 / 12), merger_layer)
        if not 0 <= self.aggregator_layer <= merger_layer:
            raise ValueError(f"aggregator_layer is {self.aggregator_layer}; use 0 to the merger_layer, {merger_layer}")


class JointGraphBertConfig(SharedGraphBertConfig):
    """GraphBERT as published, which reads the context again with each candidate.

    It takes the settings of `SharedGraphBertConfig`, with the paper's defaults.

    Args:
        graph_smoothing: What the loss adds to both adjacencies, since its KL is infinite at a missing edge.
    """

    model_type = "graphbert-joint"
    title = "Joint GraphBERT"
    method = "It is GraphBERT as Du et al. (2022) published it, which reads the context again with each candidate."
    joint = True

    inferer_residual: bool = False
    merger_norm: bool = True
    graph_smoothing: float = 0.1


class GraphTransformerConfig(_MergingConfig):
    """The paper's retrieval baseline, which looks the adjacency and the nodes' vectors up in a graph.

    Args:
        joint: Whether the context is read again with each candidate.
        merger_layer: The layer that the Merger follows. Default: 10/12 of the depth.
        merger_norm: Whether the Merger ends in a LayerNorm.
        num_nodes: The size of the graph.
        node_size: The size of a node's vector.
    """

    model_type = "graph-transformer"
    title = "GraphTransformer"
    method = "It is the retrieval baseline of Du et al. (2022), and reads the event graph that is saved with it."

    joint: bool = False
    merger_norm: bool = False
    num_nodes: int = 0
    node_size: int = 128


class EventCrossEncoderConfig(EncoderConfig):
    """The bare backbone, with no graph modules.

    Args:
        joint: Whether the context is read again with each candidate.
    """

    model_type = "event-cross-encoder"
    title = "Event cross-encoder"
    method = "A pretrained encoder reads each candidate after its context."

    joint: bool = False


_ARCHITECTURES: dict[tuple[str, str], type[EncoderConfig]] = {
    ("separate", "infer"): EventBiEncoderConfig,
    ("shared", "infer"): SharedGraphBertConfig,
    ("joint", "infer"): JointGraphBertConfig,
    ("shared", "retrieve"): GraphTransformerConfig,
    ("joint", "retrieve"): GraphTransformerConfig,
    ("shared", "none"): EventCrossEncoderConfig,
    ("joint", "none"): EventCrossEncoderConfig,
}


def _named_architecture(encoding: str = "shared", graph_mode: str = "infer", **settings: Any) -> EncoderConfig:
    if (kind := _ARCHITECTURES.get((encoding, graph_mode))) is None:
        raise ValueError(
            f"no architecture has the encoding {encoding!r} and the graph mode {graph_mode!r}; use shared or joint "
            "with infer, retrieve or none, or separate with infer"
        )
    own, every = ({one.name for k in kinds for one in fields(k)} for kinds in ([kind], _ARCHITECTURES.values()))
    settings = dict.fromkeys(["joint", "merger_norm"], encoding == "joint") | settings
    return kind(**{name: settings[name] for name in settings if name not in every - own | {"model_type"}})
