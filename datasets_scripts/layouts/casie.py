"""CASIE's JSON, a file for each document."""

from collections.abc import Iterator

from ..files import Source
from ..values import Row, lower_names
from .layout import Layout, under
from .triggers import nearest_span, record_reader

_CASIE_SPAN = ("startoffset", "endoffset", "text", "index")
_CASIE_EVENT = ("subtype", "index", *under("nugget", _CASIE_SPAN), *under("argument", (*_CASIE_SPAN, "role.type")))
_CASIE = ("content", "sourcefile", "cyberevent.hopper.index", *under("cyberevent.hopper.events", _CASIE_EVENT))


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


LAYOUTS = [
    Layout(
        "casie",
        "triggers",
        lambda source: source.has_fields("content", "cyberevent"),
        record_reader(_casie_rows, "content, and cyberevent.hopper.events with a subtype and a nugget"),
        _CASIE,
    ),
]
