"""The builder of the event graph's edge table."""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa

from .builder import FilesConfig, RowBuilder
from .edges import count_edges, sum_edges
from .files import Source
from .layouts import find_layout
from .layouts.nyt_graph import read_nyt_graph
from .reading import checked_rows
from .schemas import table_of
from .values import DataError


@dataclass(kw_only=True)
class EventGraphConfig(FilesConfig):
    """`key` says what makes two events one node: their "predicate" and role, or the whole "event"."""

    key: str = "predicate"


class EventGraphEdges(RowBuilder):
    """Edges, `{source, target, count}`: counted from the chains' factual events, or read from Li et al.'s two files."""

    BUILDER_CONFIG_CLASS = EventGraphConfig
    kind = "edges"

    def _tables(self, sources: list[Source]) -> Iterator[pa.Table]:
        config = self.config
        if find_layout(sources[0], [self.kind, "chains"], config.format).kind == "chains":
            chains = table_of(checked_rows("chains", sources, config.format), "chains")
            yield count_edges(chains, config.key).to_table()
        elif config.key == "predicate":
            yield sum_edges(read_nyt_graph(sources)).to_table()
        else:
            raise DataError("Li et al.'s graph is keyed by predicate; leave the key at its default")
