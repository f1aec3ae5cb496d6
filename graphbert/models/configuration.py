"""What the configs of all models here share."""

from ..core.hub import CardText, PortableConfig
from .card_text import card_text


class VersionedConfig(PortableConfig):
    def card_text(self) -> CardText:
        return card_text(self)

    def require_choice(self, name: str, choices: tuple[str, ...]) -> None:
        if getattr(self, name) not in choices:
            raise ValueError(f"{name} is {getattr(self, name)!r}; use one of {', '.join(choices)}")
