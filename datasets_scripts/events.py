"""What an event, a chain and a question look like."""

import math
import re
from collections.abc import Hashable, Mapping
from contextlib import suppress
from numbers import Real
from typing import Any

from .values import (
    DataError,
    Row,
    brief,
    checked_meta,
    checked_objects,
    checked_offset,
    checked_text,
    id_text,
    lower_names,
)

Event = str | Mapping[str, Any]

PROTAGONIST = "X"
SLOT_OF_ROLE = {"subj": "subject", "obj": "object", "iobj": "indirect_object"}
ROLES = tuple(SLOT_OF_ROLE)
WORD_FIELDS = ("predicate", "subject", "object", "preposition", "indirect_object")
MAX_EVENT_CHARACTERS = 10_000
MAX_EVENTS = 100_000
MODALITIES = ("possible", "intended", "future", "conditional", "questioned")
LINK_TYPES = ("cause", "before")
# Where an extracted event came from: its document, its trigger's offsets in the document, and its type.
_ORIGIN = ("document", "start", "end", "type")
EVENT_FIELDS = (*WORD_FIELDS, "role", "negated", "text", *_ORIGIN, "modality", "arguments")

_NO_FIELDS = dict.fromkeys(EVENT_FIELDS)
_TEXT_FIELDS = (*WORD_FIELDS, "role", "text")
_TRUTH: dict[object, bool] = {
    **dict.fromkeys((None, False, "", "false", "no", "0", "0.0"), False),
    **dict.fromkeys((True, "true", "yes", "1", "1.0"), True),
}


def normalize_event(event: Any) -> Row:
    """The event with every field present. A missing `role` is taken from where the protagonist stands."""
    if isinstance(event, str):
        event = {"text": event}
    elif not isinstance(event, (dict, Mapping)):
        raise DataError(f"an event is a string or an object with a predicate, found {brief(event)}")
    if not event.keys() <= _NO_FIELDS.keys():
        event = lower_names(event)
    fields: Row = _NO_FIELDS.copy()
    for name in _TEXT_FIELDS:
        if (value := event.get(name)) is not None:
            fields[name] = _words(value, name)
    if event.get("modality") is not None:
        fields["modality"] = _one_of(MODALITIES, event["modality"], "modality")
    if event.get("arguments") is not None:
        fields["arguments"] = normalize_arguments(event["arguments"])
    negated = event.get("negated")
    negated = negated.strip().lower() if isinstance(negated, str) else negated
    if isinstance(negated, tuple) or not isinstance(negated, Hashable) or negated not in _TRUTH:
        raise DataError(f"negated is {brief(negated)}; use true or false")
    if fields["predicate"] is None:
        if fields["text"] is None or _TRUTH[negated] or any(fields[name] for name in WORD_FIELDS):
            given = {name: value for name, value in event.items() if value is not None}
            raise DataError(f"an event needs a predicate, or must be a non-empty string; found {brief(given)}")
        return fields | _origin(event) | {"role": None}
    role = _one_of(ROLES, fields["role"], "role") if fields["role"] else role_of_protagonist(fields)
    return fields | _origin(event) | {"role": role, "negated": _TRUTH[negated]}


def is_factual(event: Event) -> bool:
    """Whether the text says that the event happened or, with `negated`, that it did not: it has no `modality`."""
    return isinstance(event, str) or not event.get("modality")


def normalize_arguments(value: Any) -> list[Row] | None:
    """An event's participants as written, `[{role, text, start, end, value}]`. Each needs its text or offsets."""
    if (given := checked_objects(value, "arguments", "{role, text, start, end}")) is None:
        return None
    arguments = []
    for argument in given:
        role, text = _words(argument.get("role"), "argument's role"), argument.get("text")
        if text is not None:
            checked_text(text, "an argument's text", MAX_EVENT_CHARACTERS)
        start, end = (
            None if argument.get(name) is None else checked_offset(argument[name], "an argument's offset")
            for name in ("start", "end")
        )
        if role is None or (not text and None in (start, end)):
            raise DataError(f"an argument needs a role, and its text or its start and end; found {brief(argument)}")
        resolved = _words(argument.get("value"), "argument's value")
        arguments.append({"role": role, "text": text, "start": start, "end": end, "value": resolved})
    return arguments


def _one_of(allowed: tuple[str, ...], value: Any, name: str) -> str | None:
    word = (_words(value, name) or "").lower() or None
    if word not in (None, *allowed):
        raise DataError(f"{name} is {brief(value)}; use one of {', '.join(allowed)}")
    return word


def _origin(event: Mapping[str, Any]) -> Row:
    """Where an extracted event came from. Other corpora use these names for other things, which are left out."""
    origin: Row = {}
    for name in _ORIGIN:
        if (value := event.get(name)) is None:
            continue
        if name in ("start", "end"):
            with suppress(DataError):
                origin[name] = checked_offset(value, name)
        elif type(value) in (str, int):
            origin[name] = id_text(value) or None
    return origin


