"""Between events and node keys."""

import hashlib
import re
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from datasets_scripts.edges import LIGHT_VERBS, node_keys
from datasets_scripts.events import EVENT_FIELDS, PROTAGONIST, SLOT_OF_ROLE, event_text, role_of_protagonist
from datasets_scripts.schemas import EVENT_TYPE
from datasets_scripts.values import DataError, Row, brief

from .words import is_chinese

UNKNOWN = -1

_BY_PREDICATE = re.compile(r"(?P<negated>not )?(?P<predicate>.+?)_(?:(?P<role>subj|i?obj)|prep_(?P<preposition>.+))")
_PHRASE = re.compile(
    rf"(?P<predicate>{'|'.join(LIGHT_VERBS)}):(?:(?P<object>[^:]+)|(?P<preposition>[^:]+):(?P<indirect_object>[^:]+))"
)
_KEYS = {
    "phrase": _BY_PREDICATE,
    "predicate": _BY_PREDICATE,
    "event": re.compile(
        r"(?P<subject>[^|]*)\|(?P<negated>not )?(?P<predicate>[^|]+)\|(?P<object>[^|]*)"
        r"\|(?P<preposition>[^|]*)\|(?P<indirect_object>[^|]*)"
    ),
}
_DIGEST = re.compile("sha256:[0-9a-f]{32}")


def keys_of(events: Sequence[Row], key: str) -> pa.Array:
    """The node keys of normalised events."""
    return node_keys(pa.array(events, EVENT_TYPE), key)


def event_of_key(node: str, key: str) -> Row:
    """As much of an event as its node's key tells. A key of no known form is a plain event's text."""
    event: Row = dict.fromkeys(EVENT_FIELDS)
    if not (match := _KEYS[key].fullmatch(node)):
        return {**event, "text": node}
    event |= {name: value or None for name, value in match.groupdict().items()}
    event["negated"] = bool(event["negated"])
    if key == "event":
        return event | {"role": role_of_protagonist(event)}
    if key == "phrase" and (phrase := _PHRASE.fullmatch(event["predicate"])):
        event |= phrase.groupdict()
    event["role"] = event["role"] or "iobj"
    return event | {SLOT_OF_ROLE[event["role"]]: PROTAGONIST}


def name_of(event: Row, key: str) -> str:
    """What synonyms call the event that a key tells of: its predicate, with a light verb's object, or its text."""
    if key == "phrase" and event["role"] == "subj":
        return event_text({**event, "subject": None, "negated": False})
    return event["predicate"] or event["text"]


def readable(text: str) -> str:
    """An event in words, for people: extraction writes an unnamed person as "someone" in Chinese too."""
    return text.replace("someone", "某人") if is_chinese(text) else text


def has_protagonist(event: Row) -> bool:
    return any(event[slot] == PROTAGONIST for slot in SLOT_OF_ROLE.values())


def digest(text: str) -> str:
    """The key that stands for a plain sentence where the sentence itself must not be stored."""
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()[:32]


def is_sentence(node: str, key: str) -> bool:
    """Whether a node's key is a plain event's text."""
    return not (_KEYS[key].fullmatch(node) or _DIGEST.fullmatch(node))


def sentences_among(chains: pa.Table) -> pa.ChunkedArray:
    """The texts of the chains' plain events."""
    events = pc.list_flatten(chains["events"])
    return pc.struct_field(events, "text").filter(pc.struct_field(events, "predicate").is_null())


def refuse_sentences(texts: Sequence[Any], advice: str = "count the chains that graphbert extract gives") -> None:
    if len(texts):
        raise DataError(
            f"this graph cannot be kept without its text: a plain sentence such as {brief(str(texts[0]))} is the key "
            f"of its own node; {advice}"
        )
