"""A weighted sum of next-event models."""

from collections.abc import Sequence
from typing import Any, Self

import torch
from torch import nn
from transformers import AutoModelForMultipleChoice, PreTrainedModel
from transformers.modeling_outputs import BaseModelOutput, MultipleChoiceModelOutput
from transformers.utils import can_return_tuple

from ...core.hub import PortableModel
from ..choice import candidate_logits, cross_entropy
from .configuration_ensemble import EnsembleConfig


class EnsemblePreTrainedModel(PortableModel):
    config_class = EnsembleConfig
    base_model_prefix = "ensemble"
    accepts_loss_kwargs = False


class EnsembleModel(EnsemblePreTrainedModel):
    """Gives the members' logits, centred on each question's mean, `[batch, candidates, members]`."""

    def __init__(self, config: EnsembleConfig) -> None:
        super().__init__(config)
        self.members = nn.ModuleList(map(AutoModelForMultipleChoice.from_config, config.member_configs()))
        self.post_init()

    @can_return_tuple
    def forward(
        self, member_inputs: list[dict[str, Any]], candidate_mask: torch.Tensor, **kwargs: Any
    ) -> BaseModelOutput:
        logits = [member(**inputs).logits for member, inputs in zip(self.members, member_inputs, strict=True)]
        real = candidate_mask[..., None]
        stacked = torch.stack(logits, -1).masked_fill(~real, 0)
        return BaseModelOutput((stacked - stacked.sum(1, keepdim=True) / real.sum(1, keepdim=True)) * real)


class EnsembleForMultipleChoice(EnsemblePreTrainedModel):
    """Scores each candidate by the weighted sum of the members' logits."""

    def __init__(self, config: EnsembleConfig) -> None:
        super().__init__(config)
        self.ensemble = EnsembleModel(config)
        self.post_init()

    @classmethod
    def from_members(cls, members: Sequence[PreTrainedModel], weights: Sequence[float]) -> Self:
        """An ensemble that holds its own copy of each trained model."""
        model = cls(EnsembleConfig(members=[member.config.to_dict() for member in members], weights=list(weights)))
        for copy, member in zip(model.ensemble.members, members, strict=True):
            copy.load_state_dict(member.state_dict())
        model.record_training([name for member in members for name in (member.config.provenance or {}).get("data", ())])
        return model.eval()

    @can_return_tuple
    def forward(
        self,
        member_inputs: list[dict[str, Any]],
        candidate_mask: torch.Tensor,
        labels: torch.Tensor | None = None,
        **kwargs: Any,
    ) -> MultipleChoiceModelOutput:
        scores = self.ensemble(member_inputs, candidate_mask, return_dict=True).last_hidden_state
        logits = candidate_logits((scores * scores.new_tensor(self.config.weights)).sum(-1), candidate_mask)
        return MultipleChoiceModelOutput(loss=None if labels is None else cross_entropy(logits, labels), logits=logits)


def fit_weights(scores: Sequence[Sequence[Sequence[float]]], labels: Sequence[int]) -> list[float]:
    """The weights under which the answers are likeliest, from `scores[member][question][candidate]`."""
    sizes = torch.tensor([len(question) for question in scores[0]])
    owner = torch.arange(len(sizes)).repeat_interleave(sizes)
    flat = torch.tensor([[score for question in member for score in question] for member in scores]).double().T
    flat = flat - torch.segment_reduce(flat, "mean", lengths=sizes)[owner]
    deviations = flat.std(0).clamp(min=1e-12)
    standardised, answers = flat / deviations, sizes.cumsum(0) - sizes + torch.tensor(labels)
    weights = torch.zeros(len(scores), dtype=torch.double, requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def closure() -> torch.Tensor:
        optimizer.zero_grad()
        logits = standardised @ weights
        logits = logits - torch.segment_reduce(logits.detach(), "max", lengths=sizes)[owner]
        # A light penalty keeps the weights finite on a few questions that are all answered right.
        loss = (
            torch.segment_reduce(logits.exp(), "sum", lengths=sizes).log() - logits[answers]
        ).sum() + weights.square().sum()
        loss.backward()
        return loss

    optimizer.step(closure)
    return (weights / deviations).tolist()
