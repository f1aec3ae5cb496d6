"""The graph as one HTML page that works offline."""

import json
import os
from importlib import resources
from string import Template
from typing import Any

import numpy as np

from datasets_scripts.output import atomic_output
from datasets_scripts.values import DataError, Row

from .event_graph import EventGraph
from .examples import places_in_runs

MAX_EDGES = 50_000
# These keep the page under 10 MB.
STRUCTURE_BYTES = 4_000_000
SENTENCE_BYTES = 5_000_000
MAX_CHARACTERS = 400


def write_explorer(graph: EventGraph, path: str | os.PathLike[str]) -> str:
    """Write the graph as one HTML page that works offline, and return its note on what it holds and leaves out."""
    data = _page_data(graph)
    with atomic_output(path) as temporary:
        temporary.write_text(_render(data), encoding="utf-8")
    return data["note"]


def explorer_page(graph: EventGraph) -> str:
    """The HTML that `write_explorer` writes."""
    return _render(_page_data(graph))


def _render(data: Row) -> str:
    page = resources.files(__package__) / "page"
    parts = {name: (page / f"explorer.{name}").read_text(encoding="utf-8") for name in ("html", "css", "js")}
    return Template(parts["html"]).substitute(parts, data=_json(data))


def _json(value: Any) -> str:
    # With no "<" in it, nothing in the data can end the script element that holds it.
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _page_data(graph: EventGraph) -> Row:
    if not graph.num_edges:
        raise DataError("the graph has no edges to show; count it from more chains, or prune less")
    edges, weights = graph.counts.tocoo(), graph.weights.data
    # By count alone a few hubs would fill the page, so an event's first links go before a hub's hundredth.
    by_source = np.lexsort((-edges.data, edges.row))
    priority = edges.data[by_source] / (1 + places_in_runs(edges.row[by_source]))
    places: dict[int, int] = {}
    nodes: list[list[Any]] = []
    links: list[list[Any]] = []
    room, sentence_room, unquoted = STRUCTURE_BYTES, SENTENCE_BYTES, 0
    for edge in by_source[np.argsort(-priority, kind="stable")[:MAX_EDGES]].tolist():
        ends = int(edges.row[edge]), int(edges.col[edge])
        for node in ends:
            if node not in places:
                places[node] = len(nodes)
                nodes.append(_node(graph, node))
                room -= _size(nodes[-1])
        links.append([places[ends[0]], places[ends[1]], float(edges.data[edge]), float(f"{weights[edge]:.3g}"), []])
        room -= _size(links[-1])
        if sentence_room > 0:
            links[-1][-1] = [[_short(text) for text in row.values()] for row in graph.examples.sentences_of(*ends)[:5]]
            sentence_room -= _size(links[-1][-1])
        else:
            unquoted += 1
        if room < 0:
            break
    return {"nodes": nodes, "edges": links, "note": _note(graph, len(nodes), len(links), unquoted)}


def _node(graph: EventGraph, node: int) -> list[Any]:
    label = graph.describe(node)
    usual = [_short(event["text"]) for event in graph.examples.events_of(node, 4) if event["text"] != label]
    return [_short(label), float(graph.occurrences[node]), usual[:3]]


def _size(value: Any) -> int:
    return len(_json(value).encode()) + 1


def _short(text: str | None) -> str:
    text = " ".join((text or "").split())
    return text if len(text) <= MAX_CHARACTERS else text[:MAX_CHARACTERS] + "…"


def _note(graph: EventGraph, nodes: int, edges: int, unquoted: int) -> str:
    note = f"{nodes:,} events and {edges:,} links."
    if edges < graph.num_edges:
        note += f" Left out to keep the page small: {graph.num_edges - edges:,} weaker links"
        note += f" and {graph.num_nodes - nodes:,} events. Weights are those of the whole graph."
    elif nodes < graph.num_nodes:
        note += f" Left out: {graph.num_nodes - nodes:,} events without a link."
    if unquoted and graph.examples.per_edge:
        note += f" The source sentences of {unquoted:,} links are left out."
    return note
