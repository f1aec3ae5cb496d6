"""The layers that the graph modules are made of."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional


def additive_mask(visible: torch.Tensor, like: torch.Tensor) -> torch.Tensor:
    """`[R, queries, keys]` to `[R, 1, queries, keys]`, in the precision that attention on `like` runs in."""
    device = like.device.type
    autocast = like.dtype != torch.float64 and torch.is_autocast_enabled(device)
    dtype = torch.get_autocast_dtype(device) if autocast else like.dtype
    # Far enough from the lowest value that an added score does not overflow.
    lowest = max(torch.finfo(dtype).min / 2, -1e30)
    return like.new_zeros(visible.shape, dtype=dtype).masked_fill_(~visible, lowest)[:, None]


def precise(values: torch.Tensor) -> torch.Tensor:
    """In at least single precision."""
    return values.to(torch.promote_types(values.dtype, torch.float32))


def unit(vectors: torch.Tensor) -> torch.Tensor:
    return functional.normalize(precise(vectors), dim=-1)


class ScaledLinear(nn.Linear):
    """A linear layer that starts by multiplying its input's size by `gain`.

    BERT's own initialisation would shrink an event's vector at each of the products on its way back to the tokens.
    """

    def __init__(self, size: int, gain: float = 1.0, bias: bool = True, outputs: int | None = None) -> None:
        super().__init__(size, outputs or size, bias)
        self.gain = gain


class MultiHeadAttention(nn.Module):
    def __init__(self, config: Any, output_gain: float = 1.0) -> None:
        super().__init__()
        size, self.heads = config.hidden_size, config.backbone_config.num_attention_heads
        self.query, self.key = nn.Linear(size, size), nn.Linear(size, size)
        self.value, self.output = ScaledLinear(size), ScaledLinear(size, output_gain)

    def forward(self, queries: torch.Tensor, keys: torch.Tensor, visible: torch.Tensor) -> torch.Tensor:
        projections = self.query(queries), self.key(keys), self.value(keys)
        query, key, value = (states.unflatten(-1, (self.heads, -1)).transpose(1, 2) for states in projections)
        # One side is a row's few events, so a fused kernel would gain nothing.
        scores = (query * query.shape[-1] ** -0.5) @ key.transpose(2, 3) + additive_mask(visible, query)
        return self.output((scores.softmax(-1) @ value).transpose(1, 2).flatten(2))
