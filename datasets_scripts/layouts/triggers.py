"""Triggers in JSON records: our rows, DuEE, FewFC, OmniEvent, OneIE and DyGIE++; and plain lines of text."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..files import Placed, Source
from ..values import DataError, Row, checked_offset, lower_names, parse_json
from .layout import Layout, under

CJK = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_LATIN = re.compile("[A-Za-z]{2}")

_CHARACTER_EVENT = (
    *("start", "end", "type", "event_type", "trigger", "trigger_start_index", "args"),
    *under("arguments", "role text start end argument argument_start_index"),
    *under("mentions", "role span word"),
    *under("triggers", "id position trigger_word arguments.id arguments.role arguments.mentions"),
)
_CHARACTER_FIELDS = (
    "id",
    "text",
    "content",
    "sentences",
    *under("events", _CHARACTER_EVENT),
    *under("event_list", _CHARACTER_EVENT),
)
_ONEIE_FIELDS = ("id", "sent_id", "wnd_id", "tokens", *under("event_mentions", "id event_type trigger arguments"))
_DYGIE_FIELDS = ("doc_key", "sentences", "events", "sentence", "s_start", "event")


def is_chinese(tokens: Sequence[str]) -> bool:
    """Whether a fifth of the tokens or more hold Chinese or Japanese characters."""
    return 5 * sum(bool(re.search(f"[{CJK}]", token)) for token in tokens) >= len(tokens)


def join_tokens(tokens: Sequence[str], spaced: bool | None = None) -> tuple[str, list[tuple[int, int]]]:
    """A text, and each token's offsets in it. Chinese gets no spaces, except between two Latin words."""
    if spaced is None:
        spaced = not is_chinese(tokens)
    pieces, offsets, end = [], [], 0
    for index, token in enumerate(tokens):
        gap = index > 0 and (spaced or bool(_LATIN.match(token) and _LATIN.fullmatch(tokens[index - 1][-2:])))
        pieces.append(" " * gap + token)
        offsets.append((end + gap, end := end + gap + len(token)))
    return "".join(pieces), offsets


def nearest_span(text: str, words: str, start: Any) -> Row:
    """The `text`, `start` and `end` of words that stand at `start`, or within a few characters of it."""
    start = checked_offset(start, "an offset")
    nearby = (start + shift for shift in (0, -1, 1, -2, 2, -3, 3))
    start = next((at for at in nearby if at >= 0 and text.startswith(words, at)), start)
    return {"text": words, "start": start, "end": start + len(words)}


def _event(span: Sequence[Any], kind: Any, word: Any, arguments: Any = None) -> Row:
    start, end = span
    return {"start": start, "end": end, "type": kind, "trigger": word, "arguments": arguments}


def _argument(role: Any, span: Sequence[Any], words: Any = None) -> Row:
    start, end = span
    return {"role": role, "text": words, "start": start, "end": end}


def _character_events(event: Row, text: str) -> list[Row]:
    """Told apart event by event, since a file's first rows may have none."""
    given = event.get("arguments")
    if "trigger_start_index" in event:  # DuEE
        start = checked_offset(event["trigger_start_index"], "a trigger's offset")
        arguments = given and [_duee_argument(one, text) for one in given]
        return [_event((start, start + len(event["trigger"])), event["event_type"], event["trigger"], arguments)]
    if "triggers" in event:  # OmniEvent
        return [
            _event(one["position"], event["type"], one.get("trigger_word"), _omnievent_arguments(one.get("arguments")))
            for one in event["triggers"]
        ]
    if "mentions" in event:  # FewFC
        mentions = [_argument(one["role"], one["span"], one.get("word")) for one in event["mentions"]]
        arguments = [mention for mention in mentions if mention["role"] != "trigger"]
        if not (triggers := [mention for mention in mentions if mention["role"] == "trigger"]):
            raise DataError("an event has no mention with the role 'trigger'; add one, or remove the event")
        return [_event((one["start"], one["end"]), event["type"], one["text"], arguments) for one in triggers]
    if isinstance(trigger := event.get("trigger"), dict):  # CasEE
        by_role = event.get("args") or {}
        arguments = [_argument(role, one["span"], one.get("word")) for role in by_role for one in by_role[role]]
        return [_event(trigger["span"], event["type"], trigger.get("word"), arguments if "args" in event else None)]
    return [_event((event["start"], event["end"]), event.get("type"), trigger, given)]


def _duee_argument(argument: Row, text: str) -> Row:
    """One that has no offset, or is not found near it, keeps its words alone."""
    words, start = argument["argument"], argument.get("argument_start_index")
    span = {} if start is None else nearest_span(text, words, start)
    return {"role": argument["role"], "text": words, **(span if span and text.startswith(words, span["start"]) else {})}


def _omnievent_arguments(given: list[Row] | None) -> list[Row] | None:
    return given and [_argument(one["role"], mention["position"]) for one in given for mention in one["mentions"]]


def _character_rows(record: Row, source: Source) -> Iterator[Row]:
    text = record.get("text", record.get("content"))
    if text is None and record.get("sentences"):
        text = " ".join(record["sentences"])
    events = record.get("events", record.get("event_list"))
    if isinstance(events, str):  # a CSV cell
        events = parse_json(events or "[]")
    if events is not None:
        events = [found for event in events for found in _character_events(lower_names(event), text or "")]
    yield {"id": record.get("id"), "text": text, "events": events}


