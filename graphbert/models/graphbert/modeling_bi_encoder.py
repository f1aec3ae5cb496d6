"""The bi-encoder: a fast baseline, which matches a candidate with its context but hardly learns their order."""

from typing import Any

import torch
from torch import nn

from .attention import ScaledLinear, unit
from .configuration_graphbert import EventBiEncoderConfig
from .graph_modules import AdjacencyInferer
from .layout import Layout
from .links import Linker
from .modeling_encoder import Batch, EncoderForMultipleChoice, EncoderModel
from .reader import Reader
from .rows import Rows, take
from .tutor import incoming_outputs

COMPARISONS = 6


class Comparer(nn.Module):
    """What one query cannot hold, from setting each event beside each context event."""

    def __init__(self, config: Any) -> None:
        super().__init__()
        self.comparison_weights = ScaledLinear(config.hidden_size, gain=0, outputs=COMPARISONS)
        self.token_weight = ScaledLinear(config.hidden_size, gain=0, outputs=1)

    def forward(
        self, events: torch.Tensor, adjacency: torch.Tensor, rows: Rows, tokens: torch.Tensor, alone: Rows
    ) -> torch.Tensor:
        """A score for each slot of `rows`, `[R, N]`. `tokens` are the backbone's states, in the rows of `alone`."""
        units, seen = unit(events), rows.other_events(rows.sees_context)
        cosines = (units @ units.transpose(1, 2)).to(units.dtype)
        comparisons = [
            cosines.masked_fill(~seen, -1).amax(-1),
            cosines.masked_fill(~seen, 1).amin(-1),
            (cosines * seen).sum(-1) / seen.sum(-1).clamp(min=1),
            (cosines * seen * (rows.gaps == 1)).sum(-1),
            (cosines * adjacency[..., :-1]).sum(-1),
            adjacency[..., -1],
        ]
        compared = (self.comparison_weights(events) * torch.stack(comparisons, -1)).sum(-1)
        rewards = rows.tokens_from(alone, self.token_weight(tokens))[..., 0].to(units.dtype) * rows.repeated(seen)
        return compared + (rewards[:, None] * rows.members).sum(-1)


class EventBiEncoderModel(EncoderModel):
    """An event is the mean of its tokens, and the backbone reads each distinct event of a batch once."""

    config_class = EventBiEncoderConfig

    def add_modules(self, config: Any) -> None:
        self.inferer, self.linker, self.comparer = AdjacencyInferer(config), Linker(config), Comparer(config)

    def read(self, batch: Batch, reader: Reader) -> dict[str, Any]:
        alone = Layout.of_events(batch.questions, batch.real)
        hidden = reader.run(reader.embed(alone), alone, alone.rows.on_path)
        vectors = alone.rows.by_node(alone.rows.means(hidden))

        layout = Layout.of_trees(batch.questions, batch.real.device)
        rows, events = layout.rows, take(vectors, layout.rows.events)
        adjacency = self.inferer(events, rows, rows.sees_context)
        compared = layout.by_candidate(self.comparer(events, adjacency, rows, hidden, alone.rows))
        queries, keys = self.linker(vectors, batch.questions.contexts)
        keys = take(keys, alone.candidates.clamp(min=0))
        return {
            "last_hidden_state": alone.by_token(hidden) if batch.output_tokens else None,
            "pooler_output": layout.by_candidate(events),
            "candidate_mask": layout.candidates >= 0,
            "link_scores": (keys * queries[:, None]).sum(-1) + compared,
            "link_queries": queries[:, None],
            "link_keys": keys,
            **incoming_outputs(adjacency, batch.edge_weights, batch.node_frequencies, layout, rows.sees_context),
        }


class EventBiEncoderForMultipleChoice(EncoderForMultipleChoice):
    """`EventBiEncoderModel` with a head that scores each candidate."""

    config_class, model_class = EventBiEncoderConfig, EventBiEncoderModel
