"""The graph and its chains as the two CSV files that `neo4j-admin database import` takes."""

import csv
import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from itertools import pairwise
from typing import Any

from datasets_scripts import as_table
from datasets_scripts.events import PROTAGONIST, event_text
from datasets_scripts.output import atomic_output, require_free_folder
from datasets_scripts.values import Row, parse_json

from .event_graph import EventGraph
from .export import edge_rows, node_rows
from .nodes import UNKNOWN, readable

# One file holds nodes of every label, and one every type of relationship. An empty cell sets no property.
_NODE_COLUMNS = "id:ID :LABEL name key count:double predicate negated:boolean modality type sentence date:date meta"
_RELATIONSHIP_COLUMNS = ":START_ID :END_ID :TYPE count:double weight:double lift:double sentences role text cue"
_COUNTED_TYPES = {"sequence": "FOLLOWED_BY", "cause": "LEADS_TO"}
_LINK_TYPES = {"before": "BEFORE", "cause": "CAUSED"}
_OF_ROLE = {"time": ("Time", "AT_TIME"), "place": ("Place", "AT_PLACE")}


def write_neo4j(graph: EventGraph, folder: str | os.PathLike[str], chains: Any = None) -> None:
    """Write nodes.csv and relationships.csv to a new folder, with the counted edges of both relations.

    Args:
        chains: The chains that the graph was counted from. They add each single event, with its document,
            participants, place, time and links.
    """
    require_free_folder(folder)
    batches = [] if chains is None else as_table(chains, "chains").to_batches(1024)
    with atomic_output(folder) as temporary:
        temporary.mkdir()
        with (
            (temporary / "nodes.csv").open("w", encoding="utf-8", newline="") as nodes,
            (temporary / "relationships.csv").open("w", encoding="utf-8", newline="") as relationships,
        ):
            writer = _Writer(_Table(nodes, _NODE_COLUMNS), _Table(relationships, _RELATIONSHIP_COLUMNS))
            writer.add_counts(graph)
            for batch in batches:
                rows = batch.to_pylist()
                types = iter(graph.node_ids([event for row in rows for event in row["events"]]).tolist())
                for row in rows:
                    writer.add_chain(row, types)


class _Table:
    def __init__(self, file: Any, columns: str) -> None:
        self.rows = csv.writer(file, lineterminator="\n")
        self.rows.writerow(columns.split())
        self.names = [column.partition(":")[0] or column[1:].lower() for column in columns.split()]

    def add(self, **fields: Any) -> None:
        # On one line each, since the importer reads several lines as one field only when told to.
        cells = (fields.get(name) for name in self.names)
        self.rows.writerow(" ".join(cell.split()) if isinstance(cell, str) else cell for cell in cells)


class _Writer:
    def __init__(self, nodes: _Table, relationships: _Table) -> None:
        self.nodes, self.relationships = nodes, relationships
        self.named: dict[tuple[str, str], str] = {}
        self.events = 0

    def add_counts(self, graph: EventGraph) -> None:
        for node, key, label, count in node_rows(graph):
            self.nodes.add(id=f"type-{node}", label="EventType", name=label, key=key, count=count)
        for relation, kind in _COUNTED_TYPES.items():
            for source, target, count, weight, sentences, lift in edge_rows(graph.along(relation), " | "):
                fields = {"count": count, "weight": weight, "lift": lift, "sentences": sentences}
                self._link(f"type-{source}", kind, f"type-{target}", **fields)

    def add_chain(self, chain: Row, types: Iterator[int]) -> None:
        ids = [f"event-{self.events + number}" for number in range(len(chain["events"]))]
        self.events += len(ids)
        meta = chain.get("meta")
        day = _day(parse_json(meta).get("date")) if meta else None
        for own, event in zip(ids, chain["events"], strict=True):
            fields = {name: event[name] for name in ("predicate", "modality", "type")}
            fields |= {"name": readable(event_text(event)), "negated": str(bool(event["negated"])).lower()}
            self.nodes.add(id=own, label="Event", sentence=event["text"], **fields)
            document = self._named("Document", event["document"] or chain["id"], date=day, meta=meta)
            self._link(own, "IN_DOCUMENT", document)
            if (node := next(types)) != UNKNOWN:
                self._link(own, "INSTANCE_OF", f"type-{node}")
            for argument in _arguments(event, chain.get("protagonist") or f"{PROTAGONIST} of {chain['id']}"):
                label, kind = _OF_ROLE.get(argument["role"], ("Participant", "INVOLVES"))
                name = argument.get("value") or argument["text"]
                other = self._named(label, name, date=_day(name) if label == "Time" else None)
                self._link(own, kind, other, role=argument["role"], text=argument["text"])
        for first, second in pairwise(ids):
            self._link(first, "NEXT", second)
        for link in chain.get("links") or ():
            self._link(ids[link["source"]], _LINK_TYPES[link["type"]], ids[link["target"]], cue=link["cue"])

    def _named(self, label: str, name: str, **fields: Any) -> str:
        """The id of the one node with this label and name."""
        if (label, name) not in self.named:
            self.named[label, name] = f"{label.lower()}-{len(self.named)}"
            self.nodes.add(id=self.named[label, name], label=label, name=name, **fields)
        return self.named[label, name]

    def _link(self, start: str, kind: str, end: str, **fields: Any) -> None:
        self.relationships.add(start_id=start, end_id=end, type=kind, **fields)


def _arguments(event: Row, protagonist: str) -> list[Row]:
    """The participants as written, or else the short slots."""
    if event["arguments"] is not None:
        return event["arguments"]
    slots = [slot for slot in ("subject", "object", "indirect_object") if event[slot]]
    return [{"role": slot, "text": protagonist if event[slot] == PROTAGONIST else event[slot]} for slot in slots]


def _day(text: object) -> date | None:
    """The day of an ISO date or time. A month alone, or "yesterday", has none."""
    with suppress(ValueError):
        return date.fromisoformat(str(text).partition("T")[0].partition(" ")[0])
    return None
