"""What an event, a chain and a question look like.

In Arrow every event is a struct; a plain string is one with only `text`.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np
from datasets import Features, List, Value

from .files import Row, lower_names
from .values import DataError, brief, checked_offset, checked_text, id_text

Event = str | Mapping[str, Any]

PROTAGONIST = "X"
SLOT_OF_ROLE = {"subj": "subject", "obj": "object", "iobj": "indirect_object"}
ROLES = tuple(SLOT_OF_ROLE)
WORD_FIELDS = ("predicate", "subject", "object", "preposition", "indirect_object")
MAX_EVENT_CHARACTERS = 10_000
MAX_EVENTS = 100_000

EVENT_FEATURES = {
    **{name: Value("string") for name in (*WORD_FIELDS, "role")},
    "negated": Value("bool"),
    "text": Value("string"),
    # Where an extracted event came from: its document, its trigger's offsets in the document, and its type.
    "document": Value("string"),
    "start": Value("int64"),
    "end": Value("int64"),
    "type": Value("string"),
}
CHAIN_FEATURES = Features({"id": Value("string"), "events": List(EVENT_FEATURES)})
QUESTION_FEATURES = Features(
    {
        "id": Value("string"),
        "context": List(EVENT_FEATURES),
        "candidates": List(EVENT_FEATURES),
        "label": Value("int64"),
    }
)
_NO_FIELDS = dict.fromkeys(EVENT_FEATURES)
_TRUTH: dict[object, bool] = {None: False, "": False, False: False, "false": False, True: True, "true": True}


def normalize_event(event: Any) -> Row:
    """The event with every field present. A missing `role` is taken from where the protagonist stands."""
    if isinstance(event, str):
        event = {"text": event}
    elif not isinstance(event, Mapping):
        raise DataError(f"an event is a string or an object with a predicate, found {brief(event)}")
    if not event.keys() <= _NO_FIELDS.keys():
        event = lower_names(event)
    fields: Row = {name: _words(event.get(name), name) for name in (*WORD_FIELDS, "role", "text")}
    if fields["predicate"] is None:
        if fields["text"] is None or any(fields[name] for name in WORD_FIELDS):
            given = {name: value for name, value in event.items() if value is not None}
            raise DataError(f"an event needs a predicate, or must be a non-empty string; found {brief(given)}")
        return {**_NO_FIELDS, "text": fields["text"]}
    role = (fields["role"] or role_of_protagonist(fields)).lower()
    if role not in ROLES:
        raise DataError(f"role is {role!r:.30}; use one of {', '.join(ROLES)}")
    negated = event.get("negated")
    negated = negated.strip().lower() if isinstance(negated, str) else negated
    if not isinstance(negated, str | int | float | np.bool_ | None) or negated not in _TRUTH:
        raise DataError(f"negated is {brief(negated)}; use true or false")
    return {**_NO_FIELDS, **fields, **_origin(event), "role": role, "negated": _TRUTH[negated]}


def _origin(event: Mapping[str, Any]) -> Row:
    """Where an extracted event came from. Other corpora use these names for other things, which are left out."""
    origin: Row = {}
    for name in "document", "start", "end", "type":
        if (value := event.get(name)) is None:
            continue
        if name in ("start", "end"):
            with suppress(DataError):
                origin[name] = checked_offset(value, name)
        elif type(value) in (str, int):
            origin[name] = id_text(value)
    return origin


def normalize_events(row: Mapping[str, Any], field: str, at_least: int) -> list[Row]:
    events = row.get(field)
    if not isinstance(events, list | tuple):
        raise DataError(f"{field!r} must be a list of events, found {'nothing' if events is None else brief(events)}")
    if len(events) < at_least:
        raise DataError(f"{field!r} has {len(events)} events; give {at_least} or more")
    if len(events) > MAX_EVENTS:
        raise DataError(f"{field!r} has {len(events):,} events; the limit is {MAX_EVENTS:,}, so split it")
    return [normalize_event(event) for event in events]


def normalize_question(row: Any) -> Row:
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
    return {"context": context, "candidates": candidates, "label": label}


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
    return next((role for role, slot in SLOT_OF_ROLE.items() if fields[slot] == PROTAGONIST), "subj")
