"""Telling whether a model can read a text, from the units that it was trained on."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from itertools import islice

from .units import CJK, fold

logger = logging.getLogger(__name__)

_WORD = re.compile(rf"[{CJK}]|[^\W\d_{CJK}][^\s{CJK}]*")  # so that a URL or a code is one word
_LETTERS = re.compile(r"[^\W\d_]+")
SAMPLE = 200  # characters of each sentence or window
# A script is the model's own if it has this many of the commonest units. Stray Latin letters in Chinese have fewer.
COMMONEST, LEAST_OF_A_SCRIPT = 50, 0.1
LEAST_FAMILIAR = 0.1  # of a text's words
LONGEST_NAME = 3  # in another script, by `_weight`
LONGEST_RARE_PHRASE = 7  # words in the model's own script, which may all be new to it
MOST_UNREADABLE = 0.25  # of the words of the texts that are read together
# Between languages of one script, the commonest words tell, given enough training text and enough input.
FUNCTION_WORDS, LEAST_VOCABULARY, LEAST_WORDS = 100, 1000, 20
LEAST_FUNCTION_WORDS, LEAST_KNOWN = 0.12, 0.6


def _script(word: str) -> str:
    return unicodedata.name(word[0], "").partition(" ")[0]


def _weight(words: Iterable[str]) -> int:
    """A lower-case word counts twice, since it is no part of a name."""
    return sum(1 + word[0].islower() for word in words)


class LanguageCheck:
    """Refuses text in another language than that of `units`, a vocabulary with the commonest first.

    Args:
        whole_words: whether the units are words, and not characters or segments.
        lexicon: more words that the model knows.
        knows_any_word: whether a pretrained encoder reads the words that training never saw.
    """

    def __init__(self, units: Iterable[str], whole_words: bool, lexicon: Container[str], knows_any_word: bool) -> None:
        words = [unit for unit in units if unit.isalpha()]
        counts = Counter(map(_script, words[:COMMONEST]))
        self.scripts = {script for script, count in counts.items() if count >= LEAST_OF_A_SCRIPT * counts.total()}
        self.known = set(words) if whole_words else set("".join(words))
        self._own_letters = {
            one for one in self.known if re.fullmatch(f"[{CJK}]", one) and _script(one) in self.scripts
        }
        self.function_words = set(words[:FUNCTION_WORDS]) if whole_words and len(words) >= LEAST_VOCABULARY else None
        self.whole_words, self.lexicon, self.knows_any_word = whole_words, lexicon, knows_any_word

    def __call__(self, texts: Sequence[str], under_way: bool = False) -> None:
        """Raises if much of `texts` is unreadable, and warns of a few odd ones. One never stops a run `under_way`."""
        samples = [text[:SAMPLE] for text in texts] if self.scripts else []
        odd = [sample for sample in samples if self._is_unreadable(sample)]
        if len(odd) > under_way and _total_weight(odd) > MOST_UNREADABLE * _total_weight(samples):
            raise _refusal(odd[0])
        if len(samples) > under_way and self._is_another_language(samples):
            raise _refusal(samples[0])
        if odd:
            logger.warning(f"The model cannot read {len(odd):,} of {len(texts):,} passages, such as {odd[0]!r:.60}")

    def _is_familiar(self, word: str) -> bool:
        unit = _LETTERS.findall(fold(word))[:1] if self.whole_words else fold(word[0])
        return any(
            _script(own) in self.scripts and (self.knows_any_word or own in self.known or own in self.lexicon)
            for own in unit
        )

    def _is_unreadable(self, sample: str) -> bool:
        if not self.whole_words and sum(map(self._own_letters.__contains__, sample)) > LEAST_FAMILIAR * len(sample):
            return False  # The usual case, without the cost of finding words.
        words = _WORD.findall(sample)
        enough = int(LEAST_FAMILIAR * len(words)) + 1
        if len(list(islice(filter(self._is_familiar, words), enough))) == enough:
            return False
        foreign = [word for word in words if _script(fold(word)) not in self.scripts]
        return _weight(foreign) > LONGEST_NAME or len(words) > LONGEST_RARE_PHRASE

    def _is_another_language(self, samples: Sequence[str]) -> bool:
        if self.function_words is None:
            return False
        words = _LETTERS.findall(fold(" ".join(samples[:: len(samples) // 200 + 1])))
        if len(words) < LEAST_WORDS:
            return False
        common, known = (sum(map(own.__contains__, words)) / len(words) for own in (self.function_words, self.known))
        return common < LEAST_FUNCTION_WORDS and known < LEAST_KNOWN


def _total_weight(samples: Sequence[str]) -> int:
    return _weight(_WORD.findall(" ".join(samples)))


def _refusal(sample: str) -> ValueError:
    return ValueError(
        f"the model cannot read {sample!r:.60}: it was trained on another language, or on other words. Use a model for "
        "this language, or set check_language to false in its config"
    )
