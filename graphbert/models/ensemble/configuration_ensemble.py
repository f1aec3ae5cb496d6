"""The configuration of an ensemble."""

from typing import Any, ClassVar

from transformers import AutoConfig, PreTrainedConfig

from ..configuration import VersionedConfig


class EnsembleConfig(VersionedConfig):
    """
    Args:
        members: Each member's config, as a dict.
        weights: What each member's logits are multiplied by.
    """

    model_type = "event-ensemble"
    pipeline_task: ClassVar[str] = "next-event"

    members: list[dict[str, Any]] | None = None
    weights: list[float] | None = None

    def member_configs(self) -> list[PreTrainedConfig]:
        return [AutoConfig.for_model(**member) for member in self.members or ()]
