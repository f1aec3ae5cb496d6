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
    unit_starts, unit_ends = np.ascontiguousarray(offsets.T)
    for start, end, kind in triggers:
        first, stop = unit_ends.searchsorted(start, "right"), unit_starts.searchsorted(end)
        chain, base = places.get(kind, (slice(None), 0))
        aligned = first < stop and unit_starts[first] == start and unit_ends[stop - 1] == end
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
