"""Nearest-event search, and the schemas that grow from it."""

from .growing import Schema, grow_schema
from .search import EventSearch

__all__ = ["EventSearch", "Schema", "grow_schema"]
