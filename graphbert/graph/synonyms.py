"""A user's map of predicates that mean the same."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import pyarrow as pa

from datasets_scripts.events import MAX_EVENT_CHARACTERS
from datasets_scripts.files import TABLE_SUFFIXES, Row, Source
from datasets_scripts.tables import find_header
from datasets_scripts.values import DataError, brief, checked_text

from .nodes import event_of_key, keys_of, name_of

Synonyms = Mapping[str, str | Sequence[str]]


def read_synonyms(path: str | os.PathLike[str], encoding: str = "utf-8") -> dict[str, str]:
    """From a JSON object in either form that `EventGraph.fold` takes, or a table of `source` and `target`."""
    source = Source(Path(path), encoding)
    if source.suffix in TABLE_SUFFIXES and not find_header(source.first_lines, re.compile("source|target"), at_least=2):
        raise source.error(None, "found no header with both columns; name them source and target")
    pairs = []
    for place, record in source.records():
        try:
            if record.keys() >= {"source", "target"}:
                record = {checked_text(record["source"], "'source'", MAX_EVENT_CHARACTERS): record["target"]}
            # In lower case, as extracted predicates are.
            pairs += [{word.lower(): kept.lower()} for word, kept in _pairs(record)]
        except DataError as error:
            raise source.error(place, str(error)) from None
    try:
        return combine_synonyms(pairs)
    except DataError as error:
        raise source.error(None, str(error)) from None


def _pairs(synonyms: Synonyms) -> Iterator[tuple[str, str]]:
    """Each word, and the one that it becomes."""
    for name, value in synonyms.items():
        for word, kept in [(other, name) for other in value] if isinstance(value, list | tuple) else [(name, value)]:
            if not (isinstance(word, str) and isinstance(kept, str) and word.strip() and kept.strip()):
                raise DataError(f"{brief(name)} maps to {brief(value)}; give a word or a list of words")
            word, kept = (checked_text(one, "a synonym", MAX_EVENT_CHARACTERS).strip() for one in (word, kept))
            yield word, kept


def combine_synonyms(maps: Iterable[Synonyms]) -> dict[str, str]:
    """One map from each word to the word that it finally becomes."""
    direct: dict[str, str] = {}
    for word, kept in (pair for synonyms in maps for pair in _pairs(synonyms)):
        if word != kept and direct.setdefault(word, kept) != kept:
            raise DataError(f"{word!r} maps to both {direct[word]!r} and {kept!r}; choose one")
    for word in direct:
        passed: dict[str, None] = {}
        while word in direct:
            if word in passed:
                circle = " -> ".join([*passed, word])
                raise DataError(f"the synonyms go round in a circle ({circle:.200}); choose the word to keep")
            passed[word], word = None, direct[word]
        direct.update(dict.fromkeys(passed, word))
    return direct


def fold_keys(nodes: pa.Array, key: str, synonyms: Mapping[str, str]) -> pa.Array:
    """Each node's key once synonyms are folded."""
    if not synonyms:
        return nodes
    names = {kept: kept for kept in synonyms.values()} | dict(synonyms)
    return keys_of([_folded(event_of_key(node, key), key, names) for node in nodes.to_pylist()], key)


def _folded(event: Row, key: str, names: Mapping[str, str]) -> Row:
    field = "predicate" if event["predicate"] else "text"
    if (name := name_of(event, key)) != event[field] and name in names:
        return {**event, field: names[name], "object": None, "preposition": None, "indirect_object": None}
    return {**event, field: names.get(event[field], event[field])}
