"""What the configs of all models here share."""

from typing import Any

from transformers import PreTrainedConfig

FORMAT_VERSION = 1


class VersionedConfig(PreTrainedConfig):
    """Carries the checkpoint's format version, and refuses a newer one."""

    format_version: int = FORMAT_VERSION

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError(
                f"this checkpoint has format {self.format_version}, and this graphbert reads up to {FORMAT_VERSION}; "
                "upgrade graphbert"
            )
        super().__post_init__(**kwargs)

    def require_choice(self, name: str, choices: tuple[str, ...]) -> None:
        if getattr(self, name) not in choices:
            raise ValueError(f"{name} is {getattr(self, name)!r}; use one of {', '.join(choices)}")
