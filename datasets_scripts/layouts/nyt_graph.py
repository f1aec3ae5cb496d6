"""Li, Ding and Liu's NYT graph: `encoding_with_args.csv` (id, token) and `data2.csv` (source, target, weight)."""

import math
import re
from array import array
from collections.abc import Iterator
from itertools import islice

import pyarrow as pa

from ..files import DataError, Source
from ..tables import MAX_TITLE_LINES, split_cells
from .layout import Layout

# The published files have no header, and spaces between their cells. A spreadsheet's copy may differ.
_HEADER = re.compile(r'"?(id"?[\s,;]+"?(token|node|word|event)|source"?[\s,;]+"?target)\b.*', re.IGNORECASE)
_ROW = re.compile(r'\s*"?\d+"?(?P<separator>[\s,;])')


def _rows(source: Source, width: int) -> Iterator[tuple[int, list[str]]]:
    """The cells of each row below any header, without the further columns that a header names."""
    titles = source.first_lines[:MAX_TITLE_LINES]
    start, header = next(((number, line) for number, line in titles if _HEADER.fullmatch(line.strip())), (0, ""))
    has_extras = len(re.findall(r"[^\s,;]+", header)) > width
    separator = None
    for number, line in islice(source.lines(), start, None):
        if line.strip(" \t,;"):
            separator = separator or (match["separator"] if (match := _ROW.match(line)) else " ")
            if separator.isspace():
                cells = line.strip().split(maxsplit=-1 if has_extras else width - 1)
            else:
                cells = split_cells(line.strip().rstrip(separator), separator)
            yield number, cells[:width] if has_extras else cells


def read_nyt_tokens(source: Source) -> dict[str, str]:
    """Each id's token, with our space before a particle."""
    tokens: dict[str, str] = {}
    for number, cells in _rows(source, 2):
        if len(cells) != 2 or not cells[0].isdecimal() or not cells[1]:
            raise source.error(number, f"expected an id and a token, found {' '.join(cells)!r:.60}")
        if tokens.setdefault(cells[0], token := cells[1].replace("+", " ")) != token:
            raise source.error(number, f"the id {cells[0]} is both {tokens[cells[0]]!r} and {token!r}; choose one")
    return tokens


def read_nyt_graph(sources: list[Source]) -> pa.Table:
    """The edges, with their weights as counts. The files may come in either order."""
    if len(sources) != 2:
        raise DataError(f"{sources[0].path}: Li et al.'s graph needs both encoding_with_args.csv and data2.csv")
    token_file, edge_file = sorted(sources, key=lambda one: (one.stem.lower() == "data2", _share_of_edges(one)))
    tokens = read_nyt_tokens(token_file)
    position = {token_id: index for index, token_id in enumerate(tokens)}
    starts, ends, weights = array("i"), array("i"), array("d")
    for number, cells in _rows(edge_file, 3):
        try:
            start, end, weight = cells
            starts.append(position[start])
            ends.append(position[end])
            weights.append(float(weight))
            if not 0 <= weights[-1] < math.inf:
                raise ValueError(weight)
        except (ValueError, KeyError) as error:
            message = f"expected two ids from {token_file.path.name} and a weight, found {' '.join(cells)!r:.60}"
            raise edge_file.error(number, message) from error
    if not any(weights):
        raise edge_file.error(None, "found no edge with a weight")
    names = pa.array(tokens.values(), pa.string())
    edges = {"source": names.take(pa.array(starts)), "target": names.take(pa.array(ends)), "count": weights}
    # An edge that was never seen is no edge, and its node's weights would be 0 / 0.
    return pa.table(edges).filter(pa.array([weight > 0 for weight in weights]))


def _share_of_edges(source: Source) -> float:
    starts_with_two_ids = [bool(re.match(r'\W*\d+\W+\d+[\s,;"]+\d', line)) for _, line in source.first_lines]
    return sum(starts_with_two_ids) / max(len(starts_with_two_ids), 1)


def _is_graph_file(source: Source) -> bool:
    if not source.path.name.lower().startswith(("encoding_with_args", "data2.")):
        return False
    lines = [line.strip() for _, line in source.first_lines]
    # A table of documents may be named data2.csv too.
    return any(map(_HEADER.fullmatch, lines)) or any(_ROW.match(line) for line in lines[:1]) or source.mostly(r"\d+ .*")


LAYOUTS = [Layout("nyt-graph", "edges", _is_graph_file, priority=1)]
