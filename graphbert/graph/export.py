"""One relation's edges in other tools' formats."""

import csv
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any
from xml.sax.saxutils import escape, quoteattr

import pyarrow as pa
import pyarrow.compute as pc

from datasets_scripts.output import atomic_output, require_free_folder

from .event_graph import EventGraph

if TYPE_CHECKING:
    import networkx as nx

_NODE_FIELDS = {"label": "string", "count": "double"}
_EDGE_FIELDS = {"count": "double", "weight": "double", "sentences": "string", "lift": "double"}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def to_networkx(graph: EventGraph) -> "nx.DiGraph":
    """The graph as a `networkx.DiGraph` over its node keys. Needs the `export` extra."""
    try:
        import networkx as nx
    except ImportError:
        raise ValueError('to_networkx needs networkx: run `pip install ".[export]"` in graphbert\'s folder') from None
    network, keys = nx.DiGraph(), graph.nodes.to_pylist()
    network.add_nodes_from((key, dict(zip(_NODE_FIELDS, fields, strict=True))) for _, key, *fields in node_rows(graph))
    network.add_edges_from(
        (keys[source], keys[target], dict(zip(_EDGE_FIELDS, fields, strict=True)))
        for source, target, *fields in edge_rows(graph)
    )
    return network


def write_graphml(graph: EventGraph, path: str | os.PathLike[str]) -> None:
    """Write the graph for Gephi, Cytoscape or yEd. Control characters become escapes such as `\\x07`."""
    ids = [quoteattr(_fit_for_xml(key)) for key in graph.nodes.to_pylist()]

    def data(owner: str, names: Iterable[str], values: Iterable[Any]) -> str:
        texts = (escape(_fit_for_xml(value)) if isinstance(value, str) else value for value in values)
        return "".join(f'<data key="{owner}_{name}">{text}</data>' for name, text in zip(names, texts, strict=True))

    # Written line by line: building a tree of the whole graph first takes five times as long.
    with atomic_output(path) as temporary, temporary.open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="utf-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
        for owner, fields in ("node", _NODE_FIELDS), ("edge", _EDGE_FIELDS):
            for name, kind in fields.items():
                file.write(f'<key id="{owner}_{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>\n')
        file.write('<graph edgedefault="directed">\n')
        for node, _, *values in node_rows(graph):
            file.write(f"<node id={ids[node]}>{data('node', _NODE_FIELDS, values)}</node>\n")
        for source, target, *values in edge_rows(graph):
            file.write(f"<edge source={ids[source]} target={ids[target]}>{data('edge', _EDGE_FIELDS, values)}</edge>\n")
        file.write("</graph>\n</graphml>\n")


def write_csv(graph: EventGraph, folder: str | os.PathLike[str]) -> None:
    """Write nodes.csv and edges.csv to a new folder. Text that a spreadsheet would run gets a leading apostrophe."""
    require_free_folder(folder)
    with atomic_output(folder) as temporary:
        temporary.mkdir()
        _write_table(temporary / "nodes.csv", ["id", "key", *_NODE_FIELDS], node_rows(graph))
        _write_table(temporary / "edges.csv", ["source", "target", *_EDGE_FIELDS], edge_rows(graph))


def node_rows(graph: EventGraph) -> Iterator[tuple[int, str, str, float]]:
    """Each node's id, key, label and count."""
    for node, (key, count) in enumerate(zip(graph.nodes.to_pylist(), graph.occurrences.tolist(), strict=True)):
        yield node, key, graph.describe(node), count


def edge_rows(graph: EventGraph, separator: str = "\n") -> Iterator[tuple[int, int, float, float, str, float]]:
    """Each edge's source and target ids, count, weight, sentences and lift."""
    first, second = graph.examples.sentences["first"], graph.examples.sentences["second"]
    joined = pc.binary_join_element_wise(first, second, pa.scalar(" → ", pa.large_string()))
    texts = pc.if_else(pc.equal(first, second), first, joined).to_pylist()
    edges = graph.counts.tocoo()
    spans = graph.examples.sentence_rows(graph.relation, edges.row, edges.col).T.tolist()
    columns = (edges.row, edges.col, edges.data, graph.weights.data, graph.lifts(edges.row, edges.col, edges.data))
    for (start, stop), source, target, count, weight, lift in zip(spans, *(c.tolist() for c in columns), strict=True):
        yield source, target, count, weight, separator.join(texts[start:stop]), lift


def _fit_for_xml(text: str) -> str:
    return _NOT_IN_XML.sub(lambda match: ascii(match[0])[1:-1], text)


def _write_table(path: Path, header: list[str], rows: Iterable[tuple[Any, ...]]) -> None:
    # With the byte order mark, Excel reads Chinese correctly.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        for row in rows:
            writer.writerow(
                f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell for cell in row
            )
