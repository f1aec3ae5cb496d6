"""Words and their senses."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from graphbert.core.versions import FORMAT_VERSION, check_format


class Lexicon:
    """Each word has one sense or more, and a sense is a set of sememes, perhaps empty.

    Args:
        entries: plain words; a mapping of each word to its senses' sememes, `{"释放": [["释放"], ["发送", "能量"]]}`;
            or the HowNet builder's rows, `{word, senses, names}`. `names` are the senses' keys in a vector file.
    """

    def __init__(self, entries: Iterable[Any] = ()) -> None:
        self.senses: dict[str, list[str]] = {}  # a sense is its sememes joined by spaces, which loads fast
        self.names: dict[str, list[str]] = {}
        self.add(entries)

    def add(self, entries: Iterable[Any]) -> None:
        """Adds entries. One with senses replaces a known word's; a plain word leaves them alone."""
        if isinstance(entries, str):
            entries = [entries]
        elif isinstance(entries, Mapping):
            entries = [{"word": word, "senses": senses} for word, senses in entries.items()]
        for entry in entries:
            row = {"word": entry} if isinstance(entry, str) else entry
            if not (word := row["word"].strip()):
                raise ValueError("a lexicon word is empty")
            senses = [sense if isinstance(sense, str) else " ".join(sense) for sense in row.get("senses") or [""]]
            if senses != [""] or word not in self.senses:
                self.senses[word] = senses
                self.names.pop(word, None)
            if row.get("names") and len(row["names"]) == len(self.senses[word]):
                self.names[word] = list(row["names"])

    def __len__(self) -> int:
        return len(self.senses)

    def __contains__(self, word: object) -> bool:
        return word in self.senses

    def __iter__(self) -> Iterator[str]:
        return iter(self.senses)

    def __getitem__(self, word: str) -> list[list[str]]:
        """The sememes of each of the word's senses."""
        return [sense.split() for sense in self.senses[word]]

    def sense_count(self, word: str) -> int:
        """0 for an unknown word."""
        return len(self.senses.get(word, ()))

    def sense_names(self, word: str) -> Sequence[str]:
        """The senses' keys in a vector file: `word#1`, `word#2` and so on, unless the lexicon's file named them."""
        return self.names.get(word) or [f"{word}#{number + 1}" for number in range(self.sense_count(word))]

    def named_senses(self, word: str) -> dict[str, list[str]]:
        """The sememes of each of the word's senses, by the sense's name. Empty for an unknown word."""
        return dict(zip(self.sense_names(word), self[word], strict=True)) if word in self else {}

    def sememes(self) -> list[str]:
        """All that any sense has, in order."""
        distinct = {sense for senses in self.senses.values() for sense in senses}
        return sorted({sememe for sense in distinct for sememe in sense.split()})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes one JSON file."""
        content = {"format_version": FORMAT_VERSION, "senses": self.senses, "names": self.names}
        Path(path).write_text(json.dumps(content, ensure_ascii=False, separators=(",", ":")), encoding="utf-8")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Lexicon":
        """Reads what `save` wrote."""
        content = read_versioned(path)
        lexicon = cls()
        lexicon.senses, lexicon.names = content["senses"], content["names"]
        return lexicon


def read_versioned(path: str | os.PathLike[str]) -> dict[str, Any]:
    try:
        content = json.loads(Path(path).read_text(encoding="utf-8"))
        check_format(content["format_version"], str(path))
    except (json.JSONDecodeError, UnicodeError, KeyError, TypeError) as error:
        raise ValueError(f"{path}: damaged or cut short ({error}); copy the model again") from error
    return content
