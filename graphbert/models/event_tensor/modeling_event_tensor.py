"""Event tensors: one vector for an event, composed from its words' vectors."""

from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import initialization
from transformers.utils import ModelOutput, can_return_tuple

from ...core.hub import PortableModel
from ...core.sharding import whole_batch
from ...core.word_vectors import WordVectors
from ..choice import candidate_logits, cross_entropy
from .compositions import COMPOSITION_CLASSES, Composition, marked
from .configuration_event_tensor import EventTensorConfig
from .objectives import contrast_loss, distillation_loss, in_batch_loss, margin_loss, sampled_word_loss
from .vocabulary import PADDING_ID, word_table

# A full tensor makes a d-by-d matrix for each event. This many of them still fit the processor's cache.
EVENTS_AT_ONCE = 256
# Beside the distillation loss, which has weight 1.
CONTRAST_WEIGHT, CHAIN_WEIGHT = 0.1, 0.03


@dataclass
class EventTensorModelOutput(ModelOutput):
    """`pooler_output` is each event's vector, `[..., size]`, and `last_hidden_state` its slots', `[..., 3, d]`."""

    last_hidden_state: Tensor | None = None
    pooler_output: Tensor | None = None


@dataclass
class EventTensorHeadOutput(ModelOutput):
    """`logits`, for cloze questions only, are `[batch, candidates]`."""

    loss: Tensor | None = None
    logits: Tensor | None = None


class EventTensorPreTrainedModel(PortableModel):
    config_class = EventTensorConfig
    base_model_prefix = "event_tensor"
    accepts_loss_kwargs = False

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Embedding):
            initialization.normal_(module.weight, std=self.config.word_size**-0.5)
        elif isinstance(module, Composition):
            for name, value in module.initial_values().items():
                initialization.copy_(module.get_parameter(name), value)

    @classmethod
    def from_word_vectors(cls, vectors: WordVectors, **options: Any) -> Self:
        """A new model on these word vectors. `options` go to `EventTensorConfig`."""
        table = word_table(vectors)
        model = cls(EventTensorConfig(vocab_size=len(table), word_size=table.shape[1], **options))
        with torch.no_grad():
            model.get_input_embeddings().weight.copy_(table)
        return model


class EventTensorModel(EventTensorPreTrainedModel):
    """Composes each event's subject, predicate and object into one vector."""

    def __init__(self, config: EventTensorConfig) -> None:
        super().__init__(config)
        self.word_vectors = nn.Embedding(config.vocab_size, config.word_size)
        self.word_vectors.requires_grad_(not config.freeze_word_vectors)
        self.composition = COMPOSITION_CLASSES[config.composition](config)
        self.post_init()

    def get_input_embeddings(self) -> nn.Module:
        return self.word_vectors

    def set_input_embeddings(self, value: nn.Embedding) -> None:
        self.word_vectors = value

    @property
    def word_table(self) -> Tensor:
        """The word vectors, with a gradient only if they are trained."""
        # Loading a checkpoint sets `requires_grad` on every weight again.
        weight = self.word_vectors.weight
        return weight.detach() if self.config.freeze_word_vectors else weight

    def embed_phrases(self, input_ids: Tensor) -> Tensor:
        """`[..., words]`, padded with 0, to `[..., d]`."""
        bags = input_ids.flatten(0, -2)
        pooled = functional.embedding_bag(bags, self.word_table, mode=self.config.pooling, padding_idx=PADDING_ID)
        return pooled.unflatten(0, input_ids.shape[:-1])

    def compose(self, slots: Tensor) -> Tensor:
        """`[..., 3, d]` to `[..., size]`."""
        chunks = slots.reshape(-1, *slots.shape[-2:]).split(EVENTS_AT_ONCE)
        events = torch.cat([self.composition(*chunk.unbind(1)) for chunk in chunks])
        return events.view(*slots.shape[:-2], self.config.event_size)

    @can_return_tuple
    def forward(self, input_ids: Tensor, **kwargs: Any) -> EventTensorModelOutput:
        """
        Args:
            input_ids: The words of each subject, predicate and object: `[..., 3, words]`, padded with 0. A fourth slot,
                if there is one, holds the marks of negation and modality.
        """
        slots = self.embed_phrases(input_ids[..., :3, :])
        events = self.compose(slots)
        if input_ids.shape[-2] > 3:
            events = marked(events, input_ids[..., 3, :])
        return EventTensorModelOutput(slots, events)

    def unit_vectors(self, input_ids: Tensor) -> tuple[Tensor, Tensor]:
        """The events at length 1, with zeros for those that are wholly padding, and the mask of the real ones."""
        real = (input_ids != PADDING_ID).flatten(-2).any(-1)
        events = self(input_ids[real], return_dict=True).pooler_output
        events = functional.normalize(events.to(torch.promote_types(events.dtype, torch.float32)), dim=-1)
        return events.new_zeros(*real.shape, events.shape[-1]).index_put((real,), events), real


