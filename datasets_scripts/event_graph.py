"""The builder of the event graph's edge table."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from datasets import Features

from .builder import FilesConfig, RowBuilder
from .edges import EDGE_SCHEMA, count_edges, sum_edges
from .event_chains import EventChains
from .files import DataError, Source
from .layouts import find_layout
from .layouts.nyt_graph import read_nyt_graph

EDGE_FEATURES = Features.from_arrow_schema(EDGE_SCHEMA)


@dataclass
class EventGraphConfig(FilesConfig):
    key: str = "predicate"


class EventGraphEdges(RowBuilder):
    """Edges, `{source, target, count}`: counted from chains, or read from Li et al.'s two files."""

    BUILDER_CONFIG_CLASS = EventGraphConfig
    kind = "edges"

    def _generate_tables(self, files: tuple[str, ...]) -> Iterator[tuple[int, pa.Table]]:
        config = self.config
        sources = [Source(Path(file), config.encoding) for file in files]
        if find_layout(sources[0], [self.kind, "chains"], config.format).kind == self.kind:
            if config.key != "predicate":
                raise DataError("Li et al.'s graph is keyed by predicate; leave the key at its default")
            yield 0, sum_edges(read_nyt_graph(sources)).to_table()
        else:
            paths = [source.path for source in sources]
            chains = EventChains.from_files(paths, format=config.format, encoding=config.encoding)
            yield 0, count_edges(chains.with_format("arrow")[:], config.key).to_table()
