"""Events that a trigger detector picked, with participants from the parse."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from .chinese.factuality import denies
from .clause import Clause
from .cleaning import CleanText
from .parse import Parse

Trigger = Mapping[str, Any]  # `{text, start, end, type, score}`


def detect(detector: Callable[[list[str]], list[list[Trigger]]], parses: Sequence[Parse]) -> list[list[Trigger]]:
    """Each document's triggers. The detector reads the cleaned text, as the parser did."""
    cleaned = [CleanText(parse.text, parse.language) for parse in parses]
    return [
        [_in_original(trigger, clean) for trigger in triggers]
        for clean, triggers in zip(cleaned, detector([clean.text for clean in cleaned]), strict=True)
    ]


def _in_original(trigger: Trigger, clean: CleanText) -> Trigger:
    start, end = clean.span(trigger["start"], trigger["end"])
    return {**trigger, "text": clean.text[trigger["start"] : trigger["end"]], "start": start, "end": end}


def place_triggers(parse: Parse, triggers: Sequence[Trigger]) -> list[tuple[int, Trigger]]:
    """Each trigger's head token, in text order. Of triggers that overlap, only the likeliest is an event."""
    taken: set[int] = set()
    kept = []
    for trigger in sorted(triggers, key=lambda found: -found["score"]):
        if taken.isdisjoint(characters := range(trigger["start"], trigger["end"])):
            taken.update(characters)
            kept.append(trigger)
    kept.sort(key=lambda found: found["start"])
    placed = [(parse.head_of_span(trigger["start"], trigger["end"]), trigger) for trigger in kept]
    return [(token, trigger) for token, trigger in placed if token is not None]


def triggered_clause(parse: Parse, clause: Clause, trigger: Trigger) -> Clause:
    start, end = trigger["start"], trigger["end"]
    predicate, negated = clause.predicate, clause.negated
    if parse.language == "zh":
        # A Chinese trigger may be part of a word or several words, so it is its own predicate.
        predicate = trigger["text"]
        negated |= denies(parse.text[parse.starts[clause.token] : start])
    return replace(clause, predicate=predicate, negated=negated, start=start, end=end, type=trigger["type"], carries=[])
