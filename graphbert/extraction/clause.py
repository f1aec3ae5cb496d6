"""A predicate with its participants, as tokens of a parse, and what ties two of them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

IMPLIED = -1  # in place of a token: the unwritten subject of "Rinse the cup"
POSSIBLE, INTENDED, FUTURE, CONDITIONAL, QUESTIONED = "possible", "intended", "future", "conditional", "questioned"
CAUSE, BEFORE = "cause", "before"


@dataclass(slots=True, eq=False)
class Clause:
    """Slots hold several tokens where participants are conjoined. A passive is stored as its active."""

    token: int
    predicate: str
    start: int
    end: int
    subjects: list[int] = field(default_factory=list)
    objects: list[int] = field(default_factory=list)
    obliques: list[tuple[str, list[int]]] = field(default_factory=list)  # (preposition, its objects)
    times: list[range] = field(default_factory=list)  # the tokens of each phrase
    topics: list[int] = field(default_factory=list)  # the subject as written, which following verbs may share
    passive: bool = False
    negated: bool = False
    modality: str | None = None
    is_noun: bool = False
    type: str | None = None
    # The events that this verb merely introduces, as "occurred" does an explosion. It is then no event itself.
    carries: list[Clause] = field(default_factory=list)

    def carry(self, event: Clause, obliques: list[tuple[str, list[int]]]) -> None:
        """Hand this verb's time, and these of its phrases, to the event that it introduces."""
        self.carries.append(event)
        event.times = event.times + [time for time in self.times if time not in event.times]
        event.obliques = event.obliques + [oblique for oblique in obliques if oblique not in event.obliques]


class Link(NamedTuple):
    """`source` comes first. Without a `cue` that is only implied, and sets the order but is not written."""

    source: Clause
    target: Clause
    type: str
    cue: str | None = None
