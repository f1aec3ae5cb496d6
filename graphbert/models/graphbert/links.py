"""The link from a context to the event after it, as the product of two vectors."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import nn
from torch.nn import functional

from ..choice import masked_softmax
from ..graph_inputs import padded
from .attention import ScaledLinear, unit
from .rows import take

DISTANCES = 8  # Events further back from the candidate all count as this far.
SHARPNESS = 12.0


class Linker(nn.Module):
    """A query for each context and a key for each event, whose product says how well the event follows.

    It starts as the cosine of the event with the context's mean, which a pretrained encoder already makes useful.
    """

    def __init__(self, config: Any) -> None:
        super().__init__()
        size = config.hidden_size
        self.own, self.around = nn.Linear(size, 2 * size), nn.Linear(size, 2 * size, bias=False)
        self.distance = nn.Embedding(DISTANCES, 2 * size)
        self.gate = ScaledLinear(2 * size, gain=0, bias=False, outputs=1)
        self.query = ScaledLinear(3 * size, gain=0, outputs=size)
        self.sharpness = ScaledLinear(size, gain=0, outputs=1)
        self.key = ScaledLinear(size, gain=0)

    def forward(self, events: torch.Tensor, contexts: Sequence[Sequence[int]]) -> tuple[torch.Tensor, torch.Tensor]:
        """Distinct events `[D, d]`, and contexts of them, to queries `[contexts, d]` and keys `[D, d]`."""
        latest_first = torch.from_numpy(padded([context[::-1] for context in contexts])).to(events.device)
        real, members = latest_first >= 0, latest_first.clamp(min=0)
        context = take(events, members)
        mean = ((real[:, None].to(events.dtype) @ context)[:, 0] / real.sum(1, keepdim=True)).to(events.dtype)
        own = take(self.own(events), members) + self.around(mean)[:, None]
        distances = torch.arange(members.shape[1], device=events.device).clamp(max=DISTANCES - 1)
        states = functional.gelu(own + self.distance(distances).to(own.dtype))
        weights = masked_softmax(self.gate(states)[..., 0], real)[:, None]
        pooled, mixed = (weights @ context)[:, 0], (weights @ states)[:, 0]
        queries = unit(pooled + self.query(torch.cat([pooled, mixed], -1))) * SHARPNESS * self.sharpness(mean).exp()
        return queries, unit(events + self.key(events))
