"""Our own rows of events: questions, chains and the similarity sets."""

from ..events import EVENT_FIELDS
from ..files import Source
from .layout import Layout, under

_EVENT = (*EVENT_FIELDS, *under("arguments", "role text start end value"))
_QUESTION = ("id", "label", "kinds", "ask_for", *under("context", _EVENT), *under("candidates", _EVENT))
_CHAIN = ("id", "protagonist", "meta", *under("events", _EVENT), *under("links", "source target type cue"))
_CONTRAST = ("id", *under("similar", _EVENT), *under("dissimilar", _EVENT))
_RATED_PAIR = ("id", "rating", *under("pair", _EVENT))


def _holds_chains(source: Source) -> bool:
    if not source.has_any_field("text", "content", "sentences"):
        return source.has_fields("events")
    # Trigger rows have `events` too, beside their text.
    match source.first_record.get("events"):
        case [str() | {"predicate": _}, *_]:
            return True
    return False


def _half_a_question(source: Source) -> bool:
    return source.has_any_field("context", "candidates")


LAYOUTS = [
    Layout("questions", "questions", lambda source: source.has_fields("context", "candidates"), fields=_QUESTION),
    # Unless it is another kind of row with an extra field.
    Layout("questions", "questions", _half_a_question, fields=_QUESTION, priority=-3),
    Layout("chains", "chains", _holds_chains, fields=_CHAIN),
    Layout("contrasts", "similarity contrasts", lambda one: one.has_fields("similar", "dissimilar"), fields=_CONTRAST),
    Layout("rated-pairs", "rated pairs", lambda source: source.has_fields("pair", "rating"), fields=_RATED_PAIR),
]
