"""An event as the three phrases that the model composes."""

from collections.abc import Mapping
from typing import Any

from datasets_scripts.events import WORD_FIELDS
from datasets_scripts.files import Row

ARTICLES = frozenset(["a", "an", "the"])
# In a plain string these stay with the verb that follows them.
BEFORE_VERB = frozenset(["not", "never", "do", "does", "did", "will", "would", "can", "could", "didn't", "doesn't"])


def with_fields(event: Row) -> Row:
    """A normalised event, with a plain string cut into fields.

    "s|p|o" is cut at its bars. Any other string is read by position, without its articles: a subject, a predicate,
    and the rest as the object. One word is a predicate.
    """
    if event["predicate"]:
        return event
    parts = [part.strip() for part in event["text"].split("|")]
    if len(parts) != 3 or not parts[1]:
        words = [word for word in event["text"].split() if word.lower() not in ARTICLES] or [event["text"]]
        words = ["", *words] if len(words) == 1 else words
        end = 2
        while end < len(words) and words[end - 1].lower() in BEFORE_VERB:
            end += 1
        parts = [words[0], " ".join(words[1:end]), " ".join(words[end:])]
    subject, predicate, object = parts
    return {**event, "subject": subject or None, "predicate": predicate, "object": object or None, "text": None}


def slots_of(event: Mapping[str, Any]) -> tuple[str, str, str]:
    """The subject, predicate and object of an event with fields; "" where there is none.

    An indirect object takes the place of a missing object ("X", "crash into", "wall"), or else joins it.
    """
    predicate, subject, object, preposition, indirect = (event[name] or "" for name in WORD_FIELDS)
    if event["negated"]:
        predicate = f"{'不' if is_ideograph(predicate[0]) else 'not'} {predicate}"
    if not object:
        return subject, f"{predicate} {preposition}".rstrip(), indirect
    return subject, predicate, " ".join(filter(None, (object, preposition, indirect)))


def is_ideograph(character: str) -> bool:
    return "\u4e00" <= character <= "\u9fff"
