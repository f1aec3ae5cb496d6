"""The builder of event chains."""

from .builder import RowBuilder


class EventChains(RowBuilder):
    """Chains, `{id, events, protagonist, links, meta}`. A story's sentences are read as a chain of plain events."""

    kind = "chains"
