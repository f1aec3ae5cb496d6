"""The event tensors' configuration."""

from typing import Any, ClassVar

from ...core.hub import CardText, PortableConfig

FULL_TENSORS = ("role_factored", "predicate_tensor")
COMPOSITIONS = ("three_way", "low_rank", *FULL_TENSORS, "additive", "multiplicative", "average")
OBJECTIVES = ("events", "words")
EVENT_LOSSES = ("in_batch", "margin")
POOLINGS = ("sum", "mean")
# A full tensor has word_size cubed weights: 134 million at this size.
MAX_FULL_TENSOR_SIZE = 512


class EventTensorConfig(PortableConfig):
    """An event tensor's composition and training objective.

    Args:
        word_size: The size of a word's vector, and of an event's but for "three_way": see `event_size`.
        composition: How the subject, predicate and object become one vector. "three_way" is made to learn from a
            teacher. "low_rank" is "role_factored" with slices of rank one. The others are the paper's.
        hidden_size: The tensor's slices, or the hidden units of "additive" and "multiplicative". Default: three times
            `word_size` for "low_rank", `word_size` for "three_way" and "role_factored", else 200.
        pooling: How a phrase's words become its slot's vector. The paper takes the mean; in the sum, a short vector
            such as a preposition's does not dilute the others.
        freeze_word_vectors: Training then moves no word, so those that it never sees stay in step with the rest.
        objective: Predict the "events" of the same chain, or the "words" around the event.
        event_loss: "in_batch" picks an event among the batch's, given its neighbours. "margin" is the paper's hinge.
        temperature: Divides cosines in the softmax losses, and in the logits of cloze questions. Default: 0.15 for
            "events", 0.4 for "words".
        sampled_words: The negatives in the "words" objective.
    """

    model_type = "event-tensor"
    pipeline_task: ClassVar[str] = "event-embedding"

    vocab_size: int = 1000
    word_size: int = 256
    composition: str = "low_rank"
    hidden_size: int | None = None
    pooling: str = "sum"
    freeze_word_vectors: bool = True
    objective: str = "events"
    event_loss: str = "in_batch"
    temperature: float | None = None
    margin: float = 0.5
    sampled_words: int = 512

    def __post_init__(self, **kwargs: Any) -> None:
        self.require_choice("composition", COMPOSITIONS)
        self.require_choice("pooling", POOLINGS)
        self.require_choice("objective", OBJECTIVES)
        self.require_choice("event_loss", EVENT_LOSSES)
        size = self.word_size
        if self.hidden_size is None:
            self.hidden_size = {"three_way": size, "low_rank": 3 * size, "role_factored": size}.get(
                self.composition, 200
            )
        if self.temperature is None:
            self.temperature = 0.15 if self.objective == "events" else 0.4
        for name in ("word_size", "hidden_size", "temperature", "sampled_words"):
            if not getattr(self, name) > 0:
                raise ValueError(f"{name} is {getattr(self, name)}; it must be above 0")
        if self.composition == "low_rank" and self.hidden_size <= 2 * size:
            raise ValueError(f"hidden_size is {self.hidden_size}; low_rank needs over twice the word size, {size}")
        if self.composition in FULL_TENSORS and size > MAX_FULL_TENSOR_SIZE:
            raise ValueError(f"word_size is {size}; a full tensor takes up to {MAX_FULL_TENSOR_SIZE}, or use low_rank")
        super().__post_init__(**kwargs)

    @property
    def event_size(self) -> int:
        """The size of an event's vector: for "three_way", one and a half times a word's."""
        return self.word_size + (self.word_size + 1) // 2 * (self.composition == "three_way")

    def card_text(self) -> CardText:
        return CardText(
            title="Event tensor embeddings",
            summary=f"Composes an event's subject, predicate and object into a vector of {self.event_size} numbers "
            f"(`{self.composition}`), after Weber et al. (2018). It also runs the `next-event` task.",
            example='{"subject": "X", "predicate": "order", "object": "soup"}',
            labels="None. Compare two events by the cosine of their vectors.",
            limits=["All words that have no vector share one stand-in.", "The order of a phrase's words is lost."],
        )
