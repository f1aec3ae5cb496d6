"""Finding every lexicon word in a sentence, overlaps included."""

from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np
from ahocorasick_rs import AhoCorasick, Implementation

from ..ops.schedule import bounds, ranges
from ..units import fold, split_units
from .senses import Lexicon

UNKNOWN_SEMEME = 1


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

        bags: dict[str, int] = {}
        self._bag = np.array([bags.setdefault(sense, len(bags)) for sense in chain(*entries.values())], dtype=np.int64)
        sememes = vocabularies["sememes"]
        ids = [[sememes[name] for name in bag.split() if name in sememes] or [UNKNOWN_SEMEME] for bag in bags]
        self._bag_sizes = np.fromiter(map(len, ids), np.int64, len(ids))
        self._bags = np.zeros((len(ids), self._bag_sizes.max(initial=1)), dtype=np.int32)
        self._bags[np.arange(self._bags.shape[1]) < self._bag_sizes[:, None]] = list(chain(*ids))

        self._ids = np.zeros((len(self._bag), 2), dtype=np.int32)
        words, vectors = vocabularies["words"], vocabularies["vectors"]
        self._ids[:, 0] = np.repeat([words.get(word, 0) for word in self.words], self._counts)
        if vectors:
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
