"""A graph as a dataset on the Hub."""

import os
import re
import tempfile
from pathlib import Path
from typing import Any

import huggingface_hub

from datasets_scripts.values import DataError

from .contents import Contents
from .storage import SETTINGS_FILE, TABLES, save_keyed

_TABLE_FILES = [f"{name}.parquet" for name in TABLES]


def push(graph: Contents, repo_id: str, sentences: bool, **options: Any) -> "huggingface_hub.CommitInfo":
    # These bring in torch, which opening and querying a graph do without.
    from ..core.hub import push_folder
    from ..core.hub.cards import CARD_FILE, stamped

    options = {"commit_message": "Upload event graph", "outdated": _TABLE_FILES} | options
    with tempfile.TemporaryDirectory() as folder:
        stamped(*_card(graph, save_keyed(graph, Path(folder), sentences))).save(Path(folder, CARD_FILE))
        return push_folder(folder, repo_id, repo_type="dataset", **options)


def local_folder(source: str | os.PathLike[str], **options: Any) -> Path:
    """`source` itself, or its download if it is like "owner/name" and no folder here is named like the owner."""
    match = re.fullmatch(r"(\w[\w.-]*)/\w[\w.-]*", source, re.ASCII) if isinstance(source, str) else None
    if match is None or Path(match[1]).exists():
        return Path(source)
    files = [SETTINGS_FILE, *_TABLE_FILES]
    try:
        return Path(huggingface_hub.snapshot_download(match[0], repo_type="dataset", allow_patterns=files, **options))
    except OSError as error:
        raise DataError(f"{source}: no graph there, and none from the Hub; check the name and the network") from error


def _card(graph: Contents, names: list[str]) -> tuple[dict[str, Any], str]:
    configs = [{"config_name": name, "data_files": f"{name}.parquet", "default": name == "edges"} for name in names]
    listing = "\n".join(f"- `{name}`: {TABLES[name]}." for name in names)
    nodes, counts = graph.nodes, graph.counts["sequence"]
    text = f"""# Event graph

Which event follows which, in {len(nodes):,} nodes and {counts.nnz:,} edges. Nodes are keyed by `{graph.key}`.

{listing}

```python
from datasets import load_dataset
from graphbert import EventGraph

edges = load_dataset(".", split="train")
graph = EventGraph.load(".")
```
"""
    return {"tags": ["graphbert", "event-graph"], "configs": configs}, text
