"""The event encoder and the scoring that SGNN and the baselines share."""

import torch
from torch import nn
from torch.nn import functional
from transformers import initialization
from transformers.modeling_outputs import MultipleChoiceModelOutput

from ...core.hub import PortableModel
from ..choice import candidate_logits, cross_entropy, masked_softmax, mean_over_labelled
from .configuration_sgnn import SlotConfig


class SlotEncoder(nn.Module):
    """Slot ids `[..., 4]` to event vectors `[..., config.event_size]`."""

    def __init__(self, config: SlotConfig) -> None:
        super().__init__()
        self.composition = config.composition
        self.embeddings = nn.Embedding(config.vocab_size, config.embedding_size, padding_idx=0)
        self.dropout = nn.Dropout(config.dropout)
        if config.composition == "nonlinear":
            self.compose = nn.Linear(4 * config.embedding_size, config.embedding_size)

    def forward(self, slot_ids: torch.Tensor) -> torch.Tensor:
        slots = self.dropout(self.embeddings(slot_ids))
        if self.composition == "average":
            return slots.mean(-2)
        return torch.tanh(self.compose(slots.flatten(-2))) if self.composition == "nonlinear" else slots.flatten(-2)


class ContextAttention(nn.Module):
    """`softmax over i of tanh(w_h . h_i + w_c . h_j + b)`, as `[batch, context, candidates]`."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.context, self.candidate = nn.Linear(size, 1), nn.Linear(size, 1, bias=False)

    def forward(self, context: torch.Tensor, candidates: torch.Tensor, context_mask: torch.Tensor) -> torch.Tensor:
        logits = torch.tanh(self.context(context) + self.candidate(candidates).transpose(1, 2))
        return masked_softmax(logits.to(context.dtype), context_mask[..., None], dim=1)


def uniform_attention(context_mask: torch.Tensor, like: torch.Tensor) -> torch.Tensor:
    weights = context_mask.to(like.dtype)
    return (weights / weights.sum(1, keepdim=True))[..., None]


class SlotPreTrainedModel(PortableModel):
    accepts_loss_kwargs = False

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Embedding):
            initialization.normal_(module.weight, std=module.embedding_dim**-0.5)
            if not getattr(module.weight, "_is_hf_initialized", False):
                module.weight[0] = 0
        elif isinstance(module, nn.Linear | nn.GRUCell | nn.LSTMCell):
            for weight in module.parameters():
                (initialization.xavier_uniform_ if weight.dim() > 1 else initialization.zeros_)(weight)

    def choice_output(
        self, scores: torch.Tensor, candidate_mask: torch.Tensor, labels: torch.Tensor | None
    ) -> MultipleChoiceModelOutput:
        logits = candidate_logits(scores, candidate_mask)
        if labels is None:
            return MultipleChoiceModelOutput(logits=logits)
        if self.config.loss == "cross_entropy":
            return MultipleChoiceModelOutput(loss=cross_entropy(logits, labels), logits=logits)
        answers = labels.clamp(min=0)[:, None]
        violations = functional.relu(self.config.margin - logits.gather(1, answers) + logits).scatter(1, answers, 0)
        return MultipleChoiceModelOutput(loss=mean_over_labelled(violations.sum(1), labels), logits=logits)
