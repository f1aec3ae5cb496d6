"""Calling an encoder's own embeddings and layers, with our positions and our choice of which token sees which.

An encoder's `forward` cannot stop between two layers, where the graph modules go. To add a kind of encoder, subclass
`BertLayers` and list it in `LAYERS`.
"""

from collections.abc import Callable
from typing import Any, ClassVar

import torch
from torch import nn

from .attention import additive_mask

LayerCall = Callable[[nn.Module, torch.Tensor], torch.Tensor]


class BertLayers:
    """Tensors are `[R, L, ...]`."""

    model_options: ClassVar[dict[str, Any]] = {"add_pooling_layer": False}
    layers_name = "encoder.layer"
    attention_name = "attention.self"  # within a layer: the module whose second output is the attention's weights

    def __init__(self, backbone: Any, output_attentions: bool = False) -> None:
        self.backbone, self.config, self.output_attentions = backbone, backbone.config, output_attentions
        self.layers: nn.ModuleList = backbone.get_submodule(self.layers_name)

    @staticmethod
    def first_position(config: Any) -> int:
        return 0

    @staticmethod
    def check(config: Any) -> None:
        if getattr(config, "is_decoder", False) or getattr(config, "position_embedding_type", "absolute") != "absolute":
            raise ValueError(f"a {config.model_type} backbone must be an encoder with absolute positions")

    def embed(self, input_ids: torch.Tensor, positions: torch.Tensor, types: torch.Tensor) -> torch.Tensor:
        return self.backbone.embeddings(
            input_ids=input_ids,
            token_type_ids=types.clamp(max=self.config.type_vocab_size - 1),
            position_ids=positions + self.first_position(self.config),
        )

    def caller(self, hidden: torch.Tensor, visible: torch.Tensor, positions: torch.Tensor) -> LayerCall:
        """How to call a layer where `visible`, `[R, L, L]`, says which token attends to which."""
        mask = additive_mask(visible, hidden)
        return lambda layer, states: layer(states, mask)

    def finish(self, hidden: torch.Tensor) -> torch.Tensor:
        """What follows the last layer."""
        return hidden


class RobertaLayers(BertLayers):
    @staticmethod
    def first_position(config: Any) -> int:
        return config.pad_token_id + 1


class DistilBertLayers(BertLayers):
    model_options: ClassVar[dict[str, Any]] = {}
    layers_name, attention_name = "transformer.layer", "attention"

    def embed(self, input_ids: torch.Tensor, positions: torch.Tensor, types: torch.Tensor) -> torch.Tensor:
        return self.backbone.embeddings(input_ids=input_ids, position_ids=positions)


class DebertaLayers(BertLayers):
    model_options: ClassVar[dict[str, Any]] = {}

    @staticmethod
    def check(config: Any) -> None:
        if getattr(config, "conv_kernel_size", 0):
            raise ValueError("this DeBERTa's convolution would mix candidates; choose one without, such as DeBERTa-v3")

    def caller(self, hidden: torch.Tensor, visible: torch.Tensor, positions: torch.Tensor) -> LayerCall:
        encoder = self.backbone.encoder
        options = {"rel_embeddings": encoder.get_rel_embedding(), "output_attentions": self.output_attentions}
        if (buckets := encoder.get_rel_pos(hidden.new_empty(1, int(positions.max()) + 1, 0))) is not None:
            relative = buckets[0, positions[:, :, None], positions[:, None]]
            # DeBERTa expects the same distances in every row, but takes one matrix for each row and head as well.
            options["relative_pos"] = relative.repeat_interleave(self.config.num_attention_heads, 0)[None]
        return lambda layer, states: layer(states, visible[:, None], **options)[0]


class ModernBertLayers(BertLayers):
    model_options: ClassVar[dict[str, Any]] = {}
    layers_name, attention_name = "layers", "attn"

    def embed(self, input_ids: torch.Tensor, positions: torch.Tensor, types: torch.Tensor) -> torch.Tensor:
        return self.backbone.embeddings(input_ids=input_ids)

    def caller(self, hidden: torch.Tensor, visible: torch.Tensor, positions: torch.Tensor) -> LayerCall:
        near = (positions[:, :, None] - positions[:, None]).abs() <= self.config.sliding_window
        options = {
            kind: {
                "attention_mask": additive_mask(visible & near if kind == "sliding_attention" else visible, hidden),
                "position_embeddings": self.backbone.rotary_emb(hidden, positions, kind),
            }
            for kind in set(self.config.layer_types)
        }
        return lambda layer, states: layer(states, **options[layer.attention_type])

    def finish(self, hidden: torch.Tensor) -> torch.Tensor:
        return self.backbone.final_norm(hidden)


LAYERS: dict[str, type[BertLayers]] = {
    "bert": BertLayers,
    "roberta": RobertaLayers,
    "xlm-roberta": RobertaLayers,
    "distilbert": DistilBertLayers,
    "deberta-v2": DebertaLayers,
    "modernbert": ModernBertLayers,
}
