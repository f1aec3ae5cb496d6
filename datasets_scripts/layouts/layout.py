"""What a layout is."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from ..files import Placed, Source

ENDS_IN_NUMBER = r".*\s-?\d+\.\d+(e-?\d+)?"


@dataclass(frozen=True)
class Layout:
    """How to recognise and read one layout.

    Attributes:
        name: What `--format` calls it.
        kind: The kind of row it yields, a key of `SCHEMAS`.
        detect: Whether a file looks like it.
        read: Yields each row with its place in the file (see `Source.error`). The caller checks the rows.
        fields: The fields of a record that `read` uses, nested ones as "events.start". `convert` names any other as
            left out. A reader without them calls `Source.leave_out` itself.
        priority: Higher is tried first. Binary layouts go above 0, since looking at a binary file's text is an
            error, and layouts that fit many files go below.
        last_resort: It is taken only where no other layout fits, and its kind is asked for or the file is prose.
    """

    name: str
    kind: str
    detect: Callable[[Source], bool]
    read: Callable[[Source], Placed] = Source.records
    fields: tuple[str, ...] = ()
    priority: int = 0
    last_resort: bool = False

    def count_unread_fields(self, source: Source) -> None:
        """Add the file's filled fields that are not among `fields` to `source.left_out`, if it keeps that count."""
        if self.fields and source.left_out is not None:
            parents = {field[:end] for field in self.fields for end, mark in enumerate(field) if mark == "."}
            for _, record in source.records():
                _count(record, "", set(self.fields), parents, source.left_out)


def _count(value: Any, prefix: str, fields: set[str], parents: set[str], unread: Counter[str]) -> None:
    if isinstance(value, list):
        for item in value:
            _count(item, prefix, fields, parents, unread)
    elif isinstance(value, dict):
        for name, item in value.items():
            path = prefix + str(name).strip().lower()
            if path in parents:
                _count(item, f"{path}.", fields, parents, unread)
            elif path and path not in fields and item not in (None, "", [], {}):
                unread[f"the field {path!r:.60}"] += 1


def under(parent: str, names: str | Iterable[str]) -> tuple[str, ...]:
    """The paths of the fields `names`, a list or words between spaces, within the field `parent`."""
    return tuple(f"{parent}.{name}" for name in (names.split() if isinstance(names, str) else names))
