"""What an event, a chain and a question look like.

In Arrow every event is a struct; a plain string is one with only `text`.
"""

from collections.abc import Mapping
from numbers import Real
from typing import Any

from datasets import Features, List, Value

from .files import DataError, Row

Event = str | Mapping[str, Any]

PROTAGONIST = "X"
ROLES = ("subj", "obj", "iobj")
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
_ORIGIN_FIELDS = (("document", str), ("start", int), ("end", int), ("type", str))
_TRUTH = {None: False, "": False, False: False, "false": False, True: True, "true": True}


def normalize_event(event: Any) -> Row:
    """The event with every field present. A missing `role` is taken from where the protagonist stands."""
    if isinstance(event, str):
        event = {"text": event}
    elif not isinstance(event, Mapping):
        raise DataError(f"an event is a string or an object with a predicate, found {event!r:.60}")
    if not event.keys() <= _NO_FIELDS.keys():
        event = {str(name).strip().lower(): value for name, value in event.items()}
    fields: Row = {name: _words(event.get(name), name) for name in (*WORD_FIELDS, "role", "text")}
    if fields["predicate"] is None:
        if fields["text"] is None or any(fields[name] for name in WORD_FIELDS):
            raise DataError(f"an event needs a predicate, or must be a non-empty string; found {dict(event)!r:.80}")
        return {**_NO_FIELDS, "text": fields["text"]}
    role = (fields["role"] or _role_of_protagonist(fields)).lower()
    if role not in ROLES:
        raise DataError(f"role is {role!r:.30}; use one of {', '.join(ROLES)}")
    negated = event.get("negated")
    negated = negated.strip().lower() if isinstance(negated, str) else negated
    if isinstance(negated, list | dict) or negated not in _TRUTH:
        raise DataError(f"negated is {negated!r:.30}; use true or false")
    origin = {name: value for name, kind in _ORIGIN_FIELDS if type(value := event.get(name)) is kind}
    return {**_NO_FIELDS, **fields, **origin, "role": role, "negated": _TRUTH[negated]}


def normalize_events(row: Mapping[str, Any], field: str, at_least: int) -> list[Row]:
    events = row.get(field)
    if not isinstance(events, list | tuple):
        raise DataError(
            f"{field!r} must be a list of events, found {'nothing' if events is None else repr(events):.60}"
        )
    if not at_least <= len(events) <= MAX_EVENTS:
        raise DataError(f"{field!r} has {len(events):,} events; give between {at_least} and {MAX_EVENTS:,}")
    return [normalize_event(event) for event in events]


def normalize_question(row: Any) -> Row:
    if not isinstance(row, Mapping):
        raise DataError(f"a question is an object with 'context' and 'candidates', found {row!r:.60}")
    context, candidates = normalize_events(row, "context", 1), normalize_events(row, "candidates", 2)
    label = row.get("label")
    if isinstance(label, str):
        label = int(label) if label.strip().isdecimal() else label.strip() or None
    if label is not None:
        if isinstance(label, bool) or not isinstance(label, Real) or label not in range(len(candidates)):
            raise DataError(f"label is {label!r:.30}; use the answer's index, from 0 to {len(candidates) - 1}")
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
    if not isinstance(value, str):
        if isinstance(value, bool) or not isinstance(value, Real):
            raise DataError(f"an event's {name} must be text, found {value!r:.60}")
        value = str(value)
    if len(value) > MAX_EVENT_CHARACTERS:
        raise DataError(f"an event's {name} has {len(value):,} characters; the limit is {MAX_EVENT_CHARACTERS:,}")
    if not value.isascii():
        value.encode()  # Raises here, where the row is known, on half of a surrogate pair.
    # A sentence is kept as it was written. In a word field, spacing would split one node into two.
    return (value.strip() if name == "text" else " ".join(value.split())) or None


def _role_of_protagonist(fields: Row) -> str:
    slots = zip(ROLES, ("subject", "object", "indirect_object"), strict=True)
    return next((role for role, slot in slots if fields[slot] == PROTAGONIST), "subj")
