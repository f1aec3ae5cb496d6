"""The builder of event chains."""

from .builder import RowBuilder
from .events import CHAIN_FEATURES, normalize_events
from .files import Row


class EventChains(RowBuilder):
    """Chains, `{id, events}`. A story's sentences are read as a chain of plain events."""

    kind = "chains"
    row_features = CHAIN_FEATURES

    def normalize(self, row: Row) -> Row:
        return {"events": normalize_events(row, "events", at_least=0)}
