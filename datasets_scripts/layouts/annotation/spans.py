"""Events as labelled spans and relations, which is all that doccano and Label Studio have.

A trigger's label is its type. A relation leads from it to each argument, and its label is the role.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from ...files import Source
from ...values import DataError, Row

ARGUMENT = "Argument"  # the label of a span that is no trigger


class Span(NamedTuple):
    start: int
    end: int
    label: str


class Relation(NamedTuple):
    source: Any  # the ids of two spans
    target: Any
    role: str | None


Marks = tuple[list[tuple[Any, Span]], list[Relation]]  # a span with several labels has one id for them all


def marks_of(row: Row) -> Marks:
    """Spans are numbered from 1. Arguments with the same offsets share one."""
    ids: dict[Span, int] = {}
    relations = []
    for event in row["events"] or ():
        trigger = ids.setdefault(Span(event["start"], event["end"], event["type"]), len(ids) + 1)
        for argument in event["arguments"] or ():
            if argument["start"] is None or argument["end"] is None:
                raise DataError(
                    f"row {row['id']}: the argument {argument['text']!r:.60} has no offsets to be marked at"
                )
            target = ids.setdefault(Span(argument["start"], argument["end"], ARGUMENT), len(ids) + 1)
            relations.append(Relation(trigger, target, argument["role"]))
    return [(number, span) for span, number in ids.items()], relations


def participant_labels(marked: Iterable[Marks]) -> set[str]:
    """The labels, such as Person, that a file's relations lead to and never from. They are no types of event."""
    sources, targets = set(), {ARGUMENT}
    for spans, relations in marked:
        starts, ends = ({relation[side] for relation in relations} for side in (0, 1))
        sources |= {span.label for key, span in spans if key in starts}
        targets |= {span.label for key, span in spans if key in ends}
    return targets - sources


def events_of(marks: Marks, participants: Collection[str], source: Source, with_arguments: bool = True) -> list[Row]:
    spans, relations = marks
    by_id: Mapping[Any, Span] = dict(spans)
    arguments: dict[Any, list[Row]] = {key: [] for key, _ in spans}
    for start, end, role in relations:
        if not role:
            raise DataError("a relation has no label; give it the argument's role")
        if by_id[start].label == ARGUMENT:
            raise DataError(f"the relation {role!r} starts at an argument; draw it from the trigger to the argument")
        arguments[start].append({"role": role, "start": by_id[end].start, "end": by_id[end].end})
    linked = {relation.target for relation in relations}
    unlinked = [key for key, span in spans if span.label in participants and key not in linked]
    source.leave_out("participants that belong to no trigger", len(unlinked))
    return [
        {
            "start": span.start,
            "end": span.end,
            "type": span.label,
            "arguments": arguments[key] if with_arguments else None,
        }
        for key, span in spans
        if span.label not in participants
    ]


def to_utf16(text: str, offset: int) -> int:
    """A browser counts an emoji, or a rare Chinese character, as two."""
    return len(text[:offset].encode("utf-16-le", "surrogatepass")) // 2


def from_utf16(text: str, offset: int) -> int:
    units = text.encode("utf-16-le", "surrogatepass")
    return len(units[: 2 * offset].decode("utf-16-le", "surrogatepass")) if 0 <= 2 * offset <= len(units) else offset