class EventTensorWithHead(EventTensorPreTrainedModel):
    """No head has weights of its own, so every checkpoint loads under every head."""

    def __init__(self, config: EventTensorConfig) -> None:
        super().__init__(config)
        self.event_tensor = EventTensorModel(config)
        self.post_init()


class EventTensorForPreTraining(EventTensorWithHead):
    """Learns by `config.objective`, from the batches of `DataCollatorForEventTensor`, and from any lesson in them."""

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor,
        word_ids: Tensor | None = None,
        return_loss: bool = True,
        taught_ids: Tensor | None = None,
        teacher_vectors: Tensor | None = None,
        contrast_ids: Tensor | None = None,
        **kwargs: Any,
    ) -> EventTensorHeadOutput:
        """
        Args:
            input_ids: Runs of neighbouring events, `[chains, events, slots, words]`.
            word_ids: For the "words" objective, the words to predict, `[chains, events, words]`.
            return_loss: Tells `Trainer` that there is a validation loss without labels.
            taught_ids: Events, `[chains, events, 3, words]`, that are to match `teacher_vectors`.
            contrast_ids: With `taught_ids`, events with their variants, `[chains, events, variants, 3, words]`.
        """
        config = self.config
        # Negatives come from the whole batch, however many processes share it.
        events, real = (whole_batch(part, self.training) for part in self.event_tensor.unit_vectors(input_ids))
        if config.objective == "words":
            if word_ids is None:
                raise ValueError("the 'words' objective needs word_ids; make the dataset with objective='words'")
            word_ids, table = whole_batch(word_ids, self.training), self.event_tensor.word_table
            topics = functional.normalize(events[real][:, : config.word_size], dim=-1)
            loss = sampled_word_loss(topics, word_ids[real], table, config.sampled_words, config.temperature)
        elif config.event_loss == "margin":
            loss = margin_loss(events, real, config.margin)
        else:
            loss = in_batch_loss(events, real, config.temperature)
        if taught_ids is not None and teacher_vectors is not None and contrast_ids is not None:
            distilled = distillation_loss(self.event_tensor.unit_vectors(taught_ids)[0], teacher_vectors)
            loss = distilled + CONTRAST_WEIGHT * self._contrast_loss(contrast_ids) + CHAIN_WEIGHT * loss
        return EventTensorHeadOutput(loss=loss)

    def _contrast_loss(self, contrast_ids: Tensor) -> Tensor:
        # Hard negatives would blur the topic. So they train no word vector and, where there is one, only the role part.
        slots, size = self.event_tensor.embed_phrases(contrast_ids).detach(), self.config.word_size
        variants = self.event_tensor.compose(slots).float()
        if self.config.event_size > size:
            variants = torch.cat([variants[..., :size].detach(), variants[..., size:]], -1)
        return contrast_loss(whole_batch(functional.normalize(variants, dim=-1), self.training).flatten(0, 1))


class EventTensorForMultipleChoice(EventTensorWithHead):
    """Scores a candidate by its mean cosine to the context's events, over the temperature."""

    @can_return_tuple
    def forward(
        self, input_ids: Tensor, candidate_ids: Tensor, labels: Tensor | None = None, **kwargs: Any
    ) -> EventTensorHeadOutput:
        """`input_ids` are the context, `[batch, events, slots, words]`; `candidate_ids` have the same form."""
        context, in_context = self.event_tensor.unit_vectors(input_ids)
        candidates, is_candidate = self.event_tensor.unit_vectors(candidate_ids)
        centre = context.sum(1, keepdim=True) / in_context.sum(1)[:, None, None]
        logits = candidate_logits((candidates * centre).sum(-1) / self.config.temperature, is_candidate)
        return EventTensorHeadOutput(None if labels is None else cross_entropy(logits, labels), logits)
