"""The export, against the importer's header format and on an embedded Cypher database."""

import csv
import re
from collections import defaultdict
from datetime import date
from pathlib import Path

import pytest

from tests.tiny import event

MANUAL = (Path(__file__).parents[2] / "docs/graph.md").read_text(encoding="utf-8")
TYPES = {"": str, "ID": str, "double": float, "date": date.fromisoformat, "boolean": {"true": True, "false": False}.get}
DATABASE_TYPES = {str: "STRING", float: "DOUBLE", date: "DATE", bool: "BOOLEAN"}


def argument(role, text, value=None):
    return {"role": role, "text": text, "start": 0, "end": len(text), "value": value}


REPORT = {
    "id": "report-1",
    "meta": {"date": "2024-03-07"},
    "events": [
        event("leak", text='A pipe, "old\\",\nleaked.', arguments=[argument("place", "Leeds")]),
        event("explode", arguments=[argument("subject", "it", "Acme"), argument("time", "Tuesday", "2024-03-05")]),
        event("recall car", modality="possible", arguments=[argument("subject", "Acme")]),
    ],
    "links": [{"source": 0, "target": 1, "type": "cause", "cue": "because"}],
}
STORY = {"id": "story", "protagonist": "Mia", "events": [event("leak"), event("explode")]}


def read(path):
    """Rows as the importer reads them: `name:type` gives a typed property, and an empty cell none."""
    with path.open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    assert len(path.read_bytes().splitlines()) == len(rows) + 1
    columns = [column.partition(":")[::2] for column in header]
    assert all(kind in TYPES if name else kind in ("LABEL", "START_ID", "END_ID", "TYPE") for name, kind in columns)
    return [
        {name or kind: TYPES[name and kind](cell) for (name, kind), cell in zip(columns, row, strict=True) if cell}
        for row in rows
    ]


@pytest.fixture
def exported(cli, write_jsonl, tmp_path):
    chains = write_jsonl([REPORT, STORY])
    cli("graph", chains, "--output", tmp_path / "graph")
    cli("export", tmp_path / "graph", "--neo4j", "--chains", chains, "--output", tmp_path / "out")
    return read(tmp_path / "out/nodes.csv"), read(tmp_path / "out/relationships.csv")


def loaded(nodes, relationships):
    """Ladybug wants a table declared for each label and each type."""
    ladybug = pytest.importorskip("ladybug")
    database = ladybug.Connection(ladybug.Database(buffer_pool_size=1 << 27, max_db_size=1 << 30))
    labels, columns, ends = {node["id"]: node["LABEL"] for node in nodes}, defaultdict(dict), defaultdict(dict)
    for row in *nodes, *relationships:
        table = row.get("LABEL") or row["TYPE"]
        columns[table] |= {f"`{name}` {DATABASE_TYPES[type(row[name])]}": 0 for name in row if name.islower()}
        if "TYPE" in row:
            ends[table][f"FROM {labels[row['START_ID']]} TO {labels[row['END_ID']]}"] = 0
    for table, declared in columns.items():
        kind, parts = ("REL", [*ends[table], *declared]) if table in ends else ("NODE", [*declared, "PRIMARY KEY (id)"])
        database.execute(f"CREATE {kind} TABLE {table}({', '.join(parts)})")
    for row in *nodes, *relationships:
        values = {name: value for name, value in row.items() if name.islower()}
        own = "{" + ", ".join(f"`{name}`: $_{name}" for name in values) + "}"
        if "LABEL" in row:
            query = f"CREATE (:{row['LABEL']} {own})"
        else:
            a, b = (f":{labels[row[end]]} {{id: '{row[end]}'}}" for end in ("START_ID", "END_ID"))
            query = f"MATCH (a{a}), (b{b}) CREATE (a)-[:{row['TYPE']} {own}]->(b)"
        database.execute(query, {f"_{name}": value for name, value in values.items()})
    return database


def test_ids_are_unique_and_every_relationship_has_its_ends(exported):
    nodes, relationships = exported
    ids = {node["id"] for node in nodes}
    assert len(ids) == len(nodes)
    assert {row[end] for row in relationships for end in ("START_ID", "END_ID")} == ids
    assert {node["name"] for node in nodes if node["LABEL"] == "Participant"} == {"Acme", "Mia"}
    assert 'A pipe, "old\\", leaked.' in [node.get("sentence") for node in nodes]


def test_the_manuals_queries(exported):
    database = loaded(*exported)
    queries = re.search(r"```cypher\n(.*?)```", MANUAL, re.DOTALL)[1].split(";")[:-1]
    assert [list(database.execute(query)) for query in queries] == [
        [["X leak", 1, 'A pipe, "old\\", leaked. → X explode']],
        [["X explode", date(2024, 3, 5), "report-1"]],
        [["X leak", "because", "X explode"]],
    ]
