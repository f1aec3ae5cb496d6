"""Between events and node keys."""

import re
from collections.abc import Sequence

import pyarrow as pa

from datasets_scripts.edges import node_keys
from datasets_scripts.events import EVENT_FIELDS, PROTAGONIST, SLOT_OF_ROLE, role_of_protagonist
from datasets_scripts.files import Row
from datasets_scripts.schemas import EVENT_TYPE

UNKNOWN = -1

_KEYS = {
    "predicate": re.compile(r"(?P<negated>not )?(?P<predicate>.+?)_(?:(?P<role>subj|i?obj)|prep_(?P<preposition>.+))"),
    "event": re.compile(
        r"(?P<subject>[^|]*)\|(?P<negated>not )?(?P<predicate>[^|]+)\|(?P<object>[^|]*)"
        r"\|(?P<preposition>[^|]*)\|(?P<indirect_object>[^|]*)"
    ),
}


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
    if key == "predicate":
        event["role"] = event["role"] or "iobj"
        event[SLOT_OF_ROLE[event["role"]]] = PROTAGONIST
    else:
        event["role"] = role_of_protagonist(event)
    return event
