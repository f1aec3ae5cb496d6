"""The Aggregator, Inferer, Merger and Tutor. They work on windows: R of them, with L tokens and N events each.

Under the joint encoding, row i of an adjacency holds event i's outgoing edges, `[R, N, N]`. Under the others
the context cannot see a candidate, so row j holds event j's incoming edges and a last column for "no link",
`[R, N, N + 1]`: a well-linked candidate puts its mass on the context, and a stranger on that column.
"""

import torch
from torch import nn
from torch.nn import functional

from ..choice import masked_softmax
from .attention import MultiHeadAttention, ScaledLinear
from .configuration_graphbert import GraphBertConfig
from .windows import Windows


class Aggregator(nn.Module):
    """Tokens `[R, L, d]` to events `[R, N, d]`: an event's mean token attends to its tokens."""

    def __init__(self, config: GraphBertConfig) -> None:
        super().__init__()
        self.attention = MultiHeadAttention(config)

    def forward(self, tokens: torch.Tensor, windows: Windows) -> torch.Tensor:
        # An empty slot sees every token: GPU kernels give NaN gradients for a query that sees nothing.
        return self.attention(windows.event_means(tokens), tokens, windows.members | ~windows.event_mask[..., None])


class Inferer(nn.Module):
    """Events `[R, N, d]` to their predicted adjacency."""

    def __init__(self, config: GraphBertConfig) -> None:
        super().__init__()
        size = config.backbone_config.hidden_size
        self.residual = config.inferer_residual
        self.project = nn.Linear(size, size, bias=False)  # W_a
        self.attend = nn.Linear(size, 2, bias=False)  # the halves of u
        self.relation = nn.Linear(size, size, bias=False)  # W_R
        self.no_link = nn.Linear(size, 1) if config.encoding != "joint" else None

    def forward(self, events: torch.Tensor, windows: Windows) -> torch.Tensor:
        projected = self.project(events)
        own, other = self.attend(projected).unbind(-1)
        weights = masked_softmax(functional.relu(own[:, :, None] + other[:, None]), windows.neighbours)
        states = torch.sigmoid(weights @ projected)
        if self.residual:
            states = states + projected
        logits = (self.relation(states) @ states.transpose(1, 2)).to(torch.promote_types(events.dtype, torch.float32))
        if self.no_link is None:
            return masked_softmax(logits, windows.event_mask[:, None])
        logits = torch.cat([logits * events.shape[-1] ** -0.5, self.no_link(states)], -1)
        return masked_softmax(logits, functional.pad(windows.neighbours, (0, 1), value=True))


class Merger(nn.Module):
    """Mixes each event's neighbours, and lets the tokens `[R, L, d]` attend to the result."""

    def __init__(self, config: GraphBertConfig) -> None:
        super().__init__()
        size = config.backbone_config.hidden_size
        self.no_link = nn.Embedding(1, size) if config.encoding == "shared" else None
        self.update = ScaledLinear(size, bias=False)  # W_U
        self.attention = MultiHeadAttention(config, output_gain=0.01)  # so that training starts from the backbone
        self.norm = (
            nn.LayerNorm(size, eps=config.backbone_config.layer_norm_eps) if config.merger_norm else nn.Identity()
        )

    def forward(
        self, tokens: torch.Tensor, events: torch.Tensor, adjacency: torch.Tensor, windows: Windows
    ) -> torch.Tensor:
        if self.no_link is not None:
            events = torch.cat([events, self.no_link.weight.expand(len(events), 1, -1)], 1)
        updated = torch.sigmoid(self.update(adjacency.to(events.dtype) @ events))
        return self.norm(tokens + self.attention(tokens, updated, windows.token_sees_event))


def counted_adjacency(
    edge_weights: torch.Tensor, node_frequencies: torch.Tensor, windows: Windows, joint: bool
) -> torch.Tensor:
    """The graph's own adjacency in the Inferer's layout. Rows sum to 1, or to 0 where the graph knows nothing."""
    weights = windows.per_pair(edge_weights)
    if joint:
        rows = weights * windows.event_mask[:, None]
    else:
        rows = torch.cat(
            [weights.transpose(1, 2) * windows.neighbours, windows.per_event(node_frequencies)[..., None]], -1
        )
    return functional.normalize(rows * windows.event_mask[..., None], p=1, dim=-1, eps=1e-30)


def retrieved_adjacency(counted: torch.Tensor, windows: Windows, joint: bool) -> torch.Tensor:
    """The retrieval baseline's adjacency: uniform for an event that the graph does not cover."""
    columns = windows.event_mask[:, None] if joint else functional.pad(windows.neighbours, (0, 1), value=True)
    return torch.where(counted.sum(-1, keepdim=True) > 0, counted, columns / columns.sum(-1, keepdim=True))


def tutor_loss(
    predicted: torch.Tensor, counted: torch.Tensor, windows: Windows, config: GraphBertConfig
) -> torch.Tensor:
    """Each question's mean KL divergence over the rows that have edges, `[B]`."""
    rows = windows.counted & (counted.sum(-1) > 0)
    first, second = counted, predicted
    if config.encoding == "joint":
        first, second = (
            functional.normalize((side + config.graph_smoothing) * windows.event_mask[:, None], p=1, dim=-1)
            for side in (predicted, counted)
        )
    divergences = (first * (first.clamp(min=1e-30).log() - second.clamp(min=1e-30).log())).sum(-1) * rows
    totals = divergences.new_zeros(len(windows.context_events), 2)
    totals = totals.index_add(0, windows.question, torch.stack([divergences.sum(1), rows.sum(1)], -1))
    return totals[:, 0] / totals[:, 1].clamp(min=1)
