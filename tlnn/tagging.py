"""Triggers to BIOES tags, and back.

One chain of tags cannot give a span two types, or let two triggers overlap. So the types are dealt into groups, and
each group has its own chain. Types that never meet share a group, where they compete as in an ordinary tagger.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from .ops import IGNORED

UNTYPED = "Event"
PREFIXES = "BIES"
BEGIN, INSIDE, END, SINGLE = range(4)

Trigger = tuple[int, int, str]


def triggers_of(events: Iterable[Mapping[str, Any]] | None) -> list[Trigger]:
    """A row's distinct `(start, end, type)`, in order."""
    return sorted({(event["start"], event["end"], event.get("type") or UNTYPED) for event in events or ()})


def arguments_of(event: Mapping[str, Any]) -> list[Trigger]:
    """An event's distinct `(start, end, role)`, in order, without those that have no offsets."""
    spans = {(one.get("start"), one.get("end"), one["role"]) for one in event.get("arguments") or ()}
    return sorted(span for span in spans if None not in span)


def group_types(rows: Iterable[Mapping[str, Any]]) -> list[list[str]]:
    """Few groups, such that two types that overlap anywhere in `rows` stand in different ones."""
    counts: Counter[str] = Counter()
    rivals = defaultdict(set)
    for row in rows:
        triggers = triggers_of(row.get("events"))
        counts.update(kind for _, _, kind in triggers)
        reach: dict[str, int] = {}  # how far each type's triggers have come
        for start, end, kind in triggers:
            for other in (other for other, stop in reach.items() if start < stop):
                rivals[kind].add(other)
                rivals[other].add(kind)
            reach[kind] = max(end, reach.get(kind, 0))
    groups: list[list[str]] = []
    for kind in sorted(counts, key=lambda kind: (-len(rivals[kind]), -counts[kind], kind)):
        if (free := next((group for group in groups if rivals[kind].isdisjoint(group)), None)) is None:
            groups.append(free := [])
        free.append(kind)
    return [sorted(group) for group in groups]


def roles_by_type(rows: Iterable[Mapping[str, Any]]) -> dict[str, list[str]]:
    """The roles that each type's arguments have in `rows`. Arguments without offsets cannot be learned."""
    roles = defaultdict(set)
    for event in (event for row in rows for event in row.get("events") or ()):
        for _, _, role in arguments_of(event):
            roles[event.get("type") or UNTYPED].add(role)
    return {kind: sorted(roles[kind]) for kind in sorted(roles)}


def tag_names(types: Sequence[str]) -> list[str]:
    return ["O", *(f"{prefix}-{kind}" for kind in types for prefix in PREFIXES)]


def legal_transitions(types: Sequence[str]) -> tuple[list[list[bool]], list[bool], list[bool]]:
    """Which tag may follow which, which may start a sentence, and which may end one."""
    names = tag_names(types)
    opens, closes = [name[0] in "OBS" for name in names], [name[0] in "OES" for name in names]
    allowed = [
        [
            opening if closed else not opening and before[2:] == name[2:]
            for name, opening in zip(names, opens, strict=True)
        ]
        for before, closed in zip(names, closes, strict=True)
    ]
    return allowed, opens, closes


def unit_spans(spans: Sequence[Trigger], offsets: np.ndarray) -> list[tuple[int, int, bool]]:
    """The units that each span of characters touches, and whether it has their very edges."""
    starts, ends = np.ascontiguousarray(offsets.T)
    places = [(int(ends.searchsorted(start, "right")), int(starts.searchsorted(end))) for start, end, _ in spans]
    return [
        (first, stop, first < stop and (starts[first], ends[stop - 1]) == span[:2])
        for (first, stop), span in zip(places, spans, strict=True)
    ]


def encode_arguments(
    events: Iterable[Mapping[str, Any]], offsets: np.ndarray, types: Sequence[str], roles: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The model's `triggers` and `arguments`, for the events whose `arguments` are labelled, and so not null.

    An argument gets the role -100 if its own is unknown, an edge lies inside a unit, or it overlaps an earlier one.
    """
    labelled = [event for event in events if event.get("arguments") is not None]
    triggers: list[tuple[int, int, int]] = []
    arguments = []
    for event in labelled:
        (trigger,), own, last = triggers_of([event]), arguments_of(event), (0, 0)
        (first, stop, _), *places = unit_spans([trigger, *own], offsets)
        if trigger[2] not in types or first == stop:
            continue
        triggers.append((first, stop, types.index(trigger[2])))
        for (_, _, role), (first, stop, aligned) in zip(own, places, strict=True):
            if fits := aligned and role in roles and (first >= last[1] or (first, stop) == last):
                last = first, stop
            arguments.append((len(triggers) - 1, first, stop, roles.index(role) if fits else IGNORED))
    return np.array(triggers, dtype=np.int64).reshape(-1, 3), np.array(arguments, dtype=np.int64).reshape(-1, 4)


def encode_triggers(
    triggers: Sequence[Trigger], offsets: np.ndarray, groups: Sequence[Sequence[str]]
) -> tuple[np.ndarray, list[Trigger]]:
    """`[units, groups]` tags, and the triggers that they cannot express.

    Those are triggers of an unknown type, those that begin or end inside a unit, and those that overlap an earlier
    one of their group. Their units are tagged -100, so that training does not learn them as O.
    """
    places = {kind: (chain, 1 + 4 * index) for chain, group in enumerate(groups) for index, kind in enumerate(group)}
    tags = np.zeros((len(offsets), len(groups)), dtype=np.int64)
    left_out, doubtful = [], []
    for (start, end, kind), (first, stop, aligned) in zip(triggers, unit_spans(triggers, offsets), strict=True):
        chain, base = places.get(kind, (slice(None), 0))
        if not base or not aligned or tags[first:stop, chain].any():
            left_out.append((start, end, kind))
            doubtful.append(tags[first:stop, chain])
        elif stop - first == 1:
            tags[first, chain] = base + SINGLE
        else:
            tags[first:stop, chain] = [base + BEGIN, *[base + INSIDE] * (stop - first - 2), base + END]
    for view in doubtful:
        view[view == 0] = IGNORED
    return tags, left_out


def decode_spans(tags: np.ndarray) -> np.ndarray:
    """`[spans, 3]`: start, end and the type's index in its group, from one chain's legal tags."""
    tagged = np.flatnonzero(tags > 0)
    kind, prefix = np.divmod(tags[tagged] - 1, 4)
    opens = (prefix == BEGIN) | (prefix == SINGLE)
    return np.stack([tagged[opens], tagged[prefix >= END] + 1, kind[opens]], axis=1)
