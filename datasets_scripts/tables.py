"""Tables of text: their header and separator below any titles, and their rows."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

SEPARATORS = ",;\t|"
MAX_TITLE_LINES = 20


class Header(NamedTuple):
    """A table's header: its line's number, the separator and the columns' names."""

    line: int
    separator: str
    names: list[str]  # in lower case


def split_cells(line: str, separator: str) -> list[str]:
    """The cells of one line. Quotes that do not wrap whole cells are the text's own."""
    cells = _parse([line.rstrip(" ")], separator) if '"' in line else None
    return [cell.strip() for cell in cells or line.split(separator)]


def find_header(lines: Sequence[tuple[int, str]], known: re.Pattern[str], at_least: int = 1) -> Header | None:
    """Of a file's first lines that are not blank, the one with the most known column names."""
    filled = {number for number, line in lines if line.strip(SEPARATORS + " ")}

    def names_known(header: Header) -> int:
        return len(set(filter(known.fullmatch, header.names)))

    candidates = [
        Header(number, separator, split_cells(line.lower(), separator))
        for number, line in lines[:MAX_TITLE_LINES]
        for separator in SEPARATORS
    ]
    # A title such as "Events" is a known name too, but has a blank line under it.
    best = max(
        (header for header in candidates if names_known(header) >= at_least),
        key=lambda header: (names_known(header), header.line + 1 in filled, -header.line, len(header.names)),
        default=None,
    )
    while best and not best.names[-1]:
        best.names.pop()
    return best


def table_rows(lines: Iterable[tuple[int, str]], separator: str, width: int) -> Iterator[tuple[int, list[str] | None]]:
    """Each row's first line and its cells, or None where its quotes are broken. A stray quote spoils only its own line.

    Args:
        lines: Numbered lines, with their ends.
        separator: Between tabs, a row that is not quoted as a spreadsheet would is read as it stands.
        width: The header's number of cells.
    """
    remaining: Iterator[tuple[int, str]] = iter(lines)
    held: list[tuple[int, str]] = []
    while first := (held.pop() if held else next(remaining, None)):
        if '"' not in first[1]:
            yield first[0], [cell.lstrip(" ") for cell in first[1].rstrip("\r\n").rstrip(" ").split(separator)]
            continue
        taken = [first]
        cells = _parse(_continued(taken, remaining), separator)
        if len(taken) == 1:
            yield first[0], _plain(first[1], separator) if cells is None else cells
            continue
        # A quotation that opens in one sentence and closes in a later one looks like a cell of several lines.
        are_rows = (
            separator == "\t" and width > 1 and all(line.count("\t") == width - 1 for _, line in taken if line.strip())
        )
        if cells is not None and len(cells) >= width and not any(map(str.strip, cells[width:])) and not are_rows:
            yield first[0], cells
            continue
        held.append(taken.pop())  # its quote may open a good cell of several lines
        for number, line in taken:
            cells = _parse(_continued([(number, line)], iter(())), separator)
            yield number, _plain(line, separator) if cells is None else cells


def _continued(taken: list[tuple[int, str]], remaining: Iterator[tuple[int, str]]) -> Iterator[str]:
    """The line in `taken`, and as many more as are asked for, which join it. Spaces after a row's last cell go."""
    quotes = 0
    while True:
        line = taken[-1][1]
        quotes += line.count('"')
        bare = line.rstrip("\r\n")
        yield line if quotes % 2 else bare.rstrip(" ") + line[len(bare) :]
        if (following := next(remaining, None)) is None:
            return
        taken.append(following)


def _parse(lines: Iterable[str], separator: str) -> list[str] | None:
    try:
        return next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return None


def _plain(line: str, separator: str) -> list[str] | None:
    return [cell.strip() for cell in line.split(separator)] if separator == "\t" else None
