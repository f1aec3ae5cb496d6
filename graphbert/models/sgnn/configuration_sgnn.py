"""SGNN's configuration, and the part of it that the baselines share."""

from typing import Any

from ..configuration import NextEventConfig

COMPOSITIONS = ("concatenation", "average", "nonlinear")
# Each with the factor that brings it to a range where one loss and one margin suit them all.
SIMILARITIES = {"cosine": 10.0, "euclidean": 3.0, "dot": 2.0, "manhattan": 0.25}
EDGES = ("full", "chain")
LOSSES = ("margin", "cross_entropy")
SLOT_LIMIT = "It reads an event's fields, and refuses plain sentences. A word that training never saw counts as absent."


class SlotConfig(NextEventConfig):
    """For models that read an event as four slots: predicate with role, subject, object and indirect object.

    Args:
        vocab_size: Tokens of all slots, with 0 for an empty slot or an unknown word.
        loss: "margin" is the paper's; "cross_entropy" is one softmax over the candidates.
        dropout: On the slot vectors.
    """

    vocab_size: int = 1
    embedding_size: int = 128
    composition: str = "concatenation"
    loss: str = "cross_entropy"
    margin: float = 1.0
    dropout: float = 0.3

    def __post_init__(self, **kwargs: Any) -> None:
        self.require_choice("composition", COMPOSITIONS)
        self.require_choice("loss", LOSSES)
        super().__post_init__(**kwargs)

    @property
    def event_size(self) -> int:
        return self.embedding_size * (4 if self.composition == "concatenation" else 1)


class SGNNConfig(SlotConfig):
    """SGNN's settings, beside those of its slot encoder.

    Args:
        edges: "full" keeps every edge among a question's events. "chain" keeps those between consecutive context
            events and from the last of them to each candidate, as the authors' code does.
        num_steps: Rounds of message passing, with shared weights.
        attention: Whether the context events are weighted for each candidate, or averaged.
    """

    model_type = "sgnn"

    similarity: str = "cosine"
    edges: str = "full"
    num_steps: int = 2
    attention: bool = True

    def __post_init__(self, **kwargs: Any) -> None:
        self.require_choice("similarity", tuple(SIMILARITIES))
        self.require_choice("edges", EDGES)
        super().__post_init__(**kwargs)

    @property
    def display_name(self) -> str:
        return "SGNN"

    def description(self) -> tuple[str, list[str]]:
        return "It passes messages over the event graph that is saved with it, after Li et al. (2018).", [SLOT_LIMIT]
