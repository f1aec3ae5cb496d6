"""The builder of texts with their event triggers."""

from datasets import Dataset

from .builder import RowBuilder
from .values import DataError, Row


class EventDetection(RowBuilder):
    """Texts with their triggers, `{id, text, events: [{start, end, type, arguments}]}`. `events` may be null."""

    kind = "triggers"


def labelled_rows(rows: Dataset, name: str) -> list[Row]:
    """The rows, for work that needs labels. Among labelled rows, one without `events` has no triggers."""
    listed = rows.to_list()
    if all(row["events"] is None for row in listed):
        raise DataError(f"{name}: no row has 'events'; give labelled data, or name its layout with --format")
    return [{**row, "events": row["events"] or []} for row in listed]