def normalize_events(row: Mapping[str, Any], field: str, at_least: int) -> list[Row]:
    """The events in one of a row's fields, of which there must be `at_least` so many."""
    events = row.get(field)
    if not isinstance(events, list | tuple):
        raise DataError(f"{field!r} must be a list of events, found {'nothing' if events is None else brief(events)}")
    if len(events) < at_least:
        raise DataError(f"{field!r} has {len(events)} events; give {at_least} or more")
    if len(events) > MAX_EVENTS:
        raise DataError(f"{field!r} has {len(events):,} events; the limit is {MAX_EVENTS:,}, so split it")
    return [normalize_event(event) for event in events]


def normalize_chain(row: Mapping[str, Any]) -> Row:
    """A chain's `events`, `protagonist`, `links` and `meta`, checked."""
    events = normalize_events(row, "events", at_least=0)
    links = checked_objects(row.get("links"), "links", "{source, target, type, cue}")
    return {
        "events": events,
        "protagonist": _words(row.get("protagonist"), "protagonist"),
        "links": links and [_link(link, len(events)) for link in links],
        "meta": checked_meta(row.get("meta")),
    }


def _link(link: Row, events: int) -> Row:
    source, target = (checked_offset(link.get(end), f"a link's {end}") for end in ("source", "target"))
    if not (0 <= source < events and 0 <= target < events):
        raise DataError(f"a link joins {source} to {target} in a chain of {events} events; give indexes from 0")
    if (kind := _one_of(LINK_TYPES, link.get("type"), "link type")) is None:
        raise DataError(f"a link has no type; use one of {', '.join(LINK_TYPES)}")
    return {"source": source, "target": target, "type": kind, "cue": _words(link.get("cue"), "link's cue")}


def normalize_question(row: Any) -> Row:
    """A question's `context`, `candidates` and `label`, checked. The label may be None."""
    if not isinstance(row, Mapping):
        raise DataError(f"a question is an object with 'context' and 'candidates', found {brief(row)}")
    context, candidates = normalize_events(row, "context", 1), normalize_events(row, "candidates", 2)
    label = row.get("label")
    if isinstance(label, str):
        label = float(label) if re.fullmatch(r"\d+(\.0*)?", label.strip()) else label.strip() or None
    if label is not None:
        if isinstance(label, bool) or not isinstance(label, Real) or label not in range(len(candidates)):
            raise DataError(f"label is {brief(label)}; use the answer's index, from 0 to {len(candidates) - 1}")
        label = int(float(label))
    return {"context": context, "candidates": candidates, "label": label, **_question_groups(row, len(candidates))}


def _question_groups(row: Mapping[str, Any], candidates: int) -> Row:
    """What `evaluate` reports apart, where given: each distractor's kind, and what the question asks for."""
    groups: Row = {}
    if (kinds := row.get("kinds")) is not None:
        if not isinstance(kinds, list | tuple) or len(kinds) != candidates:
            raise DataError(f"kinds is {brief(kinds)}; give a name or null for each of the {candidates} candidates")
        groups["kinds"] = [_words(kind, "kind") for kind in kinds]
    if (asked := _words(row.get("ask_for"), "ask_for")) is not None:
        groups["ask_for"] = asked
    return groups


def normalize_contrast(row: Mapping[str, Any]) -> Row:
    """A `similar` and a `dissimilar` pair of events, checked."""
    return {"similar": _pair(row, "similar"), "dissimilar": _pair(row, "dissimilar")}


def normalize_rated_pair(row: Mapping[str, Any]) -> Row:
    """A `pair` of events and its `rating`, checked."""
    try:
        rating = float(str(row.get("rating")))
    except ValueError:
        rating = math.nan
    if not math.isfinite(rating):
        raise DataError(f"the rating is {brief(row.get('rating'))}; write a number such as 4.5")
    return {"pair": _pair(row, "pair"), "rating": rating}


def _pair(row: Mapping[str, Any], field: str) -> list[Row]:
    if isinstance(events := row.get(field), list) and len(events) != 2:
        raise DataError(f"{field!r} has {len(events):,} events; give two")
    return normalize_events(row, field, at_least=2)


def event_text(event: Event) -> str:
    """The event written out as words, as the encoders read it: "X not go to school"."""
    if isinstance(event, str):
        return event
    if not event.get("predicate"):
        return event["text"]
    negation = event.get("negated") and ("不" if "\u4e00" <= event["predicate"][0] <= "\u9fff" else "not")
    rest = (event.get(name) for name in ("predicate", "object", "preposition", "indirect_object"))
    return " ".join(filter(None, (event.get("subject"), negation, *rest)))


def _words(value: Any, name: str) -> str | None:
    if value is None:
        return None
    if type(value) is not str or len(value) > MAX_EVENT_CHARACTERS or not value.isascii():
        if isinstance(value, Real) and not isinstance(value, bool):
            value = "" if value != value else str(value)  # NaN is how pandas writes an empty cell
        checked_text(value, f"an event's {name}", MAX_EVENT_CHARACTERS)
    # A sentence is kept as it was written. In a word field, spacing would split one node into two.
    return (value.strip() if name == "text" else " ".join(value.split())) or None


def role_of_protagonist(fields: Row) -> str:
    """The role of the slot that holds `X`, or else "subj"."""
    return next((role for role, slot in SLOT_OF_ROLE.items() if fields[slot] == PROTAGONIST), "subj")
