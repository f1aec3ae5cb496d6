"""A table with a row for each event, under a header of the events' fields."""

import re
from collections.abc import Iterator
from itertools import groupby, islice

from ..events import EVENT_FIELDS, MAX_EVENTS, normalize_event
from ..files import Placed, Source
from ..tables import Header, find_header, table_rows
from ..values import DataError, Row, id_text

END_OF_DOCUMENT = "DOC_SEP"

_OUR_NAMES = {"verb": "predicate", "sentence": "text", "chain_id": "chain"}
_OUR_NAMES |= {f"{name}{end}": "document" for name in ("doc", "document", "story") for end in ("", "_id", "id")}
_EVENT_COLUMN = re.compile(r"subject|predicate|verb|object|preposition|indirect[ _]object|role|negated|modality")
_CHAIN_COLUMNS = ("chain", "id", "document", "protagonist")

_Line = tuple[int | str, Row | str]  # an event's row, or what stands between chains: "" or DOC_SEP


def _our_names(names: list[str]) -> list[str]:
    """A column under another name takes ours, unless a column has that already."""
    names = [name.replace(" ", "_") for name in names]
    for index, name in enumerate(names):
        if name in _OUR_NAMES and _OUR_NAMES[name] not in names:
            names[index] = _OUR_NAMES[name]
    return names


def _header(source: Source) -> Header | None:
    return None if source.holds_json else find_header(source.first_lines, _EVENT_COLUMN)


def holds_event_table(source: Source) -> bool:
    """Whether the file has one column of predicates, beside another of an event's words or its chain's name."""
    if source.holds_json or source.suffix == ".parquet":
        names = _our_names(list(source.first_record))
    else:
        names = _our_names(header.names if (header := _header(source)) else [])
    others = [name for name in names if _EVENT_COLUMN.fullmatch(name) or name == "chain"]
    return names.count("predicate") == 1 and len(others) > 1 and "events" not in names


def _lines(source: Source) -> Iterator[_Line]:
    if (header := _header(source)) is None:
        for place, record in source.records():
            yield place, dict(zip(_our_names(list(record)), record.values(), strict=True))
        return
    names = _our_names(header.names)
    if repeated := [name for name in EVENT_FIELDS if names.count(name) > 1]:
        raise source.error(header.line, f"two columns are named {repeated[0]!r}; rename one")
    # A line may stop short of a last column that holds the sentence.
    fewest = len(names) - (names[-1] == "text")
    names += ["text"] * (header.separator == "|" and len(names) == 3)
    for number, cells in table_rows(
        islice(source.lines(keep_ends=True), header.line, None), header.separator, len(names)
    ):
        if cells is None:
            raise source.quote_error(number)
        first, *rest = [cell.strip() for cell in cells] or [""]
        if not any(rest) and first.startswith("#"):
            continue
        if not any(rest) and first in ("", END_OF_DOCUMENT):
            yield number, first
        elif len(cells) < fewest or any(rest[len(names) - 1 :]):
            raise source.error(number, f"{len(cells)} cells under a header of {len(header.names)}; check the row")
        else:
            yield number, dict(zip(names, [first, *rest], strict=False))


def read_event_table(source: Source) -> Placed:
    """Rows are one chain where their chain columns agree. Without any, a blank line or DOC_SEP ends a chain."""
    lines = list(_lines(source))
    rows = [row for _, row in lines if isinstance(row, dict)]
    columns = {name: [id_text(row.get(name)) for row in rows] for name in dict.fromkeys(rows[0] if rows else ())}
    keys = [name for name in _CHAIN_COLUMNS if any(columns.get(name, ()))]
    if "id" in keys and len(set(columns["id"])) == len(rows):  # it numbers the events
        keys.remove("id")
    others = [name for name in columns if name not in (*EVENT_FIELDS, *keys)]
    ending = END_OF_DOCUMENT if any(row == END_OF_DOCUMENT for _, row in lines) else ""
    for name in others:
        source.leave_out(f"the column {name!r:.60}", sum(map(bool, columns[name])))
    chains: dict[tuple, tuple[int | str, Row]] = {}
    names: Row = {}
    breaks = 0
    for place, row in lines:
        if isinstance(row, str):
            breaks += row == ending
            continue
        # A spreadsheet often names a chain in its first row alone.
        if any(given := [id_text(row.get(key)) for key in keys]):
            names = dict(zip(keys, given, strict=True))
        title = names.get("chain") or names.get("id") or names.get("document")
        key = (*names.values(), 0 if names.get("chain") or names.get("id") else breaks)
        _, chain = chains.setdefault(key, (place, {"id": title, "protagonist": names.get("protagonist"), "events": []}))
        try:
            chain["events"].append(normalize_event(row))
        except DataError as error:
            raise source.error(place, str(error)) from error
    if len(chains) == 1 and not keys and (unclear := [name for name in others if _runs_of_one_value(columns[name])]):
        advice = "rename it to 'chain' if it does, or else remove it"
        raise source.error(None, f"the column {unclear[0]!r:.60} may tell chains apart; {advice}")
    for place, chain in chains.values():
        for start in range(0, len(chain["events"]), MAX_EVENTS):
            yield place, {**chain, "events": chain["events"][start : start + MAX_EVENTS]}


def _runs_of_one_value(column: list[str]) -> bool:
    return all(column) and 1 < len(set(column)) == len(list(groupby(column))) < len(column)
