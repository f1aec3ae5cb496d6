"""Triggers as annotation tools save them: CASIE's JSON and doccano's JSON Lines."""

import re
from collections.abc import Iterator

from ..files import Source
from ..values import DataError, Row, brief, lower_names, parse_json
from .layout import Layout, under
from .triggers import nearest_span, record_reader

_CASIE_SPAN = ("startoffset", "endoffset", "text", "index")
_CASIE_EVENT = ("subtype", "index", *under("nugget", _CASIE_SPAN), *under("argument", (*_CASIE_SPAN, "role.type")))
_CASIE = ("content", "sourcefile", "cyberevent.hopper.index", *under("cyberevent.hopper.events", _CASIE_EVENT))
_DOCCANO_LABELS = ("label", "labels", "entities")
_DOCCANO = ("id", "text", "data", "label", "labels", *under("entities", "id label start_offset end_offset"))


def _casie_rows(record: Row, source: Source) -> Iterator[Row]:
    text = record["content"]

    def span(marked: Row) -> Row:
        # About 4% of the published offsets are off by one.
        fields = lower_names(marked)
        return nearest_span(text, fields["text"], fields["startoffset"])

    events = []
    for hopper in (record.get("cyberevent") or {}).get("hopper") or ():
        for event in hopper["events"]:
            arguments = [{**span(one), "role": one["role"]["type"]} for one in event.get("argument") or ()]
            nugget = span(event["nugget"])
            events.append({**nugget, "trigger": nugget["text"], "type": event["subtype"], "arguments": arguments})
    yield {"id": source.stem if source.suffix == ".json" else record.get("id"), "text": text, "events": events}


def _doccano_rows(record: Row, source: Source) -> Iterator[Row]:
    events = []
    for name in _DOCCANO_LABELS:
        labels = record.get(name) or []
        for label in parse_json(labels) if isinstance(labels, str) else labels:  # a CSV cell holds them as JSON
            match label:
                case [start, end, kind] | {"start_offset": start, "end_offset": end, "label": kind}:
                    events.append({"start": start, "end": end, "type": kind})
                case _:
                    raise DataError(f"{name!r} holds {brief(label)}; only spans, [start, end, type], can be triggers")
    yield {"id": record.get("id"), "text": record.get("text", record.get("data")), "events": events}


def _is_doccano(source: Source) -> bool:
    if not (source.has_any_field("text", "data") and source.has_any_field(*_DOCCANO_LABELS)):
        return False
    if source.has_any_field("events", "event_list"):
        return False
    # The first texts may have no span, and a project of document classes has names in `label`.
    for _, record in source.records(on_error=lambda error: None):
        if labels := next(filter(None, map(record.get, _DOCCANO_LABELS)), None):
            return bool(re.match(r"\[\s*\[\s*\d|\[\s*\{[^}]*start_offset", str(labels)))
    return False


LAYOUTS = [
    Layout(
        "casie",
        "triggers",
        lambda source: source.has_fields("content", "cyberevent"),
        record_reader(_casie_rows, "content, and cyberevent.hopper.events with a subtype and a nugget"),
        _CASIE,
    ),
    Layout("doccano", "triggers", _is_doccano, record_reader(_doccano_rows, "a text and its labels"), _DOCCANO),
]
