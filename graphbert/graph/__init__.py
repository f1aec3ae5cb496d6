"""The event graph."""

from .event_graph import UNKNOWN, EventGraph

__all__ = ["UNKNOWN", "EventGraph"]
