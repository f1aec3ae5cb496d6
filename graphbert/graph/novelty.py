"""How much an event would add to what has been told: nothing if it restates it, and little if it is vague."""

from collections.abc import Sequence

from datasets_scripts.edges import EMPTY_OBJECTS, LIGHT_VERBS
from datasets_scripts.events import event_text
from datasets_scripts.values import Row

from .words import base_forms, is_past, words_of

# What is left of an event's score where the context already has its verb, and where that verb says little.
SAME_VERB, VAGUE = 0.48, 0.7
EMPTY = 0.06  # for a light or incomplete verb with nothing after it: "X get", "X decide"
# These lead on to a clause, which an event's slots do not hold.
_INCOMPLETE = {"decide", "try", "want", "start", "begin", "need", "think", "realize", "say", "feel", "find", "end up"}
_INCOMPLETE |= {"see", "look", "notice", "know", "tell", "ask", "put", "find out", "hope", "keep", "continue", "use"}


class Novelty:
    """
    Args:
        context: Normalised events.
        readings: The fields that its sentences were read as.
    """

    def __init__(self, context: Sequence[Row], readings: Sequence[Row]) -> None:
        self.told = {event_text(event) for event in context}
        self.words = forms_in(" ".join(self.told))
        self.verbs = {(one["predicate"], bool(one["negated"])) for one in (*context, *readings) if one["predicate"]}
        past = [word for one in context if not one["predicate"] for word in words_of(one["text"]) if is_past(word)]
        self.verbs |= {(form, False) for word in past for form in base_forms(word)}

    def __call__(self, event: Row) -> float:
        """A factor on the event's score, from 0 to 1."""
        if event_text(event) in self.told:
            return 0.0
        light = event["predicate"] in LIGHT_VERBS
        complements = {event["object"], event["indirect_object"]} - {None, "able", *EMPTY_OBJECTS}
        says_little = light or event["predicate"] in _INCOMPLETE
        if says_little and not complements and event["role"] == "subj" and event["predicate"].isascii():
            return EMPTY
        factor = VAGUE if light else 1.0
        if (event["predicate"], bool(event["negated"])) not in self.verbs:
            return factor
        # The same verb is a new event only with a new participant, and not just in another place.
        others = complements if light else {event["subject"], event["object"]} - {None, *EMPTY_OBJECTS}
        return factor * SAME_VERB * bool(others - self.words)


def forms_in(text: str) -> set[str]:
    """Every word, and every base form that it may have."""
    return {form for word in (*words_of(text), *text.split()) for form in base_forms(word)}
