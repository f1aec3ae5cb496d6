"""What the configs of all next-event models share."""

from typing import ClassVar

from ..core.hub import CardText, PortableConfig

_QUESTION = """{
    "context": [{"subject": "X", "predicate": "order", "object": "soup"}],
    "candidates": [
        {"subject": "X", "predicate": "eat", "object": "soup"},
        {"subject": "X", "predicate": "board", "object": "train"},
    ],
}"""
_SHARE = "A score is a share among the candidates given, and not the chance that the event happens."


class NextEventConfig(PortableConfig):
    """The base of a next-event model's config. A subclass sets `model_type`, and may describe itself for its card."""

    pipeline_task: ClassVar[str] = "next-event"

    @property
    def display_name(self) -> str:
        """The model's name in its card."""
        return self.model_type

    def description(self) -> tuple[str, list[str]]:
        """For the card: how the model works, and its own limits."""
        return "", []

    def card_text(self) -> CardText:
        method, limits = self.description()
        return CardText(
            title=f"{self.display_name} next-event model",
            summary=f"Ranks the events that may come next in a story, in which `X` is the protagonist. {method}",
            example=_QUESTION,
            labels="There is no fixed set. It scores the candidates that it is given, two or more.",
            limits=[_SHARE, *limits],
        )
