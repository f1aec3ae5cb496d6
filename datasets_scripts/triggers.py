"""What a text with its event triggers looks like."""

from .events import normalize_arguments
from .values import MAX_LINE_CHARACTERS, DataError, Row, brief, checked_objects, checked_offset, checked_text, id_text

UNTYPED = "Event"


def normalize_triggers(row: Row) -> Row:
    """A text and its triggers in text order, checked. An unlabelled text's `events` is None.

    Events that share a span and a type become one trigger, with the arguments of them all.
    """
    text = checked_text(row.get("text"), "'text'", MAX_LINE_CHARACTERS)
    if "\0" in text:
        raise DataError("'text' holds NUL characters; remove them")
    if (given := checked_objects(row.get("events"), "events", "{start, end, type}")) is None:
        return {"text": text, "events": None}
    triggers: dict[tuple[int, int, str], list[Row] | None] = {}
    for event in given:
        key = (*_span(text, event, event.get("trigger"), "trigger"), _type(event.get("type")))
        arguments = normalize_arguments(event.get("arguments"))
        if triggers.setdefault(key, arguments) is not arguments and arguments:
            triggers[key] = triggers[key] or []
            triggers[key] += arguments  # type: ignore[operator]
    events = [
        {"start": start, "end": end, "type": kind, "arguments": _placed(text, triggers[start, end, kind])}
        for start, end, kind in sorted(triggers)
    ]
    return {"text": text, "events": events}


def _type(name: object) -> str:
    if not isinstance(name, str | int | None):
        raise DataError(f"a trigger's type is {brief(name)}; give one name, and repeat the span for each further type")
    return id_text(name, UNTYPED)


def _placed(text: str, arguments: list[Row] | None) -> list[Row] | None:
    """The distinct arguments, each with the words that its offsets hold."""
    distinct = {}
    for argument in arguments or ():
        role, words, start, end = (argument[name] for name in ("role", "text", "start", "end"))
        if start is not None and end is not None:
            words = text[slice(*_span(text, argument, words, "argument"))]
        distinct[role, words, start, end] = {"role": role, "text": words, "start": start, "end": end}
    return None if arguments is None else list(distinct.values())


def _span(text: str, marked: Row, word: str | None, what: str) -> tuple[int, int]:
    start, end = (checked_offset(marked.get(name), f"the {what}'s {name}") for name in ("start", "end"))
    if word is not None and word != text[start:end]:
        found = f"{start}:{end} holds {text[start:end]!r:.60}"
        raise DataError(f"the {what} is {brief(word)}, but {found}; mend the offsets")
    if not 0 <= start < end <= len(text):
        raise DataError(f"the {what} spans {start}:{end} of {len(text)} characters; mend it (the end is exclusive)")
    return start, end
