"""The Aggregator, Inferer and Merger of GraphBERT in stages: the published modules, and what a chain needs besides.

Shapes: D distinct events in the batch; R rows, with L tokens and N event slots each.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import nn

from .attention import ScaledLinear, precise
from .graph_modules import AdjacencyInferer, AttentionAggregator, AttentionMerger
from .links import Linker
from .rows import Rows, take

LINK_FEATURES = 8
DEPTHS = 10  # Events further into a chain all count as this far.
REPEAT_SHARPNESS = 30.0


class Links(NamedTuple):
    """What the Inferer says of each event in the rows.

    Attributes:
        adjacency: `[R, N, N + 1]`, its incoming edges from the events before it, and "no link".
        features: `[R, N, LINK_FEATURES]`. The first is near 1 for an event that repeats one before it, and else 0.
        repeated: `[R, L]`, which of its tokens also occur before it.
    """

    adjacency: torch.Tensor
    features: torch.Tensor
    repeated: torch.Tensor


class Aggregator(AttentionAggregator):
    """Tokens `[R, L, d]` to nodes `[R, N, d]`. It starts as the mean of an event's tokens."""

    def __init__(self, config: Any) -> None:
        super().__init__(config, output_gain=0.01)

    def forward(self, tokens: torch.Tensor, rows: Rows) -> torch.Tensor:
        return precise(rows.means(tokens)) + super().forward(tokens, rows)


class Inferer(nn.Module):
    """Predicts how each event is linked to the events before it."""

    def __init__(self, config: Any) -> None:
        super().__init__()
        self.linker, self.edges = Linker(config), AdjacencyInferer(config)

    def queries_and_keys(
        self, nodes: torch.Tensor, chains: Sequence[Sequence[int]]
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """A query for each chain of `nodes`, `[D, d]`, and a key for each node. Their product is a link."""
        return self.linker(nodes, chains)

    def forward(self, nodes: torch.Tensor, queries: torch.Tensor, keys: torch.Tensor, rows: Rows) -> Links:
        """For each slot, `[R, N, d]`: its node, the query of the chain before it, and its key."""
        adjacency, before = self.edges(nodes, rows, rows.on_path), rows.other_events(rows.on_path)
        with torch.autocast(keys.device.type, enabled=False):
            cosines = (keys @ keys.transpose(1, 2)) * before
        nearest, repeated = cosines.amax(-1), rows.repeated(before)
        features = [
            ((nearest - 1) * REPEAT_SHARPNESS).exp(),
            (queries * keys).sum(-1) / 8,
            nearest,
            cosines.sum(-1) / before.sum(-1).clamp(min=1),
            (cosines * (rows.gaps == 1)).sum(-1),
            (cosines * adjacency[..., :-1]).sum(-1),
            adjacency[..., -1],
            rows.means(repeated[..., None].to(keys.dtype))[..., 0].to(keys.dtype),
        ]
        return Links(adjacency, torch.stack(features, -1), repeated)


class Merger(nn.Module):
    """Puts the nodes and their links back into the tokens, with each event's place in its chain."""

    def __init__(self, config: Any) -> None:
        super().__init__()
        self.neighbours = AttentionMerger(config)
        self.links = ScaledLinear(LINK_FEATURES, gain=0.05, outputs=config.hidden_size)
        self.depth, self.repeated = nn.Embedding(DEPTHS, config.hidden_size), nn.Embedding(2, config.hidden_size)

    def forward(self, tokens: torch.Tensor, nodes: torch.Tensor, links: Links, rows: Rows) -> torch.Tensor:
        """`[R, L, d]` to the same."""
        merged = self.neighbours(tokens, nodes.to(tokens.dtype), links.adjacency, rows, rows.on_path)
        # Scaled up from an embedding's usual start: each event was read from position 0, so nothing else gives order.
        events = 5 * self.depth(rows.depths.clamp(max=DEPTHS - 1)) + self.links(links.features.to(tokens.dtype))
        return merged + rows.per_token(events) + 2.5 * take(self.repeated.weight, links.repeated.long())
