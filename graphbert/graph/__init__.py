"""The event graph: look-ups, export and the explorer."""

from .event_graph import EventGraph
from .explorer import explorer_page, write_explorer
from .export import to_networkx, write_csv, write_graphml
from .matching import AmbiguousEventError
from .neo4j import write_neo4j
from .nodes import UNKNOWN

__all__ = [
    "UNKNOWN",
    "AmbiguousEventError",
    "EventGraph",
    "explorer_page",
    "to_networkx",
    "write_csv",
    "write_explorer",
    "write_graphml",
    "write_neo4j",
]
