"""The Aggregator, Inferer and Merger as published. They work on `Rows`: R of them, with L tokens and N slots each.

In the joint model, row i of an adjacency holds event i's outgoing edges, `[R, N, N]`. In the others the context cannot
see a candidate, so row j holds event j's incoming edges and a last column for "no link", `[R, N, N + 1]`: a
well-linked candidate puts its mass on the context, and a stranger on that column.
"""

from typing import Any

import torch
from torch import nn
from torch.nn import functional

from ..choice import masked_softmax
from .attention import MultiHeadAttention, ScaledLinear, precise
from .rows import Rows


class AttentionAggregator(nn.Module):
    """Tokens `[R, L, d]` to events `[R, N, d]`: an event's mean token attends to its tokens."""

    def __init__(self, config: Any, output_gain: float = 1.0) -> None:
        super().__init__()
        self.attention = MultiHeadAttention(config, output_gain)

    def forward(self, tokens: torch.Tensor, rows: Rows) -> torch.Tensor:
        return self.attention(rows.means(tokens), tokens, rows.members)


class AdjacencyInferer(nn.Module):
    """Events `[R, N, d]` to their predicted adjacency. `sees`, `[R, N, N]`, says which may be linked."""

    def __init__(self, config: Any) -> None:
        super().__init__()
        size = config.hidden_size
        self.residual = config.inferer_residual
        self.project = nn.Linear(size, size, bias=False)  # W_a
        self.attend = nn.Linear(size, 2, bias=False)  # the halves of u
        self.relation = nn.Linear(size, size, bias=False)  # W_R
        self.no_link = None if config.joint else nn.Linear(size, 1)

    def forward(self, events: torch.Tensor, rows: Rows, sees: torch.Tensor) -> torch.Tensor:
        projected, neighbours = self.project(events), rows.other_events(sees)
        own, other = self.attend(projected).unbind(-1)
        weights = masked_softmax(functional.relu(own[:, :, None] + other[:, None]), neighbours)
        states = torch.sigmoid(weights @ projected)
        if self.residual:
            states = states + projected
        logits = precise(self.relation(states) @ states.transpose(1, 2))
        if self.no_link is None:
            return masked_softmax(logits, sees & rows.is_event[:, None])
        logits = torch.cat([logits * events.shape[-1] ** -0.5, self.no_link(states)], -1)
        return masked_softmax(logits, functional.pad(neighbours, (0, 1), value=True))


class AttentionMerger(nn.Module):
    """Mixes each event's neighbours, and lets the tokens `[R, L, d]` attend to the slots that they see."""

    def __init__(self, config: Any) -> None:
        super().__init__()
        size = config.hidden_size
        self.no_link = None if config.joint else nn.Embedding(1, size)
        self.update = ScaledLinear(size, bias=False)  # W_U
        self.attention = MultiHeadAttention(config, output_gain=0.01)  # so that training starts from the backbone
        epsilon = getattr(config.backbone_config, "layer_norm_eps", 1e-12)
        self.norm = nn.LayerNorm(size, eps=epsilon) if config.merger_norm else nn.Identity()

    def forward(
        self, tokens: torch.Tensor, events: torch.Tensor, adjacency: torch.Tensor, rows: Rows, sees: torch.Tensor
    ) -> torch.Tensor:
        if self.no_link is not None:
            events = torch.cat([events, self.no_link.weight.expand(len(events), 1, -1)], 1)
        updated = torch.sigmoid(self.update(adjacency.to(events.dtype) @ events))
        return self.norm(tokens + self.attention(tokens, updated, rows.per_token(sees)))
