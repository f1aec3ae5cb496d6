"""The graph as one HTML page that works offline."""

import json
import os
from collections.abc import Iterator
from importlib import resources
from string import Template
from typing import Any

import numpy as np

from datasets_scripts.edges import RELATIONS
from datasets_scripts.output import atomic_output
from datasets_scripts.values import DataError, Row

from .event_graph import EventGraph
from .examples import places_in_runs
from .nodes import event_of_key, readable
from .novelty import is_empty
from .words import BASE_FORMS, ENDINGS

MAX_BYTES = 9_500_000  # of data, which keeps the page under 10 MB
MAX_QUOTES = 5
MAX_CHARACTERS = 600
_SCRIPTS = ("strings.js", "words.js", "drawing.js", "explorer.js")


def write_explorer(graph: EventGraph, path: str | os.PathLike[str]) -> str:
    """Write the graph as one HTML page that works offline, and return a note on what it holds and leaves out."""
    data = _page_data(graph)
    with atomic_output(path) as temporary:
        temporary.write_text(_render(data), encoding="utf-8")
    note = f"{len(data['nodes']):,} events and {len(data['links']):,} links."
    return note + (f" Left out to keep the page small: {data['leftOut']:,} weaker links." if data["leftOut"] else "")


def explorer_page(graph: EventGraph) -> str:
    """The HTML that `write_explorer` writes."""
    return _render(_page_data(graph))


def _render(data: Row) -> str:
    def read(name: str) -> str:
        return (resources.files(__package__) / "page" / name).read_text(encoding="utf-8")

    parts = {"css": read("explorer.css"), "js": "\n".join(map(read, _SCRIPTS)), "data": _json(data)}
    return Template(read("explorer.html")).substitute(parts)


def _json(value: Any) -> str:
    # With no "<" in it, nothing in the data can end the script element that holds it.
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _page_data(graph: EventGraph) -> Row:
    """Links go in, strongest first and each with one pair of sentences, until the page is full. Then more pairs do."""
    views = [graph.along(relation) for relation in RELATIONS]
    if not (total := sum(view.num_edges for view in views)):
        raise DataError("the graph has no edges to show; count it from more chains, or prune less")
    data: Row = {"relation": graph.relation, "synonyms": graph.synonyms, "forms": BASE_FORMS, "endings": ENDINGS}
    page, spans = _Page(graph, MAX_BYTES - _size(data)), []
    for source, target, figures, rows in _strongest_first(views):
        if page.room < 0:
            break
        page.add_link(source, target, figures)
        page.quote(page.links[-1], rows[:1])
        spans.append(rows)
    for link, rows in zip(page.links, spans, strict=True):
        if page.room > 0:
            page.quote(link, rows[1:MAX_QUOTES])
    return data | {"nodes": page.nodes, "links": page.links, "texts": list(page.texts), "leftOut": total - len(spans)}


def _strongest_first(views: list[EventGraph]) -> Iterator[tuple[int, int, list[float], range]]:
    """Each edge's ends; its relation, count, weight, share of its target's counts and lift; and its sentences' rows."""
    parts, priorities = [], []
    for relation, view in enumerate(views):
        edges = view.counts.tocoo()
        shares = edges.data / view.counts.sum(axis=0)[edges.col]
        figures = np.maximum(np.round([edges.data, view.weights.data, shares], 5), 1e-5)
        lifts = view.lifts(edges.row, edges.col, edges.data).round(2)
        rows = view.examples.sentence_rows(view.relation, edges.row, edges.col)
        # By count alone a few hubs would fill the page, so an event's first links go before a hub's hundredth.
        order = np.lexsort((-edges.data, edges.row))
        parts.append(np.vstack([edges.row, edges.col, *rows, np.full(edges.nnz, relation), *figures, lifts]).T[order])
        priorities.append(edges.data[order] / (1 + places_in_runs(edges.row[order])))
    for edge in np.concatenate(parts)[np.argsort(-np.concatenate(priorities), kind="stable")]:
        source, target, start, stop, *figures = (int(value) if value.is_integer() else value for value in edge.tolist())
        yield int(source), int(target), figures, range(int(start), int(stop))


class _Page:
    """The page's data as it grows. Each node and each text is held once, and named by its place."""

    def __init__(self, graph: EventGraph, room: int) -> None:
        self.graph, self.room = graph, room
        self.nodes: list[list[Any]] = []
        self.links: list[list[Any]] = []
        self.places: dict[int, int] = {}
        self.texts: dict[str, int] = {}
        self.columns = [graph.examples.sentences[name] for name in ("chain", "first", "second")]

    def add_link(self, source: int, target: int, figures: list[float]) -> None:
        self.links.append([self._node(source), self._node(target), *figures, []])
        self.room -= len(str(self.links[-1]).replace(" ", "")) + 1

    def quote(self, link: list[Any], rows: range) -> None:
        for row in rows:
            link[-1].append([self._text(column[row].as_py()) for column in self.columns])
            self.room -= len(str(link[-1][-1]))

    def _node(self, node: int) -> int:
        if node not in self.places:
            graph, key = self.graph, self.graph.nodes[node].as_py()
            event, label = event_of_key(key, graph.key), graph.describe(node)
            usual = [readable(whole["text"]) for whole in graph.examples.events_of(node, 4)]
            usual = [_short(text) for text in usual if text != label][:3]
            reading = [event["predicate"], bool(event["negated"]), event["role"] not in (None, "subj"), is_empty(event)]
            self.places[node] = len(self.nodes)
            self.nodes.append([_short(key), _short(label), float(graph.occurrences[node]), usual, *reading])
            self.room -= _size(self.nodes[-1])
        return self.places[node]

    def _text(self, text: str | None) -> int:
        if (text := _short(text)) not in self.texts:
            self.texts[text] = len(self.texts)
            self.room -= _size(text)
        return self.texts[text]


def _size(value: Any) -> int:
    return len(_json(value).encode()) + 1


def _short(text: str | None) -> str:
    text = " ".join((text or "").split())
    return text if len(text) <= MAX_CHARACTERS else text[:MAX_CHARACTERS] + "…"
