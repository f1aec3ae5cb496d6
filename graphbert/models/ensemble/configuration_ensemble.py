"""The configuration of an ensemble."""

from typing import Any

from transformers import AutoConfig, PreTrainedConfig

from ..configuration import NextEventConfig


class EnsembleConfig(NextEventConfig):
    """The members of an ensemble and their weights.

    Args:
        members: Each member's config, as a dict.
        weights: What each member's logits are multiplied by.
    """

    model_type = "event-ensemble"

    members: list[dict[str, Any]] | None = None
    weights: list[float] | None = None

    def member_configs(self) -> list[PreTrainedConfig]:
        """The members' configs, as objects."""
        return [AutoConfig.for_model(**member) for member in self.members or ()]

    @property
    def display_name(self) -> str:
        return "Ensemble"

    def description(self) -> tuple[str, list[str]]:
        members = ", ".join(getattr(member, "display_name", member.model_type) for member in self.member_configs())
        return f"It is a weighted sum of these models: {members}.", ["Each member's limits apply."]
