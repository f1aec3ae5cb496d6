"""The graph in other tools' formats. Nodes have `label` and `count`; edges have `count`, `weight` and `sentences`."""

import csv
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from datasets_scripts.output import atomic_output, require_free_folder

from .event_graph import EventGraph

if TYPE_CHECKING:
    import networkx as nx

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def to_networkx(graph: EventGraph) -> "nx.DiGraph":
    """The graph as a `networkx.DiGraph` over its node keys. Needs the `export` extra."""
    network, keys = _networkx().DiGraph(), graph.nodes.to_pylist()
    network.add_nodes_from((key, {"label": label, "count": count}) for _, key, label, count in _nodes(graph))
    network.add_edges_from(
        (keys[source], keys[target], {"count": count, "weight": weight, "sentences": sentences})
        for source, target, count, weight, sentences in _edges(graph)
    )
    return network


def write_graphml(graph: EventGraph, path: str | os.PathLike[str]) -> None:
    """Write the graph for Gephi, Cytoscape or yEd. Needs the `export` extra.

    Control characters, which XML cannot hold, are written as escapes such as `\\x07`.
    """
    nx, network = _networkx(), to_networkx(graph)
    for *_, attributes in (*network.nodes(data=True), *network.edges(data=True)):
        attributes.update({name: _for_xml(value) for name, value in attributes.items() if isinstance(value, str)})
    if unfit := {key: _for_xml(key) for key in network if _NOT_IN_XML.search(key)}:
        network = nx.relabel_nodes(network, unfit)
    with atomic_output(path) as temporary:
        nx.write_graphml(network, temporary)


def write_csv(graph: EventGraph, folder: str | os.PathLike[str]) -> None:
    """Write nodes.csv and edges.csv to a new folder. Text that a spreadsheet would run gets a leading apostrophe."""
    require_free_folder(folder)
    with atomic_output(folder) as temporary:
        temporary.mkdir()
        _write_table(temporary / "nodes.csv", ["id", "key", "label", "count"], _nodes(graph))
        _write_table(temporary / "edges.csv", ["source", "target", "count", "weight", "sentences"], _edges(graph))


def _networkx() -> Any:
    try:
        import networkx
    except ImportError:
        raise ValueError('this export needs networkx: run `pip install ".[export]"` in graphbert\'s folder') from None
    return networkx


def _nodes(graph: EventGraph) -> Iterator[tuple[int, str, str, float]]:
    for node, (key, count) in enumerate(zip(graph.nodes.to_pylist(), graph.occurrences.tolist(), strict=True)):
        yield node, key, graph.describe(node), count


def _edges(graph: EventGraph) -> Iterator[tuple[int, int, float, float, str]]:
    table, arrow = graph.examples.sentences, pa.scalar(" → ", pa.large_string())
    first, second = table["first"], table["second"]
    texts = pc.if_else(pc.equal(first, second), first, pc.binary_join_element_wise(first, second, arrow))
    quoted: dict[tuple[int, int], list[str]] = {}
    for source, target, text in zip(*(ids.tolist() for ids in graph.examples.edges), texts.to_pylist(), strict=True):
        quoted.setdefault((source, target), []).append(text)
    edges = graph.counts.tocoo()
    columns = (edges.row, edges.col, edges.data, graph.weights.data)
    for source, target, count, weight in zip(*(column.tolist() for column in columns), strict=True):
        yield source, target, count, weight, "\n".join(quoted.get((source, target), ()))


def _for_xml(text: str) -> str:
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
