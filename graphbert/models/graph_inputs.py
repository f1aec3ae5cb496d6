"""For processors that read the event graph: looking it up, and keeping it in a checkpoint."""

import os
import tempfile
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import snapshot_download

from datasets_scripts import DataError

from ..graph import UNKNOWN, EventGraph
from .processing import EncodedQuestion

GRAPH_FOLDER = "event_graph"
# A question's adjacency grows with the square of its events.
MAX_GRAPH_EVENTS = 6000
HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "revision", "token")


def padded(rows: Sequence[Sequence[int]], fill: int = UNKNOWN) -> np.ndarray:
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    array = np.full((len(rows), lengths.max(initial=1)), fill, np.int64)
    array[np.arange(array.shape[1]) < lengths[:, None]] = np.fromiter(chain.from_iterable(rows), np.int64)
    return array


def check_graph_size(events: int) -> None:
    if events > MAX_GRAPH_EVENTS:
        raise DataError(f"a question has {events:,} events; a model that reads the graph takes {MAX_GRAPH_EVENTS:,}")


def save_graph(graph: EventGraph, checkpoint: str | os.PathLike[str]) -> None:
    """Saves the counts alone: checkpoints get shared, and the graph's source sentences are the user's own text."""
    folder = Path(checkpoint, GRAPH_FOLDER)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=checkpoint) as temporary:
        graph.for_checkpoint().save(Path(temporary, GRAPH_FOLDER))
        for file in Path(temporary, GRAPH_FOLDER).iterdir():
            file.replace(folder / file.name)


def checkpoint_folder(checkpoint: str | os.PathLike[str], pattern: str, **options: Any) -> Path:
    """A local folder with the files of a checkpoint, on disk or on the Hub, that match `pattern`."""
    subfolder = options.get("subfolder") or ""
    if not Path(checkpoint).is_dir():
        hub_options = {name: options[name] for name in HUB_OPTIONS if name in options}
        checkpoint = snapshot_download(
            str(checkpoint), allow_patterns=Path(subfolder, pattern).as_posix(), **hub_options
        )
    return Path(checkpoint, subfolder)


def load_graph(checkpoint: str | os.PathLike[str], **options: Any) -> EventGraph:
    return EventGraph.load(checkpoint_folder(checkpoint, f"{GRAPH_FOLDER}/*", **options) / GRAPH_FOLDER)


def counted_chains(graph: EventGraph, questions: Sequence[EncodedQuestion]) -> np.ndarray:
    """The questions' own chains as `[batch, length]` nodes, with those blanked that the graph cannot have counted.

    Taking away what was never added would mark the answer by its missing edge. An encoded event ends in its node.
    """
    chains = padded([[event[-1] for event in question.own_chain] for question in questions])
    sources, targets = chains[:, :-1], chains[:, 1:]
    missing = (graph.pair_counts(sources, targets) < 1) & (sources != UNKNOWN) & (targets != UNKNOWN)
    return np.where(missing.any(1, keepdims=True), UNKNOWN, chains)
