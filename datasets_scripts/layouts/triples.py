"""Events as `subject|predicate|object`: chains of them, Weber's cloze files, and the similarity sets."""

import re
import warnings
import zlib
from collections.abc import Iterable, Iterator

from ..events import MAX_EVENTS, Event
from ..files import Row, Source
from . import Layout

END_OF_DOCUMENT = "DOC_SEP"
CLOZE_MARKS = ("HOLDOUT_SEP", "NEG_SEP", END_OF_DOCUMENT)
HEADER = re.compile(r"\s*subject\s*\|\s*(predicate|verb)\s*\|\s*object\s*(\|\s*(text|sentence)\s*)?", re.IGNORECASE)
COMMENT = re.compile(r"#[^|]*|sep=\|")
QUOTED = re.compile(r'^"(.*)"$')

Placed = Iterator[tuple[int | str, Row]]


def _cells(line: str) -> list[str]:
    cells = [cell.strip() for cell in line.split("|")]
    return [QUOTED.sub(r"\1", cell).replace('""', '"') for cell in cells] if '"' in line else cells


def _content(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Stripped lines, without comments. A spreadsheet's empty row is a blank line."""
    for number, line in lines:
        if not COMMENT.fullmatch(line := line.strip()):
            yield number, line if line.strip("| \t") else ""


def _first_line_has(source: Source, *counts: int) -> bool:
    if source.suffix in (".csv", ".tsv", ".json", ".jsonl") or re.match(r'(\[\s*)?\{\s*"', source.head):
        return False
    lines = _content(enumerate(source.head.split("\n")))
    return len(_cells(next((line for _, line in lines if line), ""))) in counts


def _events(source: Source, number: int, cells: list[str]) -> list[Row]:
    events = [
        dict(zip(("subject", "predicate", "object"), cells[start:], strict=False)) for start in range(0, len(cells), 3)
    ]
    if not all(event["predicate"] for event in events):
        raise source.error(number, f"an event has no predicate in {'|'.join(cells)!r:.80}; fill it in")
    return events


def _checked_cells(source: Source, number: int, line: str, counts: tuple[int, ...], form: str) -> list[str]:
    if len(cells := _cells(line)) not in counts:
        raise source.error(number, f"found {len(cells)} fields in {line!r:.60}; write {form}")
    return cells


def _read_chains(source: Source) -> Placed:
    """A chain ends at DOC_SEP, or, in a file without that mark, at a blank line."""
    ending = END_OF_DOCUMENT if any(line.strip() == END_OF_DOCUMENT for _, line in source.lines()) else ""
    events: list[Row] = []
    start = 0
    for number, line in _content(source.lines()):
        if events and (line == ending or len(events) == MAX_EVENTS):
            yield start, {"events": events}
            events = []
        if line not in ("", ending) and (start or not HEADER.fullmatch(line)):
            cells = _checked_cells(source, number, line, (3, 4), "subject|predicate|object, then |sentence if any")
            start = start if events else number
            events.append(_events(source, number, cells[:3])[0] | {"text": "".join(cells[3:])})
    if events:
        yield start, {"events": events}


def _read_cloze(source: Source) -> Placed:
    """Context, HOLDOUT_SEP, the answer, NEG_SEP, distractors, DOC_SEP. The file's last DOC_SEP may be missing."""
    parts: list[list[Event]] = [[]]
    start = 0
    for number, line in _content(source.lines()):
        if not line or (line == END_OF_DOCUMENT and not start):
            continue
        start = start or number
        if line not in CLOZE_MARKS:
            parts[-1].append(_cloze_event(source, number, line))
        elif line != (expected := CLOZE_MARKS[len(parts) - 1]):
            raise source.error(number, f"found {line} before {expected}; the order is {', '.join(CLOZE_MARKS)}")
        elif line == END_OF_DOCUMENT:
            yield start, _question(source, start, parts)
            parts, start = [[]], 0
        else:
            parts.append([])
    if start:
        yield start, _question(source, start, parts)


def _cloze_event(source: Source, number: int, line: str) -> Event:
    if len(cells := _cells(line)) == 3 and cells[1]:
        return _events(source, number, cells)[0]
    # The published CMCNC has such a line, so it cannot be refused.
    problem = source.error(number, f"{line!r:.60} is not subject|predicate|object; read as a plain string")
    warnings.warn(str(problem), stacklevel=2)
    return " ".join(filter(None, cells))


def _question(source: Source, start: int, parts: list[list[Event]]) -> Row:
    if len(parts) < len(CLOZE_MARKS):
        raise source.error(start, f"this question has no {CLOZE_MARKS[len(parts) - 1]}; is the file cut short?")
    context, answers, distractors = parts
    if len(answers) != 1:
        raise source.error(start, f"this question has {len(answers)} answers after HOLDOUT_SEP; give one")
    # In the file the answer always comes first. It moves to a place that depends on the question alone.
    label = zlib.crc32(ascii(parts).encode()) % (len(distractors) + 1)
    return {"context": context, "candidates": distractors[:label] + answers + distractors[label:], "label": label}


def _read_hard(source: Source) -> Placed:
    for number, line in _content(source.lines()):
        if line:
            cells = _checked_cells(source, number, line, (12,), "four events of three fields each")
            events = _events(source, number, cells)
            yield number, {"similar": events[:2], "dissimilar": events[2:]}


def _read_transitive(source: Source) -> Placed:
    for number, line in _content(source.lines()):
        if line:
            *cells, rating = _checked_cells(source, number, line, (7,), "two events of three fields, then a rating")
            yield number, {"pair": _events(source, number, cells), "rating": rating}


def _holds_cloze(source: Source) -> bool:
    return bool(re.search(r"^[ \t]*(HOLDOUT|NEG)_SEP[ \t]*$", source.head, re.MULTILINE))


LAYOUTS = [
    Layout("weber-cloze", "questions", _holds_cloze, _read_cloze),
    Layout(
        "triples", "chains", lambda source: _first_line_has(source, 3, 4) and not _holds_cloze(source), _read_chains
    ),
    Layout("hard-similarity", "similarity contrasts", lambda source: _first_line_has(source, 12), _read_hard),
    Layout("transitive-similarity", "rated pairs", lambda source: _first_line_has(source, 7), _read_transitive),
    Layout("contrasts", "similarity contrasts", lambda source: source.has_fields("similar", "dissimilar")),
    Layout("rated-pairs", "rated pairs", lambda source: source.has_fields("pair", "rating")),
]