def _token_row(name: Any, tokens: list[str], events: list[Row]) -> Row:
    """A row from events whose offsets count tokens."""
    text, offsets = join_tokens(tokens)
    for event in events:
        for marked in event, *(event["arguments"] or ()):
            start, end = (checked_offset(marked[side], "a token's offset") for side in ("start", "end"))
            if not 0 <= start < end <= len(tokens):
                what = "a trigger" if marked is event else "an argument"
                raise DataError(f"{what} spans tokens {start} to {end} of {len(tokens)}; mend its offsets")
            marked |= {"start": offsets[start][0], "end": offsets[end - 1][1]}
        if "".join((event["trigger"] or "").split()) == "".join(text[event["start"] : event["end"]].split()):
            event["trigger"] = None  # it is the same word, however it was spaced
    return {"id": name, "text": text, "events": events}


def _oneie_rows(record: Row, source: Source) -> Iterator[Row]:
    entities = {entity.get("id"): entity for entity in record.get("entity_mentions") or ()}

    def argument(given: Row) -> Row:
        entity = given if "start" in given else entities[given["entity_id"]]
        return _argument(given["role"], (entity["start"], entity["end"]))

    events = []
    for event in record["event_mentions"]:
        trigger, given = event["trigger"], event.get("arguments")
        placed = [one for one in given or () if "start" in one or one.get("entity_id") in entities]
        source.leave_out("arguments without offsets", len(given or ()) - len(placed))
        arguments = given and list(map(argument, placed))
        events.append(_event((trigger["start"], trigger["end"]), event["event_type"], trigger.get("text"), arguments))
    yield _token_row(record.get("sent_id", record.get("wnd_id", record.get("id"))), record["tokens"], events)


def _dygie_rows(record: Row, source: Source) -> Iterator[Row]:
    if "sentence" in record:
        sentences, offset = [(record["sentence"], record["event"])], record["s_start"]
    else:
        sentences, offset = list(zip(record["sentences"], record["events"], strict=True)), 0
    for index, (tokens, given) in enumerate(sentences):
        events = []
        for event in given:
            (span, kind), *rest = (((item[0] - offset, item[-2] + 1 - offset), item[-1]) for item in event)
            arguments = [_argument(role, (start, end)) for (start, end), role in rest if 0 <= start < len(tokens)]
            source.leave_out("arguments outside their trigger's sentence", len(rest) - len(arguments))
            events.append(_event(span, kind, None, arguments))
        yield _token_row(f"{record['doc_key']}-{index}" if "doc_key" in record else None, tokens, events)
        offset += len(tokens)


def record_reader(rows: Callable[[Row, Source], Iterator[Row]], shape: str) -> Callable[[Source], Placed]:
    """A layout's reader, from a function that gives one record's rows. `shape` tells the user what a record holds."""

    def read(source: Source) -> Placed:
        for place, record in source.records():
            try:
                found = list(rows(record, source))
            except DataError as error:
                raise source.error(place, str(error)) from error
            except (LookupError, TypeError, ValueError, AttributeError) as error:
                problem = f"found no {error}" if isinstance(error, KeyError) else str(error)
                raise source.error(place, f"expected {shape} ({problem}); mend the row") from error
            yield from ((place, row) for row in found)

    return read


def _read_lines(source: Source) -> Placed:
    return (
        (number, {"id": f"{source.path.name}:{number}", "text": line.rstrip()})
        for number, line in source.lines()
        if line.strip()
    )


def _has_labelled_text(source: Source) -> bool:
    labelled = source.has_any_field("events", "event_list") or re.search(r'(?i)"(events|event_list)"\s*:', source.head)
    return source.has_any_field("text", "content") and bool(labelled)


def _has_text(source: Source) -> bool:
    return source.has_any_field("text", "content", "sentences")


def _has_lines(source: Source) -> bool:
    return source.suffix in (".txt", "") and bool(source.first_lines)


def _is_dygie(source: Source) -> bool:
    return source.has_fields("sentences", "events") or source.has_fields("sentence", "s_start", "event")


_read_characters = record_reader(
    _character_rows, "a text, and events with start and end, or as in DuEE, FewFC or OmniEvent"
)

LAYOUTS = [
    *(
        Layout(name, "triggers", _has_labelled_text, _read_characters, _CHARACTER_FIELDS)
        for name in ("triggers", "duee", "fewfc", "omnievent")
    ),
    Layout(
        "oneie",
        "triggers",
        lambda source: source.has_fields("tokens", "event_mentions"),
        record_reader(_oneie_rows, "tokens, and event_mentions with event_type and trigger"),
        _ONEIE_FIELDS,
    ),
    Layout(
        "dygie",
        "triggers",
        _is_dygie,
        record_reader(_dygie_rows, "sentences of tokens, and a list of events for each"),
        _DYGIE_FIELDS,
    ),
    # Documents, where triggers are asked for.
    Layout("unlabelled", "triggers", _has_text, _read_characters, _CHARACTER_FIELDS, priority=-2),
    Layout("lines", "triggers", _has_lines, _read_lines, priority=-4, last_resort=True),
]
