"""PMI, Bigram, Word2Vec, DeepWalk, EventComp and PairLSTM, on SGNN's inputs."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional
from transformers.modeling_outputs import BaseModelOutput, MultipleChoiceModelOutput
from transformers.utils import can_return_tuple

from ..sgnn.slots import ContextAttention, SlotEncoder, SlotPreTrainedModel, uniform_attention
from .configuration_baselines import COUNTED, BaselineConfig
from .counts import PairCounts

# Pair scores lie between 0 and 1; this spreads their mean over a range that a margin or a softmax can use.
PAIR_SCORE_SCALE = 20.0
# Slot vectors have unit length. Left so small, they keep the networks linear, and no pair differs from another.
INPUT_GAIN = 4.0


class PairNetwork(nn.Module):
    """How well two events go together, from 0 to 1, as `[batch, context, candidates]`."""

    def __init__(self, size: int) -> None:
        super().__init__()
        # The first layer in two halves, so that each event passes through it once and not once a pair.
        self.context, self.candidate = nn.Linear(size, 400), nn.Linear(size, 400, bias=False)
        self.rest = nn.Sequential(nn.ReLU(), nn.Linear(400, 200), nn.ReLU(), nn.Linear(200, 1))

    def forward(self, context: torch.Tensor, candidates: torch.Tensor) -> torch.Tensor:
        logits = self.rest(self.context(context)[:, :, None] + self.candidate(candidates)[:, None])[..., 0]
        return torch.sigmoid(logits.to(self.context.weight.dtype))


class BaselinePreTrainedModel(SlotPreTrainedModel):
    config_class = BaselineConfig
    base_model_prefix = "baseline"


class BaselineModel(BaselinePreTrainedModel):
    """Gives each event's vector, `[batch, events, size]`.

    PMI and Bigram have no vectors, and give each pair's score, `[batch, context, candidates]`.
    """

    _keys_to_ignore_on_load_unexpected = ["attention", "pair_network"]

    def __init__(self, config: BaselineConfig) -> None:
        super().__init__(config)
        if config.method in COUNTED:
            self.counts = PairCounts(config)
        else:
            self.encoder = SlotEncoder(config)
        size = config.hidden_size
        if config.method == "eventcomp":
            self.layers = nn.Sequential(
                nn.Linear(config.event_size, 2 * size), nn.Tanh(), nn.Linear(2 * size, size), nn.Tanh()
            )
        elif config.method == "pairlstm":
            self.cell = nn.LSTMCell(config.event_size, size)
        self.post_init()

    @can_return_tuple
    def forward(self, input_ids: torch.Tensor, context_mask: torch.Tensor, **kwargs: Any) -> BaseModelOutput:
        if self.config.method in COUNTED:
            return BaseModelOutput(self.counts(*input_ids[..., 0].tensor_split([context_mask.shape[1]], dim=1)))
        events = self.encoder(input_ids)
        if self.config.method == "eventcomp":
            events = self.layers(INPUT_GAIN * events)
        elif self.config.method == "pairlstm":
            events = self._read_in_order(INPUT_GAIN * events, context_mask)
        return BaseModelOutput(events)

    def _read_in_order(self, events: torch.Tensor, context_mask: torch.Tensor) -> torch.Tensor:
        """The state after each context event, and after one more step on each candidate."""
        context, candidates = events.tensor_split([context_mask.shape[1]], dim=1)
        state = [events.new_zeros(len(events), self.cell.hidden_size)] * 2
        outputs = []
        for event, real in zip(context.unbind(1), context_mask.unbind(1), strict=True):
            state = [part * real[:, None] for part in self.cell(event, tuple(state))]  # padding comes first
            outputs.append(state[0][:, None])
        branches = tuple(part.repeat_interleave(candidates.shape[1], 0) for part in state)
        return torch.cat(
            [*outputs, self.cell(candidates.flatten(0, 1), branches)[0].unflatten(0, candidates.shape[:2])], 1
        )


class BaselineForMultipleChoice(BaselinePreTrainedModel):
    """Scores each candidate as the next event, by the config's `method`."""

    def __init__(self, config: BaselineConfig) -> None:
        super().__init__(config)
        self.baseline = BaselineModel(config)
        if config.method in ("eventcomp", "pairlstm"):
            self.pair_network = PairNetwork(config.hidden_size)
        if config.method == "pairlstm":
            self.attention = ContextAttention(config.hidden_size)
        self.post_init()

    @can_return_tuple
    def forward(
        self,
        input_ids: torch.Tensor,
        context_mask: torch.Tensor,
        candidate_mask: torch.Tensor,
        labels: torch.Tensor | None = None,
        **kwargs: Any,
    ) -> MultipleChoiceModelOutput:
        states = self.baseline(input_ids, context_mask, return_dict=True).last_hidden_state
        return self.choice_output(self._scores(states, context_mask), candidate_mask, labels)

    def _scores(self, states: torch.Tensor, context_mask: torch.Tensor) -> torch.Tensor:
        method, real, weights = self.config.method, context_mask[..., None], uniform_attention(context_mask, states)
        if method == "pmi":
            return (states * real).sum(1)
        if method == "bigram":
            return (states.log() * real).sum(1) if self.config.sum_logs else (states * weights).sum(1).log()
        context, candidates = states.tensor_split([context_mask.shape[1]], dim=1)
        if method in ("word2vec", "deepwalk"):
            return functional.cosine_similarity((context * real).sum(1, keepdim=True), candidates, dim=-1)
        if method == "pairlstm":
            weights = self.attention(context, candidates, context_mask)
        return PAIR_SCORE_SCALE * (weights * self.pair_network(context, candidates)).sum(1)
