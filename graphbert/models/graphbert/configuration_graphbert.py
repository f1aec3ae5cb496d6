"""GraphBERT's configuration."""

from typing import Any

from transformers import AutoConfig, PreTrainedConfig

from ..configuration import NextEventConfig

BACKBONE_TYPES = ("bert", "roberta", "xlm-roberta")
ENCODINGS = ("shared", "joint", "separate")
GRAPH_MODES = ("infer", "retrieve", "none")


class GraphBertConfig(NextEventConfig):
    """
    Args:
        backbone_config: A BERT, RoBERTa or XLM-R config. MiniLM is a BERT.
        encoding: "shared" reads the context once for all candidates. "joint" reads it with each, as the paper does.
            "separate" reads each event alone, and once for the whole batch; the graph modules then relate them.
        graph_mode: "infer" predicts the adjacency. "retrieve" looks it up, with a vector for each node (the
            GraphTransformer baseline). "none" is the bare backbone.
        aggregator_layer: The layer whose output the Aggregator reads; 0 is the embeddings. Default: 7/12 of the depth.
        merger_layer: The layer that the Merger follows. Default: 10/12 of the depth. Under "separate" neither layer
            applies: all graph modules follow the last one.
        inferer_residual: Whether an event's own vector is added to its neighbours'. Default: not with "joint".
        merger_norm: Whether the Merger ends in a LayerNorm. Without one, a new model starts as its backbone.
            Default: with "joint" only.
        graph_loss_weight: Lambda, on the Tutor's loss.
        graph_smoothing: What the "joint" loss adds to both adjacencies, since its KL is infinite at a missing edge.
        num_nodes: The size of the graph, for "retrieve".
        node_size: The size of a node's vector, for "retrieve".
    """

    model_type = "graphbert"
    sub_configs = {"backbone_config": AutoConfig}
    keys_to_ignore_at_inference = ["graph_loss", "adjacency", "last_hidden_state"]

    backbone_config: Any = None
    encoding: str = "shared"
    graph_mode: str = "infer"
    aggregator_layer: int | None = None
    merger_layer: int | None = None
    inferer_residual: bool | None = None
    merger_norm: bool | None = None
    graph_loss_weight: float = 0.3
    graph_smoothing: float = 0.1
    num_nodes: int = 0
    node_size: int = 128
    initializer_range: float = 0.02

    def __post_init__(self, **kwargs: Any) -> None:
        backbone = self.backbone_config or {}
        backbone_type = (
            backbone.model_type if isinstance(backbone, PreTrainedConfig) else backbone.get("model_type", "bert")
        )
        if backbone_type not in BACKBONE_TYPES:
            raise ValueError(
                f"GraphBERT cannot use a {backbone_type} backbone; choose a BERT, MiniLM, RoBERTa or XLM-R"
            )
        if not isinstance(backbone, PreTrainedConfig):
            self.backbone_config = backbone = AutoConfig.for_model(**{**backbone, "model_type": backbone_type})
        if backbone.is_decoder or getattr(backbone, "position_embedding_type", "absolute") != "absolute":
            raise ValueError("GraphBERT needs a backbone that is an encoder with absolute positions")
        self.require_choice("encoding", ENCODINGS)
        self.require_choice("graph_mode", GRAPH_MODES)
        if self.encoding == "separate" and self.graph_mode != "infer":
            raise ValueError(f"graph_mode {self.graph_mode} needs the shared or the joint encoding")

        depth = backbone.num_hidden_layers
        if self.merger_layer is None:
            self.merger_layer = min(round(depth * 10 / 12), depth - 1)
        if self.aggregator_layer is None:
            self.aggregator_layer = min(round(depth * 7 / 12), self.merger_layer)
        if not 0 <= self.aggregator_layer <= self.merger_layer < depth:
            raise ValueError(
                f"found aggregator_layer {self.aggregator_layer} and merger_layer {self.merger_layer}; "
                f"they must satisfy 0 <= aggregator_layer <= merger_layer < {depth}"
            )
        if self.inferer_residual is None:
            self.inferer_residual = self.encoding != "joint"
        if self.merger_norm is None:
            self.merger_norm = self.encoding == "joint"
        special_tokens = {name: getattr(backbone, name) for name in ("bos_token_id", "eos_token_id", "pad_token_id")}
        super().__post_init__(**special_tokens | kwargs)

    @property
    def first_position(self) -> int:
        """RoBERTa and XLM-R count positions from after their padding index."""
        return 0 if self.backbone_config.model_type == "bert" else self.backbone_config.pad_token_id + 1

    @property
    def max_tokens(self) -> int:
        """The most tokens in a context and one candidate together."""
        return self.backbone_config.max_position_embeddings - self.first_position

    @property
    def display_name(self) -> str:
        return "GraphBERT"

    def description(self) -> tuple[str, list[str]]:
        return (
            f"It is a pretrained encoder with `{self.encoding}` encoding and the graph mode `{self.graph_mode}`, "
            "after Du et al. (2022). Events may be fields or plain sentences.",
            [f"It reads {self.max_tokens} tokens. A longer context loses its oldest events."],
        )
