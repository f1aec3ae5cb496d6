"""Events as `subject|predicate|object`: chains of them, Weber's cloze files, and the similarity sets."""

import re
import warnings
import zlib
from collections.abc import Container, Iterable, Iterator

from ..events import MAX_EVENTS, Event
from ..files import RECORD_SUFFIXES, Placed, Row, Source
from ..tables import Header, find_header, split_cells
from .event_table import END_OF_DOCUMENT, holds_event_table, read_event_table
from .layout import Layout

CLOZE_MARKS = ("HOLDOUT_SEP", "NEG_SEP", END_OF_DOCUMENT)
SLOTS = ("subject", "predicate", "object")
COLUMN_NAME = re.compile(r"(subject|predicate|verb|object)[ _]?\d*")
QUOTED = re.compile(r'^"(.*)"$')


def _header(source: Source) -> Header | None:
    return None if source.holds_json else find_header(source.first_lines, COLUMN_NAME, at_least=len(SLOTS))


def _cells(line: str, separator: str) -> list[str]:
    if separator != "|":
        return split_cells(line, separator)
    # Between bars a quotation mark is the sentence's own, unless a pair of them wraps the whole cell.
    cells = [cell.strip() for cell in line.split("|")]
    return [QUOTED.sub(r"\1", cell).replace('""', '"') for cell in cells] if '"' in line else cells


def _rows(
    source: Source, width: int, lines: Iterable[tuple[int, str]] | None = None
) -> Iterator[tuple[int, list[str]]]:
    """The cells of each line below any header, without comments or empty cells beyond `width`.

    A blank line has no cells, and a mark has one.
    """
    header = _header(source)
    separator = header.separator if header else next((mark for mark in "|\t;," if mark in source.head), "|")
    for number, line in source.lines() if lines is None else lines:
        if header and number <= header.line:
            continue
        cells = _cells(line, separator)
        if not any(cells[width:]):
            del cells[width:]
        if any(cells[1:]):
            yield number, cells
        elif not cells[0].startswith(("#", "sep=")):
            yield number, cells[: bool(cells[0])]


def _has_fields(source: Source, *counts: int) -> bool:
    """Whether the first lines have one of these numbers of fields."""
    if source.holds_json or (source.suffix in RECORD_SUFFIXES and not _header(source)):
        return False
    rows = [
        cells for _, cells in _rows(source, max(counts), source.first_lines) if cells not in ([], [END_OF_DOCUMENT])
    ]
    fitting = [len(cells) in counts for cells in rows]
    if "|" in source.head or _header(source):
        return any(fitting[:1]) or 2 * sum(fitting) > len(fitting)
    # Prose has semicolons too. Tabs and commas are common in other layouts, so they need a header or --format.
    return ";" in source.head and "\t" not in source.head and len(fitting) > 2 and all(fitting)


def _events(source: Source, number: int, cells: list[str]) -> list[Row]:
    events = [dict(zip(SLOTS, cells[start:], strict=False)) for start in range(0, len(cells), len(SLOTS))]
    if not all(event["predicate"] for event in events):
        raise source.error(number, f"an event has no predicate in {'|'.join(cells)!r:.80}; fill it in")
    return events


def _check_count(source: Source, number: int, cells: list[str], counts: Container[int], form: str) -> None:
    if len(cells) not in counts:
        found = f"found {len(cells)} fields in {'|'.join(cells)!r:.60}"
        raise source.error(number, f"{found}; write {form}, or start a title or comment with #")


def _read_chains(source: Source) -> Placed:
    """A chain ends at DOC_SEP, or, in a file without that mark, at a blank line."""
    if holds_event_table(source):
        yield from read_event_table(source)
        return
    marks = (line for line in source.lines() if END_OF_DOCUMENT in line[1])
    ending = [END_OF_DOCUMENT] if any(cells == [END_OF_DOCUMENT] for _, cells in _rows(source, 1, marks)) else []
    events: list[Row] = []
    start = 0
    for number, cells in _rows(source, len(SLOTS) + 1):
        if events and (cells == ending or len(events) == MAX_EVENTS):
            yield start, {"events": events}
            events = []
        if cells not in ([], ending):
            _check_count(source, number, cells, (3, 4), "subject|predicate|object, then |sentence if any")
            start = start if events else number
            events.append(_events(source, number, cells[:3])[0] | {"text": "".join(cells[3:])})
    if events:
        yield start, {"events": events}


def _read_cloze(source: Source) -> Placed:
    """Context, HOLDOUT_SEP, the answer, NEG_SEP, distractors, DOC_SEP. The file's last DOC_SEP may be missing."""
    parts: list[list[Event]] = [[]]
    start = 0
    for number, cells in _rows(source, len(SLOTS)):
        if not cells or (cells == [END_OF_DOCUMENT] and not start):
            continue
        start = start or number
        if (line := "|".join(cells)) not in CLOZE_MARKS:
            parts[-1].append(_cloze_event(source, number, cells))
        elif line != (expected := CLOZE_MARKS[len(parts) - 1]):
            raise source.error(number, f"found {line} before {expected}; the order is {', '.join(CLOZE_MARKS)}")
        elif line == END_OF_DOCUMENT:
            yield start, _question(source, start, parts)
            parts, start = [[]], 0
        else:
            parts.append([])
    if start:
        yield start, _question(source, start, parts)


def _cloze_event(source: Source, number: int, cells: list[str]) -> Event:
    if len(cells) == len(SLOTS) and cells[1]:
        return _events(source, number, cells)[0]
    # The published CMCNC has such a line, so it cannot be refused.
    problem = source.error(number, f"{'|'.join(cells)!r:.60} is not subject|predicate|object; read as a plain string")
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
    for number, cells in _rows(source, 12):
        if cells:
            _check_count(source, number, cells, [12], "four events of three fields each")
            events = _events(source, number, cells)
            yield number, {"similar": events[:2], "dissimilar": events[2:]}


def _read_transitive(source: Source) -> Placed:
    for number, cells in _rows(source, 7):
        if cells:
            _check_count(source, number, cells, [7], "two events of three fields, then a rating")
            yield number, {"pair": _events(source, number, cells[:-1]), "rating": cells[-1]}


def _holds_cloze(source: Source) -> bool:
    return bool(re.search(r'^[ \t"]*(HOLDOUT|NEG)_SEP[ \t"|;,]*$', source.head, re.MULTILINE))


def _holds_chains(source: Source) -> bool:
    return not _holds_cloze(source) and _has_fields(source, 3, 4)


LAYOUTS = [
    Layout("weber-cloze", "questions", _holds_cloze, _read_cloze),
    Layout("event-table", "chains", holds_event_table, read_event_table),
    Layout("triples", "chains", _holds_chains, _read_chains),
    Layout("hard-similarity", "similarity contrasts", lambda source: _has_fields(source, 12), _read_hard),
    Layout("transitive-similarity", "rated pairs", lambda source: _has_fields(source, 7), _read_transitive),
]
