"""A predicate and its participants, as tokens of a parse."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Clause:
    """Slots hold several tokens where participants are conjoined. A passive is stored as its active."""

    token: int
    predicate: str
    start: int
    end: int
    subjects: list[int] = field(default_factory=list)
    objects: list[int] = field(default_factory=list)
    obliques: list[tuple[str, list[int]]] = field(default_factory=list)  # (preposition, its objects)
    topics: list[int] = field(default_factory=list)  # the subject as written, which following verbs may share
    passive: bool = False
    negated: bool = False
    type: str | None = None
