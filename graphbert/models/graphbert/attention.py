"""Attention inside windows, for the backbone's layers and the graph modules alike."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from ..choice import lowest
from .configuration_graphbert import GraphBertConfig
from .windows import Windows

# Not cuDNN's, which builds a new plan for every shape, and windows change shape with each batch.
KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def additive_mask(visible: torch.Tensor, like: torch.Tensor) -> torch.Tensor:
    """`[R, queries, keys]` to `[R, 1, queries, keys]`."""
    # Far enough from the lowest value that neither a cast to bf16 nor an added score overflows.
    return like.new_zeros(visible.shape).masked_fill_(~visible, max(lowest(like) / 2, -1e30))[:, None]


def attend(
    projections: list[torch.Tensor], mask: torch.Tensor, heads: int, dropout: float = 0.0, eager: bool = False
) -> torch.Tensor:
    """Multi-head attention from the query, key and value projections, each `[R, length, d]`."""
    query, key, value = (states.unflatten(-1, (heads, -1)).transpose(1, 2) for states in projections)
    mask = mask.to(query.dtype)
    # On a CPU in bf16, the fused kernel trains several times slower than plain products on windows this short.
    if eager or (query.is_cpu and query.dtype == torch.bfloat16):
        weights = ((query * query.shape[-1] ** -0.5) @ key.transpose(2, 3)).add_(mask).softmax(-1)
        attended = functional.dropout(weights, dropout, training=dropout > 0) @ value
    else:
        with sdpa_kernel(KERNELS):
            attended = functional.scaled_dot_product_attention(query, key, value, mask, dropout)
    return attended.transpose(1, 2).flatten(2)


def run_layer(layer: Any, hidden: torch.Tensor, windows: Windows, mask: torch.Tensor) -> torch.Tensor:
    """One of the backbone's layers on flat tokens `[P, d]`, with its attention inside the windows."""
    own = layer.attention.self
    attended = attend(
        [windows.spread(project(hidden)) for project in (own.query, own.key, own.value)],
        mask,
        own.num_attention_heads,
        dropout=own.dropout.p if own.training else 0.0,
        eager=own.config._attn_implementation == "eager",
    )
    return layer.feed_forward_chunk(layer.attention.output(windows.flatten(attended), hidden))


class ScaledLinear(nn.Linear):
    """A linear layer that starts by multiplying its input's size by `gain`.

    BERT's own initialisation would shrink an event's vector at each of the products on its way back to the tokens.
    """

    def __init__(self, size: int, gain: float = 1.0, bias: bool = True, outputs: int | None = None) -> None:
        super().__init__(size, outputs or size, bias)
        self.gain = gain


class MultiHeadAttention(nn.Module):
    def __init__(self, config: GraphBertConfig, output_gain: float = 1.0) -> None:
        super().__init__()
        size, self.heads = config.backbone_config.hidden_size, config.backbone_config.num_attention_heads
        self.query, self.key = nn.Linear(size, size), nn.Linear(size, size)
        self.value, self.output = ScaledLinear(size), ScaledLinear(size, output_gain)

    def forward(self, queries: torch.Tensor, keys: torch.Tensor, visible: torch.Tensor) -> torch.Tensor:
        projections = [self.query(queries), self.key(keys), self.value(keys)]
        return self.output(attend(projections, additive_mask(visible, projections[0]), self.heads))
