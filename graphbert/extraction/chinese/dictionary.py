"""jieba's dictionary as a second opinion on spaCy's words, which are often wrong around names."""

import re
from functools import lru_cache
from itertools import accumulate, pairwise

import rjieba

from ..cleaning import HAN
from ..words import NICKNAMES

PLACE_ENDINGS = tuple("省市县区镇乡村州路街巷道段岛站桥口处旗湾港厂场楼")
_ALL_HAN = re.compile(f"[{HAN}]+")
_COUNTED = re.compile("[一二两三四五六七八九十数多几这该]")


@lru_cache(maxsize=100_000)
def word_class(word: str) -> str:
    """jieba's tag: v or vn for a verb, ns for a place, and so on. It is "?" for a word that it does not have."""
    pieces = rjieba.tag(word, False)
    return str(pieces[0][1]) if len(pieces) == 1 else "?"


def holds_verb(word: str) -> bool:
    return any(kind.startswith("v") for _, kind in rjieba.tag(word, False))


def recut(words: list[str]) -> list[str]:
    """The same text, cut jieba's way wherever only jieba's words are real: 刚驶 出站 as 刚 驶出 站."""
    text = "".join(words)
    own = {0, *accumulate(map(len, words))}
    other = {0, *accumulate(map(len, rjieba.cut(text, False)))}

    def cut(start: int, end: int, bounds: set[int]) -> list[str]:
        return [text[a:b] for a, b in pairwise(bound for bound in range(start, end + 1) if bound in bounds)]

    result = []
    for start, end in pairwise(sorted(own & other)):
        ours, theirs = cut(start, end, own), cut(start, end, other)
        if ours != theirs and _ALL_HAN.fullmatch(text, start, end) and _is_better(theirs, ours):
            # The parser learned a numeral and its measure word as two.
            ours = [part for word in theirs for part in (word if len(word) == 2 and _is_counted(word) else [word])]
        result += ours
    return result


def _is_counted(word: str) -> bool:
    return word_class(word) == "m" and _COUNTED.match(word) is not None


def _is_better(theirs: list[str], ours: list[str]) -> bool:
    if not NICKNAMES.isdisjoint(ours):
        return False
    if all(word_class(word) != "?" for word in ours):  # 侧 翻
        is_split_verb = len(theirs) == 1 and len(ours) == len(theirs[0]) == 2 and word_class(theirs[0]) == "v"
        return is_split_verb and ours[0] not in "不没未无被已将" and ours[1] not in "在为于有了过着"
    if len(ours) > 1 and ours[0][0] != "致":
        return any(len(word) > 1 for word in theirs)
    # One unknown word is mostly a name, and is cut only where a verb is caught in it: 翻倒在, 农户摘.
    has_long_word = any(len(word) > 1 and not word_class(word).startswith(("nr", "ns", "nz")) for word in theirs)
    is_caught = has_long_word and holds_verb(ours[0]) and not ours[0].endswith((*PLACE_ENDINGS, "人", "者", "车", "员"))
    return is_caught or ours[0] in ("这是", "有约") or (ours[0][0] == "致" and bool(_COUNTED.match(ours[0], 1)))
