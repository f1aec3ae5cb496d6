"""Finding a table's header and separator, below any titles."""

import csv
import re
from collections.abc import Sequence
from typing import NamedTuple

SEPARATORS = ",;\t|"
MAX_TITLE_LINES = 20


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str]  # in lower case


def split_cells(line: str, separator: str) -> list[str]:
    if '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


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
