"""A user's map of predicates that mean the same."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pyarrow as pa

from datasets_scripts.files import DataError, Row, Source

from .nodes import event_of_key, keys_of

Synonyms = Mapping[str, str | Sequence[str]]


def read_synonyms(path: str | os.PathLike[str], encoding: str = "utf-8") -> dict[str, str]:
    """From a JSON object in either form that `EventGraph.fold` takes, or a table of `source` and `target`."""
    source = Source(Path(path), encoding)
    maps = [
        {record["source"]: record["target"]} if record.keys() >= {"source", "target"} else record
        for _, record in source.records()
    ]
    try:
        # In lower case, as extracted predicates are.
        return combine_synonyms({word.lower(): kept.lower()} for word, kept in combine_synonyms(maps).items())
    except DataError as error:
        raise source.error(None, str(error)) from None


def combine_synonyms(maps: Iterable[Synonyms]) -> dict[str, str]:
    """One map from each word to the word that it finally becomes."""
    direct: dict[str, str] = {}
    for name, value in (item for synonyms in maps for item in synonyms.items()):
        for word, kept in [(other, name) for other in value] if isinstance(value, list | tuple) else [(name, value)]:
            if not (isinstance(word, str) and isinstance(kept, str) and word.strip() and kept.strip()):
                raise DataError(f"{name!r} maps to {value!r:.60}; give a word or a list of words")
            word, kept = word.strip(), kept.strip()
            if word != kept and direct.setdefault(word, kept) != kept:
                raise DataError(f"{word!r} maps to both {direct[word]!r} and {kept!r}; choose one")
    return {word: _last_word(word, direct) for word in direct}


def _last_word(word: str, direct: Mapping[str, str]) -> str:
    seen = [word]
    while seen[-1] in direct:
        seen.append(direct[seen[-1]])
        if seen[-1] in seen[:-1]:
            raise DataError(f"the synonyms go round in a circle ({' -> '.join(seen)}); choose the word to keep")
    return seen[-1]


def with_synonyms(event: Row, synonyms: Mapping[str, str]) -> Row:
    field = "predicate" if event["predicate"] else "text"
    return {**event, field: synonyms[event[field]]} if event[field] in synonyms else event


def fold_keys(nodes: pa.Array, key: str, synonyms: Mapping[str, str]) -> pa.Array:
    """Each node's key once synonyms are folded."""
    if not synonyms:
        return nodes
    return keys_of([with_synonyms(event_of_key(node, key), synonyms) for node in nodes.to_pylist()], key)
