"""One small reader per file layout. Each module here lists its own in `LAYOUTS`."""

import importlib
import pkgutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from ..files import DataError, Row, Source


@dataclass(frozen=True)
class Layout:
    """How to recognise and read one layout.

    Attributes:
        name: What `--format` calls it.
        kind: The kind of row it yields, as in `RowBuilder.kind`.
        detect: Whether a file looks like it.
        read: Yields each row with its place in the file (see `Source.error`). The builder checks the rows.
        priority: Higher is tried first. Binary layouts go above 0, since looking at a binary file's text is an
            error, and layouts that fit almost any file go below.
    """

    name: str
    kind: str
    detect: Callable[[Source], bool]
    read: Callable[[Source], Iterator[tuple[int | str, Row]]] = Source.records
    priority: int = 0


@cache
def all_layouts() -> list[Layout]:
    modules = [importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    layouts = [layout for module in modules for layout in getattr(module, "LAYOUTS", ())]
    return sorted(layouts, key=lambda layout: -layout.priority)


def find_layout(source: Source, kinds: Sequence[str] = (), format: str | None = None) -> Layout:
    """The layout named by `format`, or else the first that fits the file, preferring those of `kinds`."""
    if format is not None:
        named = {layout.name: layout for layout in all_layouts()}
        if format not in named:
            raise DataError(f"unknown format {format!r}; choose from {', '.join(sorted(named))}")
        return named[format]
    fallback = None
    for layout in all_layouts():
        wanted = not kinds or layout.kind in kinds
        if fallback and (layout.priority < fallback.priority or fallback.priority > 0):
            break
        if (wanted or not fallback) and layout.detect(source):
            if wanted:
                return layout
            fallback = layout
    if fallback:
        return fallback
    if not source.first_record and (not source.head or source.suffix in (".csv", ".tsv", ".json")):
        raise source.error(None, "the file holds no rows")
    found = f"the fields {', '.join(source.first_record)}" if source.first_record else f"{source.head[:40]!r}"
    place = next(source.records())[0] if source.first_record else None
    raise source.error(place, f"no known layout starts with {found}; check the row, or name the layout with --format")
