"""SGNN (Li, Ding and Liu, 2018): a gated graph network on the subgraph of a question's events."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional
from transformers.modeling_outputs import BaseModelOutput, MultipleChoiceModelOutput
from transformers.utils import can_return_tuple

from .configuration_sgnn import SIMILARITIES, SGNNConfig
from .slots import ContextAttention, SlotEncoder, SlotPreTrainedModel, uniform_attention


class SGNNPreTrainedModel(SlotPreTrainedModel):
    config_class = SGNNConfig
    base_model_prefix = "sgnn"


class SGNNModel(SGNNPreTrainedModel):
    """Gives each event's state after message passing, `[batch, events, config.event_size]`."""

    _keys_to_ignore_on_load_unexpected = ["attention"]

    def __init__(self, config: SGNNConfig) -> None:
        super().__init__(config)
        self.encoder = SlotEncoder(config)
        # The paper's bias on the messages is the cell's own input bias.
        self.cell = nn.GRUCell(config.event_size, config.event_size)
        self.post_init()

    def get_input_embeddings(self) -> nn.Module:
        return self.encoder.embeddings

    @can_return_tuple
    def forward(
        self, input_ids: torch.Tensor, context_mask: torch.Tensor, edge_weights: torch.Tensor, **kwargs: Any
    ) -> BaseModelOutput:
        """
        Args:
            input_ids: `[batch, events, 4]`: the context, padded on the left, and then the candidates.
            context_mask: `[batch, context events]`.
            edge_weights: `[batch, events, events]`, with `w(j|i)` at `[i, j]` and 0 for padding.
        """
        states = self.encoder(input_ids)
        if self.config.edges == "chain":
            position = torch.arange(input_ids.shape[1], device=input_ids.device)
            edge_weights = edge_weights * (position[:, None] == (position - 1).clamp(max=context_mask.shape[1] - 1))
        incoming = edge_weights.transpose(1, 2).to(states.dtype)
        for _ in range(self.config.num_steps):
            states = self.cell((incoming @ states).flatten(0, 1), states.flatten(0, 1)).view_as(states)
        return BaseModelOutput(last_hidden_state=states)


class SGNNForMultipleChoice(SGNNPreTrainedModel):
    """Scores a candidate by its weighted mean similarity to the context events."""

    def __init__(self, config: SGNNConfig) -> None:
        super().__init__(config)
        self.sgnn = SGNNModel(config)
        self.attention = ContextAttention(config.event_size) if config.attention else None
        self.post_init()

    @can_return_tuple
    def forward(
        self,
        input_ids: torch.Tensor,
        context_mask: torch.Tensor,
        candidate_mask: torch.Tensor,
        edge_weights: torch.Tensor,
        labels: torch.Tensor | None = None,
        **kwargs: Any,
    ) -> MultipleChoiceModelOutput:
        states = self.sgnn(input_ids, context_mask, edge_weights, return_dict=True).last_hidden_state
        context, candidates = states.to(self.dtype).tensor_split([context_mask.shape[1]], dim=1)
        with torch.autocast(input_ids.device.type, enabled=False):  # bf16 scores would tie
            similarities = _similarities(context, candidates, self.config.similarity)
            if self.attention is None:
                weights = uniform_attention(context_mask, similarities)
            else:
                weights = self.attention(context, candidates, context_mask)
        scores = SIMILARITIES[self.config.similarity] * (weights * similarities).sum(1)
        return self.choice_output(scores, candidate_mask, labels)


def _similarities(context: torch.Tensor, candidates: torch.Tensor, kind: str) -> torch.Tensor:
    """`[batch, context, candidates]`."""
    context, candidates = (side.to(torch.promote_types(side.dtype, torch.float32)) for side in (context, candidates))
    if kind in ("euclidean", "manhattan"):
        return -torch.cdist(context, candidates, 2 if kind == "euclidean" else 1, "donot_use_mm_for_euclid_dist")
    if kind == "cosine":
        context, candidates = functional.normalize(context, dim=-1), functional.normalize(candidates, dim=-1)
    return context @ candidates.transpose(1, 2)
