"""The builder of event chains."""

from .builder import RowBuilder
from .events import normalize_chain
from .files import Row


class EventChains(RowBuilder):
    """Chains, `{id, events, protagonist, links, meta}`. A story's sentences are read as a chain of plain events."""

    kind = "chains"

    def normalize(self, row: Row) -> Row:
        return normalize_chain(row)
