"""How much an event would add to what has been told: nothing if it restates it, and little if it is vague."""

from collections.abc import Mapping, Sequence

from datasets_scripts.edges import EMPTY_OBJECTS, LIGHT_VERBS
from datasets_scripts.events import event_text
from datasets_scripts.values import Row

from .words import base_forms, is_past, words_of

# What is left of an event's score where the context already has its verb, and where that verb says little.
SAME_VERB, VAGUE = 0.48, 0.7
EMPTY = 0.06  # for a light or incomplete verb with nothing after it: "X get", "X decide"
# These lead on to a clause, which an event's slots do not hold.
_INCOMPLETE = """decide try want start begin need think realize say feel find see look notice know tell ask put hope
    continue mean include 说 称 表示 报道 介绍 透露 了解 了解到 发现 是 为"""
_SAY_LITTLE = {*LIGHT_VERBS, *_INCOMPLETE.split(), "end up", "find out"}


def is_empty(event: Row) -> bool:
    """Whether it is a verb such as "get" or "decide" with nothing after it, which tells of nothing."""
    return event["predicate"] in _SAY_LITTLE and not _complements(event) and event["role"] == "subj"


def _complements(event: Row) -> set[str]:
    return {event.get("object"), event.get("indirect_object")} - {None, "able", *EMPTY_OBJECTS}  # type: ignore[return-value]


class Novelty:
    """
    Args:
        context: Normalised events.
        readings: The fields of the nodes that they were taken for, by node.
    """

    def __init__(self, context: Sequence[Row], readings: Mapping[int, Row]) -> None:
        self.nodes = readings.keys()  # A node's events may be worded with a synonym of the context's verb.
        self.told = {event_text(event) for event in context}
        self.words = forms_in(" ".join(self.told))
        self.verbs = {
            (one["predicate"], bool(one["negated"])) for one in (*context, *readings.values()) if one["predicate"]
        }
        past = [word for one in context if not one["predicate"] for word in words_of(one["text"]) if is_past(word)]
        self.verbs |= {(form, False) for word in past for form in base_forms(word)}

    def __call__(self, event: Row) -> float:
        """A factor on the score of one of the graph's events, from 0 to 1."""
        if event_text(event) in self.told:
            return 0.0
        if is_empty(event):
            return EMPTY
        light = event["predicate"] in LIGHT_VERBS
        factor = VAGUE if light else 1.0
        if (event["predicate"], bool(event["negated"])) not in self.verbs and event["node"] not in self.nodes:
            return factor
        # The same verb is a new event only with a new participant, and not just in another place.
        others = _complements(event) if light else {event["subject"], event["object"]} - {None, *EMPTY_OBJECTS}
        return factor * SAME_VERB * bool(others - self.words)


def forms_in(text: str) -> set[str]:
    """Every word, and every base form that it may have."""
    return {form for word in (*words_of(text), *text.split()) for form in base_forms(word)}
