"""Text to the units that are tagged: characters, English words, or a Chinese segmenter's words."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np

UNITS = ("character", "word", "segment")
CJK = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_CJK_CHARACTER = re.compile(f"[{CJK}]")
_WORD = re.compile(rf"(?:[^\W{CJK}]|[\u0300-\u036f])+|\S")
_CHARACTER = re.compile(r"\S")
_SPACE = re.compile(r"\s")
_DIGIT = re.compile(r"\d")


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        # One character always gives one, so that offsets hold: `İ` and `㈱` stay as they are.
        folded = unicodedata.normalize("NFKC", chr(code)).lower()
        if len(folded) != 1:
            folded = chr(code)
        self[code] = "\ufffd" if 0xD800 <= code <= 0xDFFF else folded
        return self[code]


_FOLDING = _Folding()


def fold(text: str) -> str:
    """Lower case and half width, character for character."""
    return text.translate(_FOLDING)


def zero_digits(text: str) -> str:
    return _DIGIT.sub("0", text)


def vocabulary_form(unit: str) -> str:
    return zero_digits(fold(unit))


def unit_offsets(text: str, unit: str) -> np.ndarray:
    """`[units, 2]`, each unit's start and end in `text`. Whitespace belongs to none."""
    if unit == "character" and not _SPACE.search(text):
        return (np.arange(1, 2 * len(text) + 1) >> 1).reshape(-1, 2)  # 0 1, 1 2, 2 3 ...
    if unit == "segment":
        import rjieba  # it loads its dictionary

        spans = [(start, end) for word, start, end in rjieba.tokenize(fold(text)) if not word.isspace()]
    else:
        spans = [match.span() for match in (_WORD if unit == "word" else _CHARACTER).finditer(text)]
    return np.array(spans, dtype=np.int64).reshape(-1, 2)


def split_units(text: str, unit: str) -> tuple[list[str], np.ndarray]:
    """The folded units, and their offsets."""
    offsets, folded = unit_offsets(text, unit), fold(text)
    if len(offsets) == len(text):
        return list(folded), offsets
    return [folded[start:end] for start, end in offsets.tolist()], offsets


def natural_unit(texts: Iterable[str]) -> str:
    """Characters where a tenth of the text or more is Chinese or Japanese, and otherwise words."""
    sample = "".join(text[:1000] for text in texts)
    return "character" if 10 * len(_CJK_CHARACTER.findall(sample)) >= len(sample) else "word"


def window_length(unit: str) -> int:
    """How many characters are read in one piece."""
    return 1536 if unit == "word" else 512
