"""Li, Ding and Liu's NYT graph: `encoding_with_args.csv` (id, token) and `data2.csv` (source, target, weight)."""

import math
import re
from array import array

import pyarrow as pa

from ..files import DataError, Source
from . import Layout


def read_nyt_tokens(source: Source) -> dict[str, str]:
    """Each id's token, with our space before a particle."""
    tokens = {}
    for number, line in source.lines():
        if cells := line.split(maxsplit=1):
            if len(cells) != 2 or not cells[0].isdecimal():
                raise source.error(number, f"expected an id and a token, found {line!r:.60}")
            tokens[cells[0]] = cells[1].strip().replace("+", " ")
    return tokens


def read_nyt_graph(sources: list[Source]) -> pa.Table:
    """The edges, with their weights as counts. The files may come in either order."""
    if len(sources) != 2:
        raise DataError(f"{sources[0].path}: Li et al.'s graph needs both encoding_with_args.csv and data2.csv")
    token_file, edge_file = sorted(sources, key=lambda source: len(source.head.partition("\n")[0].split()))
    tokens = read_nyt_tokens(token_file)
    position = {token_id: index for index, token_id in enumerate(tokens)}
    starts, ends, weights = array("i"), array("i"), array("d")
    for number, line in edge_file.lines():
        if cells := line.split():
            try:
                start, end, weight = cells
                starts.append(position[start])
                ends.append(position[end])
                weights.append(float(weight))
                if not 0 <= weights[-1] < math.inf:
                    raise ValueError(weight)
            except (ValueError, KeyError) as error:
                message = f"expected two ids from {token_file.path.name} and a weight, found {line!r:.60}"
                raise edge_file.error(number, message) from error
    names = pa.array(tokens.values(), pa.string())
    return pa.table({"source": names.take(pa.array(starts)), "target": names.take(pa.array(ends)), "count": weights})


def _is_graph_file(source: Source) -> bool:
    named = source.path.name.startswith(("encoding_with_args", "data2."))
    return named and re.match(r"\d+[ \t]", source.head) is not None


LAYOUTS = [Layout("nyt-graph", "edges", _is_graph_file, priority=1)]
