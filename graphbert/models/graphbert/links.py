"""How the separate encoding scores a candidate, and how its Tutor links the questions of a batch."""

import torch
from torch import nn
from torch.nn import functional

from ...core.sharding import whole_batch
from ..choice import lowest, masked_softmax, mean_over_labelled
from ..processing import IGNORED_LABEL
from .attention import ScaledLinear
from .configuration_graphbert import GraphBertConfig
from .windows import Windows

DISTANCES = 8  # Events further back from the candidate all count as this far.
SHARPNESS = 12.0
COMPARISONS = 6


class Linker(nn.Module):
    """A query for each context and a key for each event, whose product says how well the event follows.

    It starts as the cosine of the event with the context's mean, which a sentence encoder already makes useful.
    """

    def __init__(self, config: GraphBertConfig) -> None:
        super().__init__()
        size = config.backbone_config.hidden_size
        self.own, self.around = nn.Linear(size, 2 * size), nn.Linear(size, 2 * size, bias=False)
        self.distance = nn.Embedding(DISTANCES, 2 * size)
        self.gate = ScaledLinear(2 * size, gain=0, bias=False, outputs=1)
        self.query = ScaledLinear(3 * size, gain=0, outputs=size)
        self.sharpness = ScaledLinear(size, gain=0, outputs=1)
        self.key = ScaledLinear(size, gain=0)

    def forward(
        self, events: torch.Tensor, of_event: torch.Tensor, context_events: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Distinct events `[D, d]` to queries `[B, d]` and keys `[D, d]`."""
        distance = context_events[:, None] - 1 - torch.arange(int(context_events.max()), device=events.device)
        real, members = distance >= 0, of_event[:, : distance.shape[1]]
        context = functional.embedding(members, events)
        mean = ((real[:, None].to(events.dtype) @ context)[:, 0] / context_events[:, None]).to(events.dtype)
        own = functional.embedding(members, self.own(events)) + self.around(mean)[:, None]
        states = functional.gelu(own + self.distance(distance.clamp(0, DISTANCES - 1)).to(own.dtype))
        weights = masked_softmax(self.gate(states)[..., 0], real)[:, None]
        pooled, mixed = (weights @ context)[:, 0], (weights @ states)[:, 0]
        queries = _unit(pooled + self.query(torch.cat([pooled, mixed], -1))) * SHARPNESS * self.sharpness(mean).exp()
        return queries, _unit(events + self.key(events))


class Comparer(nn.Module):
    """The Merger's stand-in: what one query cannot hold, from setting each event beside each context event."""

    def __init__(self, config: GraphBertConfig) -> None:
        super().__init__()
        size = config.backbone_config.hidden_size
        self.comparison_weights = ScaledLinear(size, gain=0, outputs=COMPARISONS)
        self.token_weight = ScaledLinear(size, gain=0, outputs=1)

    def forward(
        self,
        events: torch.Tensor,
        adjacency: torch.Tensor,
        tokens: torch.Tensor,
        of_slot: torch.Tensor,
        slot_ids: torch.Tensor,
        windows: Windows,
    ) -> torch.Tensor:
        """
        Args:
            events: `[R, N, d]`.
            adjacency: The Inferer's, `[R, N, N + 1]`.
            tokens: The states of the distinct tokens, `[Q, d]`.
            of_slot: `[R, L]`, each slot among those.
            slot_ids: `[R, L]`, each slot's token id.

        Returns:
            A score for each candidate of the batch, in order.
        """
        unit, (window, slot) = _unit(events), windows.is_candidate.nonzero().T
        cosines = (unit @ unit.transpose(1, 2))[window, slot].to(unit.dtype)
        seen, links = windows.neighbours[window, slot], adjacency[window, slot]
        sizes = seen.sum(1, keepdim=True)
        comparisons = [
            cosines.masked_fill(~seen, -1).amax(1),
            cosines.masked_fill(~seen, 1).amin(1),
            (cosines * seen / sizes).sum(1),
            cosines.gather(1, sizes - 1)[:, 0],
            (cosines * links[:, :-1]).sum(1),
            links[:, -1],
        ]
        compared = (self.comparison_weights(events)[window, slot] * torch.stack(comparisons, -1)).sum(-1)

        in_context = (windows.members & ~windows.is_candidate[..., None]).any(1)
        repeated = ((slot_ids[:, :, None] == slot_ids[:, None]) & in_context[:, None]).any(-1)
        rewards = self.token_weight(tokens)[:, 0].to(unit.dtype)[of_slot] * repeated
        return compared + (rewards[window] * windows.members[window, slot]).sum(-1)


def link_loss(
    queries: torch.Tensor, keys: torch.Tensor, labels: torch.Tensor, chain_ids: torch.Tensor, training: bool
) -> torch.Tensor:
    """Each context picks its own next event among those of the whole batch, on every process.

    Events of its own chain are left out: they fit it too, and as negatives they would teach it to shun its own topic.

    Args:
        queries: `[B, d]`.
        keys: `[B, candidates, d]`.
    """
    answers = keys[torch.arange(len(keys), device=keys.device), labels.clamp(min=0)]
    queries, answers = whole_batch(torch.stack([queries, answers], 1), training).unbind(1)
    labels, chain_ids = whole_batch(torch.stack([labels, chain_ids], 1), training).unbind(1)
    with torch.autocast(queries.device.type, enabled=False):
        scores = queries @ answers.T
    rivals = ((chain_ids[:, None] != chain_ids) & (labels != IGNORED_LABEL)).fill_diagonal_(True)
    return mean_over_labelled(-scores.masked_fill(~rivals, lowest(scores)).log_softmax(1).diagonal(), labels)


def _unit(vectors: torch.Tensor) -> torch.Tensor:
    return functional.normalize(vectors.to(torch.promote_types(vectors.dtype, torch.float32)), dim=-1)
