"""What a lexicon's entry looks like, and how several lexicons combine."""

from collections.abc import Iterable, Iterator

from .values import DataError, Row, brief, checked_text

MAX_WORD_CHARACTERS = 10_000


def normalize_entry(row: Row) -> Row:
    """A word, the sememes of each of its `senses`, and the senses' `names` in a vector file, checked."""
    word, senses = row.get("word"), row.get("senses") or [[]]
    word = checked_text(str(word) if type(word) is int else word, "'word'", MAX_WORD_CHARACTERS).strip()
    if not word or "\0" in word:
        raise DataError(f"'word' must be text, found {brief(word)}; check the row")
    if not isinstance(senses, list):
        raise DataError(f"'senses' must be a list of lists of sememes, found {brief(senses)}")
    senses = [[sememe.replace(" ", "_") for sememe in _names(sense, "a sense's sememes")] for sense in senses]
    return {"word": word, "senses": senses, "names": _names(row.get("names") or [], "'names'") or None}


def _names(value: object, what: str) -> list[str]:
    if not isinstance(value, list):
        raise DataError(f"{what} must be a list, found {brief(value)}")
    return [checked_text(name, f"each of {what}", MAX_WORD_CHARACTERS) for name in value]


def merged_entries(entries: Iterable[Row]) -> Iterator[Row]:
    """One entry for each word: the first of those that tell the most senses apart."""
    merged: dict[str, Row] = {}
    for row in entries:
        if (known := merged.setdefault(row["word"], row)) is row:
            continue
        kept, other = sorted([known, row], key=lambda one: (-len(one["senses"]), not any(one["senses"])))
        if len(kept["senses"]) == len(other["senses"]):
            kept["names"] = kept["names"] or other["names"]
        merged[row["word"]] = kept
    return iter(merged.values())
