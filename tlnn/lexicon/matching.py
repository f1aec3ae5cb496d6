"""Finding every lexicon word in a sentence, overlaps included."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, repeat

import numpy as np
from ahocorasick_rs import AhoCorasick, Implementation

from ..ops.schedule import bounds, ranges
from ..units import fold, split_units
from .senses import Lexicon

UNKNOWN_SEMEME = 1


def _look_up(names: Iterable[str], ids: Mapping[str, int]) -> np.ndarray:
    return np.fromiter(map(ids.get, names, repeat(0)), np.int64)


def _sememe_table(bags: Collection[str], sememes: Mapping[str, int]) -> tuple[np.ndarray, np.ndarray]:
    """`[bags, most sememes]`, the ids of each bag's known sememes or else `UNKNOWN_SEMEME`; and how many each has."""
    ids = _look_up(" ".join(bags).split(), sememes)
    owners = np.arange(len(bags)).repeat([len(bag.split()) for bag in bags])
    sizes = np.bincount(owners[ids > 0], minlength=len(bags))
    table = np.zeros((len(bags), sizes.max(initial=1)), dtype=np.int32)
    table[:, 0] = UNKNOWN_SEMEME
    table[np.arange(table.shape[1]) < sizes[:, None]] = ids[ids > 0]
    return table, sizes.clip(min=1)


class Matcher:
    """A lexicon as an automaton and flat tables. Senses are numbered in the lexicon's order.

    Args:
        unit: "character", or "word" to match whole words only.
        use_senses: if not, a word has one sense, made of all its sememes, and single characters do not match.
        vocabularies: the ids of `words`, `sememes` and sense `vectors`; 0 stands for none.
    """

    def __init__(
        self, lexicon: Lexicon, unit: str, use_senses: bool, vocabularies: Mapping[str, Mapping[str, int]]
    ) -> None:
        self.unit = unit
        entries = lexicon.senses
        if not use_senses:
            entries = {
                word: [" ".join(dict.fromkeys(" ".join(senses).split()))]
                for word, senses in entries.items()
                if len(word) > 1 or unit == "word"
            }
        self.words = list(entries)
        if unit == "word":
            patterns = [f" {' '.join(split_units(word, unit)[0])} " for word in self.words]
        else:
            patterns = fold("\0".join(self.words)).replace(" ", "").split("\0")[: len(self.words)]
        self._automaton = AhoCorasick(patterns, store_patterns=False, implementation=Implementation.ContiguousNFA)
        self._counts = np.fromiter(map(len, entries.values()), np.int64, len(entries))
        self._starts = bounds(self._counts)

        senses = list(chain.from_iterable(entries.values()))
        bags = {bag: index for index, bag in enumerate(dict.fromkeys(senses))}
        self._bag = _look_up(senses, bags)
        self._bags, self._bag_sizes = _sememe_table(bags, vocabularies["sememes"])

        self._ids = np.zeros((len(senses), 2), dtype=np.int32)
        self._ids[:, 0] = _look_up(self.words, vocabularies["words"]).repeat(self._counts)
        if len(vectors := vocabularies["vectors"]) > 1:
            names = ((word, lexicon.sense_names(word) if use_senses else [word]) for word in self.words)
            self._ids[:, 1] = [vectors.get(name) or vectors.get(word, 0) for word, own in names for name in own]

    def find_words(self, units: Sequence[str]) -> np.ndarray:
        """`[matches, 3]`: the word's index, its first unit, and the unit after its last."""
        text = f" {' '.join(units)} " if self.unit == "word" else "".join(units)
        found = self._automaton.find_matches_as_indexes(text, overlapping=True)
        matches = np.fromiter(chain.from_iterable(found), np.int64, 3 * len(found)).reshape(-1, 3)
        if self.unit == "word":
            spaces = bounds(np.array([len(unit) + 1 for unit in units], dtype=np.int64))
            matches[:, 1:] = np.searchsorted(spaces, matches[:, 1:] - [0, 1])
        return matches

    def lattice(self, units: Sequence[str]) -> np.ndarray:
        """`[edges, 3]`: start, end and sense, for every sense of every word found."""
        matches = self.find_words(units)
        words = matches[:, 0]
        counts = self._counts[words]
        edges = matches.take((1, 2, 0), axis=1).repeat(counts, axis=0)
        edges[:, 2] = ranges(self._starts[words], counts)
        return edges

    def features(self, senses: np.ndarray) -> np.ndarray:
        """`[senses, 2 + most sememes]`: the word's id, the sense vector's id, and the sememes' ids."""
        bags = self._bag[senses]
        width = self._bag_sizes[bags].max(initial=1)
        return np.concatenate([self._ids.take(senses, axis=0), self._bags[:, :width].take(bags, axis=0)], axis=1)
