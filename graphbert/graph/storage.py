"""A graph's files."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy import sparse

from datasets_scripts.edges import summed
from datasets_scripts.output import atomic_output, require_free_folder
from datasets_scripts.values import DataError

from ..core.versions import FORMAT_VERSION, check_format
from .contents import Contents
from .examples import EVENTS, SENTENCES, Examples

SETTINGS_FILE = "graph.json"
TABLES = {
    "edges": "how often the event `source` was followed by the event `target`",
    "causes": "how often the text said that `source` caused `target`",
    "nodes": "each node's key",
    "events": "the whole events behind each node",
    "sentences": "source sentences for each edge",
}
_TABLE_OF_RELATION = {"sequence": "edges", "cause": "causes"}
_NODE_COLUMNS = ("source", "target", "node")


def save(graph: Contents, folder: str | os.PathLike[str]) -> None:
    """Tables name nodes by their ids, which is quick to open."""
    require_free_folder(folder)
    with atomic_output(folder) as temporary:
        temporary.mkdir()
        graph.examples.save(temporary)
        tables = _count_tables(graph)
        _write(graph, tables, temporary, tables=list(tables))


def save_keyed(graph: Contents, folder: Path, sentences: bool) -> list[str]:
    """Tables name nodes by their keys, which people can read. Returns the tables' names."""
    examples = {"events": graph.examples.events, "sentences": graph.examples.sentences if sentences else ()}
    tables = _count_tables(graph) | {name: table for name, table in examples.items() if len(table)}
    keyed = {name: _with_node_columns(table, graph.nodes.take) for name, table in tables.items()}
    _write(graph, keyed, folder, keyed_tables=list(keyed), sentences_per_edge=graph.examples.per_edge)
    return list(keyed)


def read(folder: Path, name: str) -> Contents:
    """Opens either form. Errors call the graph `name`."""
    if not (folder / SETTINGS_FILE).is_file():
        raise DataError(f"{name}: no graph there; make one with graphbert graph")
    with _naming_damage(name):
        settings = json.loads((folder / SETTINGS_FILE).read_text(encoding="utf-8"))
        version = int(settings["format_version"])
    check_format(version, f"the graph {name}")
    with _naming_damage(name):
        return _read_tables(folder, settings)


@contextmanager
def _naming_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError, OSError) as error:
        raise DataError(f"{name}: cannot open this graph, which is damaged or cut short: {error}") from error


def _read_tables(folder: Path, settings: dict[str, Any]) -> Contents:
    tables = {}
    for name in TABLES.keys() & settings.get("keyed_tables", settings.get("tables", ["nodes", "edges"])):
        with pq.ParquetFile(folder / f"{name}.parquet") as file:
            tables[name] = file.read()
    nodes = tables["nodes"]["key"].combine_chunks()
    if "keyed_tables" in settings:
        tables = {name: _with_node_columns(tables[name], lambda keys: pc.index_in(keys, nodes)) for name in tables}
        events, sentences = tables.get("events", EVENTS.empty_table()), tables.get("sentences", SENTENCES.empty_table())
        examples = Examples(events, sentences, settings["sentences_per_edge"])
    else:
        examples = Examples.load(folder)
    counts = {
        relation: summed(nodes, *(tables[name][column].to_numpy() for column in ("source", "target", "count"))).counts
        for relation, name in _TABLE_OF_RELATION.items()
        if name in tables or relation == "sequence"
    }
    counts.setdefault("cause", sparse.csr_array((len(nodes), len(nodes))))
    return Contents(nodes, counts, settings["key"], examples, settings.get("synonyms") or {})


def _count_tables(graph: Contents) -> dict[str, pa.Table]:
    tables = {}
    for relation, name in _TABLE_OF_RELATION.items():
        if (edges := graph.counts[relation].tocoo()).nnz or relation == "sequence":
            tables[name] = pa.table({"source": edges.row, "target": edges.col, "count": edges.data})
    return tables | {"nodes": pa.table({"key": graph.nodes})}


def _with_node_columns(table: pa.Table, convert: Callable[[Any], Any]) -> pa.Table:
    return pa.table(
        {name: convert(table[name]) if name in _NODE_COLUMNS else table[name] for name in table.schema.names}
    )


def _write(graph: Contents, tables: dict[str, pa.Table], folder: Path, /, **more: Any) -> None:
    for name, table in tables.items():
        pq.write_table(table, folder / f"{name}.parquet")
    settings = {"format_version": FORMAT_VERSION, "key": graph.key, "synonyms": graph.synonyms, **more}
    (folder / SETTINGS_FILE).write_text(json.dumps(settings) + "\n", encoding="utf-8")
