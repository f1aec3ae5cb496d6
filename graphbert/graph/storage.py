"""A graph's files, in a folder or as a dataset on the Hub."""

import json
import os
import re
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from huggingface_hub import CommitInfo, snapshot_download
from scipy import sparse

from datasets_scripts import DataError
from datasets_scripts.edges import EdgeCounts
from datasets_scripts.output import atomic_output, require_free_folder

from ..core.hub import push_folder
from ..core.hub.cards import CARD_FILE, stamped
from ..core.versions import FORMAT_VERSION
from .examples import EVENTS, SENTENCES, Examples

if TYPE_CHECKING:
    from .event_graph import EventGraph

SETTINGS_FILE = "graph.json"
# In a folder these hold node ids. On the Hub they hold the nodes' keys, which people can read.
NODE_COLUMNS = ("source", "target", "node")
TABLES = {
    "edges": "how often the event `source` was followed by the event `target`",
    "nodes": "each node's key",
    "events": "the whole events behind each node",
    "sentences": "source sentences for each edge",
}


def save(graph: "EventGraph", folder: str | os.PathLike[str]) -> None:
    require_free_folder(folder)
    with atomic_output(folder) as temporary:
        temporary.mkdir()
        graph.examples.save(temporary)
        _write(graph, _count_tables(graph), temporary)


def push(graph: "EventGraph", repo_id: str, sentences: bool, **options: Any) -> CommitInfo:
    examples = {"events": graph.examples.events, "sentences": graph.examples.sentences if sentences else ()}
    tables = _count_tables(graph) | {name: table for name, table in examples.items() if len(table)}
    keyed = {name: _with_node_columns(table, graph.nodes.take) for name, table in tables.items()}
    options = {"commit_message": "Upload event graph", "outdated": [f"{name}.parquet" for name in TABLES]} | options
    with tempfile.TemporaryDirectory() as folder:
        _write(graph, keyed, Path(folder), keyed_tables=list(keyed), sentences_per_edge=graph.examples.per_edge)
        _write_card(graph, list(keyed), Path(folder))
        return push_folder(folder, repo_id, repo_type="dataset", **options)


def read(source: str | os.PathLike[str], **hub_options: Any) -> tuple[EdgeCounts, str, Examples, Any]:
    """The arguments of `EventGraph`."""
    folder = _download(str(source), **hub_options) if _is_hub_id(source) else Path(source)
    if not (folder / SETTINGS_FILE).is_file():
        raise DataError(f"{source}: no graph there; make one with graphbert graph")
    try:
        settings = json.loads((folder / SETTINGS_FILE).read_text(encoding="utf-8"))
        if (version := settings["format_version"]) <= FORMAT_VERSION:
            return _read_tables(folder, settings)
    except (ValueError, KeyError, TypeError, OSError) as error:
        raise DataError(f"{source}: cannot open this graph, which is damaged or cut short: {error}") from error
    raise DataError(f"{source}: its format {version} needs a newer graphbert; upgrade graphbert")


def _read_tables(folder: Path, settings: dict[str, Any]) -> tuple[EdgeCounts, str, Examples, Any]:
    names = TABLES.keys() & settings.get("keyed_tables", ["nodes", "edges"])
    tables = {name: pq.ParquetFile(folder / f"{name}.parquet").read() for name in names}
    nodes = tables["nodes"]["key"].combine_chunks()
    if "keyed_tables" in settings:
        tables = {name: _with_node_columns(tables[name], lambda keys: pc.index_in(keys, nodes)) for name in names}
        events, sentences = tables.get("events", EVENTS.empty_table()), tables.get("sentences", SENTENCES.empty_table())
        examples = Examples(events, sentences, settings["sentences_per_edge"])
    else:
        examples = Examples.load(folder)
    sources, targets, counts = (tables["edges"][name].to_numpy() for name in ("source", "target", "count"))
    matrix = sparse.coo_array((counts, (sources, targets)), shape=(len(nodes), len(nodes))).tocsr()
    return EdgeCounts(nodes, matrix), settings["key"], examples, settings.get("synonyms")


def _is_hub_id(source: str | os.PathLike[str]) -> bool:
    """Whether it is like "owner/name", with no folder here named like the owner."""
    match = re.fullmatch(r"(\w[\w.-]*)/\w[\w.-]*", source, re.ASCII) if isinstance(source, str) else None
    return match is not None and not Path(match[1]).exists()


def _download(repo_id: str, **options: Any) -> Path:
    files = [SETTINGS_FILE, *(f"{name}.parquet" for name in TABLES)]
    try:
        return Path(snapshot_download(repo_id, repo_type="dataset", allow_patterns=files, **options))
    except OSError as error:
        raise DataError(f"{repo_id}: no graph there, and none from the Hub; check the name and the network") from error


def _count_tables(graph: "EventGraph") -> dict[str, pa.Table]:
    edges = graph.counts.tocoo()
    return {
        "edges": pa.table({"source": edges.row, "target": edges.col, "count": edges.data}),
        "nodes": pa.table({"key": graph.nodes}),
    }


def _with_node_columns(table: pa.Table, convert: Any) -> pa.Table:
    return pa.table(
        {name: convert(table[name]) if name in NODE_COLUMNS else table[name] for name in table.schema.names}
    )


def _write(graph: "EventGraph", tables: dict[str, pa.Table], folder: Path, **more: Any) -> None:
    for name, table in tables.items():
        pq.write_table(table, folder / f"{name}.parquet")
    settings = {"format_version": FORMAT_VERSION, "key": graph.key, "synonyms": graph.synonyms, **more}
    (folder / SETTINGS_FILE).write_text(json.dumps(settings) + "\n", encoding="utf-8")


def _write_card(graph: "EventGraph", names: list[str], folder: Path) -> None:
    configs = [{"config_name": name, "data_files": f"{name}.parquet", "default": name == "edges"} for name in names]
    listing = "\n".join(f"- `{name}`: {TABLES[name]}." for name in names)
    text = f"""# Event graph

Which event follows which, in {graph.num_nodes:,} nodes and {graph.num_edges:,} edges. Nodes are keyed by `{graph.key}`.

{listing}

```python
from datasets import load_dataset
from .. import EventGraph

edges = load_dataset(".", split="train")
graph = EventGraph.load(".")
```
"""
    stamped({"tags": ["graphbert", "event-graph"], "configs": configs}, text).save(folder / CARD_FILE)
