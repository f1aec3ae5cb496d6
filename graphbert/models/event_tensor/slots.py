"""An event as the three phrases that the model composes."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from datasets_scripts.events import MODALITIES, WORD_FIELDS
from datasets_scripts.files import Row

ARTICLES = frozenset(["a", "an", "the"])
# In a plain string these stay with the verb that follows them.
BEFORE_VERB = frozenset(["not", "never", "do", "does", "did", "will", "would", "can", "could", "didn't", "doesn't"])
# What an event may be marked as. A mark's id is its place here plus one, since 0 pads.
MARKS = ("negated", *MODALITIES)
_MODALS = {"will": "future", "would": "conditional", **dict.fromkeys(["can", "could", "may", "might"], "possible")}
_SPELT_OUT = {"won't": "will not", "can't": "can not", "cannot": "can not", "never": "not"}
_MARKING = re.compile(rf"(?:({'|'.join(_MODALS)}) )?(?:(?:do |does |did )?(not) )?(.+)")
_BE_OR_HAVE = tuple(f"{verb} not" for verb in ("be", "am", "is", "are", "was", "were", "have", "has", "had"))
_AUXILIARY = re.compile(r"may|might|cannot|\w+n['\u2019]t", re.IGNORECASE)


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


def marked_slots_of(event: Mapping[str, Any]) -> tuple[tuple[str, str, str], tuple[int, ...]]:
    """`slots_of` without words of negation and modality, and the ids of the marks that stand for them.

    The marks come from the event's fields, or else from the start of its predicate: "will not pay".
    """
    subject, predicate, object = slots_of({**event, "negated": False} if event["negated"] else event)
    # Read by position, "X might not go home" has its verb in the object.
    while object and _awaits_verb(predicate):
        word, _, object = object.partition(" ")
        predicate = f"{predicate} {word}"
    predicate, marks = _marked(predicate, bool(event["negated"]), event.get("modality"))
    return (subject, predicate, object), marks


@lru_cache(maxsize=65_536)
def _awaits_verb(predicate: str) -> bool:
    return bool(_AUXILIARY.fullmatch(predicate.removesuffix(" not").removesuffix(" never")))


@lru_cache(maxsize=65_536)
def _marked(predicate: str, negated: bool, modality: str | None) -> tuple[str, tuple[int, ...]]:
    words = predicate.lower().replace("\u2019", "'").split()
    match = _MARKING.fullmatch(" ".join(_SPELT_OUT.get(word, word).replace("n't", " not") for word in words))
    modal, negation, verb = match.groups() if match else (None, None, predicate)
    # "is not" and "has not" keep their verb.
    verb, late = re.subn(r" not\b", "", verb, count=1) if verb.startswith(_BE_OR_HAVE) else (verb, 0)
    names = ("negated" if negated or negation or late else None, modality or _MODALS.get(modal or ""))
    return verb if modal or negation or late else predicate, tuple(MARKS.index(name) + 1 for name in names if name)


def is_ideograph(character: str) -> bool:
    return "\u4e00" <= character <= "\u9fff"
