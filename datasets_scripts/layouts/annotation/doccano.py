"""doccano's JSON Lines, of a sequence labeling project with or without relations."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...files import Placed, Source
from ...values import DataError, Row, brief, checked_offset, parse_json
from ...writing import json_line
from ..layout import Layout, under
from ..triggers import record_reader
from .spans import Marks, Relation, Span, events_of, from_utf16, marks_of, participant_labels, to_utf16

SUFFIX = ".jsonl"
_LABELS = ("label", "labels", "entities")
_FIELDS = (
    *("id", "text", "data", "label", "labels", "row_id"),
    *under("entities", "id label start_offset end_offset"),
    *under("relations", "id from_id to_id type"),
)


def _listed(record: Row, name: str) -> list[Any]:
    given = record.get(name) or []
    return parse_json(given) if isinstance(given, str) else given  # a CSV cell holds them as JSON


def _marks(record: Row) -> Marks:
    text, spans = record.get("text", record.get("data")) or "", []
    for name in _LABELS:
        for label in _listed(record, name):
            match label:
                case [start, end, kind] | {"start_offset": start, "end_offset": end, "label": kind}:
                    start, end = (from_utf16(text, checked_offset(one, "an offset")) for one in (start, end))
                    spans.append((label.get("id") if isinstance(label, dict) else None, Span(start, end, kind)))
                case _:
                    raise DataError(f"{name!r} holds {brief(label)}; only spans, [start, end, type], can be triggers")
    return spans, [Relation(one["from_id"], one["to_id"], one["type"]) for one in _listed(record, "relations")]


def _read(source: Source) -> Placed:
    marked = []
    for _, record in source.records():
        with suppress(LookupError, TypeError, ValueError, AttributeError):  # The second pass says where.
            marked += [_marks(record)] if record.get("relations") else []
    participants = participant_labels(marked)

    def rows(record: Row, source: Source) -> Iterator[Row]:
        events = events_of(_marks(record), participants, source, bool(marked))
        yield {
            "id": record.get("row_id", record.get("id")),
            "text": record.get("text", record.get("data")),
            "events": events,
        }

    return record_reader(rows, "a text and its labels")(source)


def _is_doccano(source: Source) -> bool:
    if not (source.has_any_field("text", "data") and source.has_any_field(*_LABELS)):
        return False
    if source.has_any_field("events", "event_list"):
        return False
    # The first texts may have no span, and a project of document classes has names in `label`.
    for _, record in source.records(on_error=lambda error: None):
        if labels := next(filter(None, map(record.get, _LABELS)), None):
            return bool(re.match(r"\[\s*\[\s*\d|\[\s*\{[^}]*start_offset", str(labels)))
    return False


def write(rows: Sequence[Row], path: Path) -> None:
    """With relations if any event's `arguments` are labelled. doccano keeps `row_id`, and numbers `id` itself."""
    with_relations = any(event["arguments"] is not None for row in rows for event in row["events"] or ())
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for row in rows:
            text, (spans, relations) = row["text"], marks_of(row)
            placed = {key: (to_utf16(text, start), to_utf16(text, end), label) for key, (start, end, label) in spans}
            labels: Row = {"label": list(placed.values())}
            if with_relations:
                labels = {
                    "entities": [
                        {"id": key, "start_offset": start, "end_offset": end, "label": label}
                        for key, (start, end, label) in placed.items()
                    ],
                    "relations": [
                        {"id": key, "from_id": start, "to_id": end, "type": role}
                        for key, (start, end, role) in enumerate(relations, 1)
                    ],
                }
            file.write(json_line({"row_id": row["id"], "text": text, **labels}))


LAYOUT = Layout("doccano", "triggers", _is_doccano, _read, _FIELDS)
