"""Triggers in JSON records: our rows, DuEE, FewFC, OmniEvent, OneIE and DyGIE++; and plain lines of text."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..files import DataError, Placed, Row, Source, lower_names
from ..values import checked_offset, parse_json
from . import Layout

CJK = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_LATIN = re.compile("[A-Za-z]{2}")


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


def _event(span: Sequence[Any], kind: Any, word: Any) -> Row:
    start, end = span
    return {"start": start, "end": end, "type": kind, "trigger": word}


def _character_events(event: Row) -> list[Row]:
    """Told apart event by event, since a file's first rows may have none."""
    if "trigger_start_index" in event:
        start = checked_offset(event["trigger_start_index"], "a trigger's offset")
        return [_event((start, start + len(event["trigger"])), event["event_type"], event["trigger"])]
    if "triggers" in event:
        return [_event(one["position"], event["type"], one.get("trigger_word")) for one in event["triggers"]]
    if "mentions" in event:
        mentions = [mention for mention in event["mentions"] if mention["role"] == "trigger"]
        if not mentions:
            raise DataError("an event has no mention with the role 'trigger'; add one, or remove the event")
        return [_event(mention["span"], event["type"], mention.get("word")) for mention in mentions]
    if isinstance(trigger := event.get("trigger"), dict):
        return [_event(trigger["span"], event["type"], trigger.get("word"))]
    return [_event((event["start"], event["end"]), event.get("type"), trigger) | {"arguments": event.get("arguments")}]


def _character_rows(record: Row) -> Iterator[Row]:
    text = record.get("text", record.get("content"))
    if text is None and record.get("sentences"):
        text = " ".join(record["sentences"])
    events = record.get("events", record.get("event_list"))
    if isinstance(events, str):  # a CSV cell
        events = parse_json(events or "[]")
    if events is not None:
        events = [found for event in events for found in _character_events(lower_names(event))]
    yield {"id": record.get("id"), "text": text, "events": events}


def _token_row(name: Any, tokens: list[str], triggers: Sequence[tuple[int, int, str, str | None]]) -> Row:
    text, offsets = join_tokens(tokens)
    events = []
    for *span, kind, word in triggers:
        start, end = (checked_offset(offset, "a trigger's offset") for offset in span)
        if not 0 <= start < end <= len(tokens):
            raise DataError(
                f"a trigger spans tokens {start} to {end}, in a sentence of {len(tokens)}; mend its offsets"
            )
        span = [offsets[start][0], offsets[end - 1][1]]
        spaced_otherwise = word is not None and "".join(word.split()) == "".join(text[slice(*span)].split())
        events.append(_event(span, kind, None if spaced_otherwise else word))
    return {"id": name, "text": text, "events": events}


def _oneie_rows(record: Row) -> Iterator[Row]:
    mentions = [(event["trigger"], event["event_type"]) for event in record["event_mentions"]]
    triggers = [(trigger["start"], trigger["end"], kind, trigger.get("text")) for trigger, kind in mentions]
    yield _token_row(record.get("sent_id", record.get("wnd_id", record.get("id"))), record["tokens"], triggers)


def _dygie_rows(record: Row) -> Iterator[Row]:
    if "sentence" in record:
        sentences, offset = [(record["sentence"], record["event"])], record["s_start"]
    else:
        sentences, offset = list(zip(record["sentences"], record["events"], strict=True)), 0
    for index, (tokens, events) in enumerate(sentences):
        triggers = [(event[0][0] - offset, event[0][-2] + 1 - offset, event[0][-1], None) for event in events]
        yield _token_row(f"{record['doc_key']}-{index}" if "doc_key" in record else None, tokens, triggers)
        offset += len(tokens)


def _reader(rows: Callable[[Row], Iterator[Row]], shape: str) -> Callable[[Source], Placed]:
    def read(source: Source) -> Placed:
        for place, record in source.records():
            try:
                found = list(rows(record))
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


_read_characters = _reader(_character_rows, "a text, and events with start and end, or as in DuEE, FewFC or OmniEvent")

LAYOUTS = [
    *(
        Layout(name, "triggers", _has_labelled_text, _read_characters)
        for name in ("triggers", "duee", "fewfc", "omnievent")
    ),
    Layout(
        "oneie",
        "triggers",
        lambda source: source.has_fields("tokens", "event_mentions"),
        _reader(_oneie_rows, "tokens, and event_mentions with event_type and trigger"),
    ),
    Layout("dygie", "triggers", _is_dygie, _reader(_dygie_rows, "sentences of tokens, and a list of events for each")),
    # Documents, where triggers are asked for.
    Layout("unlabelled", "triggers", _has_text, _read_characters, priority=-2),
    Layout("lines", "triggers", _has_lines, _read_lines, priority=-4, last_resort=True),
]
