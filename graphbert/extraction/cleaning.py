"""Text as it comes to text that a parser can read, remembering where each character stood."""

import html
import re
import unicodedata
from array import array
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import Any

BREAK = "\u2029"  # no sentence crosses it
HAN = "\u3400-\u9fff\U00020000-\U0003ffff"
_WIDEST_WRAP = {"en": 120, "zh": 60}  # characters; a paragraph with a longer line was not hard-wrapped

_Replacement = str | Callable[[re.Match[str]], str]
_URL = r"(?:https?://|www\.)[!#-;=?-~]*[\w/](?<![^\x00-\x7f])"
_BLOCK_TAGS = "p|br|div|li|ul|ol|h[1-6]|tr|td|th|table|title|blockquote|hr"
# Every repetition that can fail is bounded, so that no text takes quadratic time.
_MARKUP: list[tuple[str, _Replacement]] = [
    (r"\r\n?|[\x0b\x0c\x85\u2028]", "\n"),
    (r"&(?:amp;)?#?\w{1,31};", lambda entity: html.unescape(html.unescape(entity[0]))),
    (rf"</?(?i:{_BLOCK_TAGS})\b[^<>]{{0,300}}>", BREAK),
    (r"<sup>[^<>]{0,20}</sup>|<!--[^<>]{0,1000}-->|</?[a-zA-Z]{1,10}(?:\s[^<>]{0,300}=[^<>]{0,300})?/?>", ""),
    (r"(?ms)^```[^`]{0,10000}^```", BREAK),
    (r"!\[[^\[\]]{0,300}\]\([^()]{0,1000}\)", ""),
    (r"\[(?=[^\[\]]{1,300}\]\([^()\s]{1,1000}[^()]{0,100}\))|\]\([^()\s]{1,1000}[^()]{0,100}\)", ""),
    (
        r"[\[［【](?:[\d,，–\- ]{1,20}|\^\w{1,20}|[a-z]"
        r"|(?:note |nb |注)\d{1,3}|\w{1,20} needed|edit|sic|\w{2,5}\?)[\]］】]",
        "",
    ),
    (r"(?<=[^\W\d]{3})[¹²³⁰⁴-⁹†‡]+|(?<=[.,;:!?。，”\"])[¹²³⁰⁴-⁹†‡]+", ""),
    (rf"[(（<]{_URL}[)）>]", ""),
    (rf"(?:(?<= at )|(?<= on )|(?<= to )|(?<= from )|(?<= via )|(?<=[Vv]isit )|(?<=[Ss]ee )){_URL}", "website"),
    (_URL, ""),
    (
        r"(?m)^[ \t]{0,8}(?:[-=*_|: ]{3,200}$|(?:[-*+•·▪]|\d{1,2}[.)])[ \t]+(?:\[[ x]\] )?"
        r"|\d{1,2}[、．.](?=[^\x00-\x7f]))",
        BREAK,
    ),
    (r"(?m)^(#{1,6} .*)\n", rf"\1{BREAK}"),
    (r"(?<![^\n\u2029])#{1,6} | ?\| ?", BREAK),
    (r"(?m)^(?:> ?)+|\*+|`+|~~|(?<!\w)_{1,3}(?=\w)|(?<=\w)_{1,3}(?!\w)", ""),
    (
        r"(?m)^[A-Z]{3}[A-Z .'-]{0,30}(?:, [\w .]{2,20}){0,2}(?: ?\([\w .]{2,30}\))? ?(?:[—–]|--| -) ",
        "",
    ),  # PARIS (AP) -
    (r"\xad(?:\n[ \t]*)?", ""),
]
_RULES = [(re.compile(pattern), replacement) for pattern, replacement in _MARKUP]
_UNUSUAL = re.compile(rf".[\u0300-\u036f]+|[^\n -~{HAN}{BREAK}]")
_PLAIN = {
    "en": {**dict.fromkeys("‘’‛ʼ´′", "'"), **dict.fromkeys("“”„«»", '"'), **dict.fromkeys("‐‑−", "-")},
    "zh": {"「": "“", "」": "”", **{mark: mark for mark in "，：；！？（）…"}},
}
_WIDE_MARKS = dict(zip(",:;!?", "，：；！？", strict=True))
_DATELINE = re.compile(  # 新华社北京3月2日电（记者 张三）
    rf"(?<![^{BREAK}]) ?(?:[^，。{BREAK}]{{2,20}}日[电讯](?![话力视网梯])"
    rf"|[^，。{BREAK}]{{1,8}}(?:[报网社线](?:讯|消息|信息)|报..讯))"
    r" ?(?:[(（][^()（）]{0,60}[)）])?[:：]?"
)
_HYPHENATED = re.compile(r"(?<=[A-Za-z])- ?\n ?(?=[a-z])")
_KEEPS_HYPHEN = re.compile(r"(?:-\w+|\b(?:well|self|non|ex|half|long|short|high|low|year|full|so))$", re.IGNORECASE)
_OPENS_SENTENCE = re.compile(r"(?:The|An?|He|She|It|They|We|This|In|On|At|But|After|When|Then)\b")
_NEEDS_MORE = re.compile(r"(?:[,&-]|\b(?:the|an?|of|to|in|on|at|by|for|with|from|and|or|that|said|Mr?s?\.|Dr\.))$")


class CleanText:
    """`text` holds one passage a line. Its character `i` came from `starts[i]:ends[i]` of the original."""

    def __init__(self, original: str, language: str) -> None:
        self.text = original
        self.starts, self.ends = array("i", range(len(original))), array("i", range(1, len(original) + 1))
        for pattern, replacement in _RULES:
            self._replace(pattern, replacement)
        self._replace(_UNUSUAL, lambda found: _plain(found[0], language))
        self._replace("  +", " ")
        self._replace(r"(?<=\w) ' (?=(?:s|t|re|ve|ll|d|m)\b)", "'")  # text that was cut into tokens
        self._replace(r" ?\n(?: ?\n)+ ?", BREAK)
        self._replace(f"[^{BREAK}]+", lambda paragraph: _mark_breaks(paragraph[0], language))
        self._replace(_HYPHENATED, _join_halves)
        self._replace(r" ?\n ?", " " if language == "en" else "")
        if language == "zh":
            self._clean_chinese()
        self._replace(f" ?{BREAK}[ {BREAK}]*", "\n")

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where `text[start:end]` stands in the original."""
        return self.starts[start], self.ends[end - 1]

    def _clean_chinese(self) -> None:
        self._replace(f"[{HAN}]+", lambda run: _simplifier().convert(run[0]))
        self._replace(f"(?<=[{HAN}])[,:;!?]", lambda mark: _WIDE_MARKS[mark[0]])
        self._replace(_DATELINE, "")
        # A space parts clauses, as in a headline, unless the text was cut into words.
        if self.text.count(" ") * 5 < len(self.text):
            self._replace(f"(?<=[{HAN}]{{3}}) (?=[{HAN}]{{4}})", "，")
        self._replace(r"(?<=[^\x00-\x7f]) (?<!\u2029 )| (?=[^\x00-\x7f])", "")

    def _replace(self, pattern: str | re.Pattern[str], replacement: _Replacement) -> None:
        starts, ends, done = array("i"), array("i"), 0

        def replace(found: re.Match[str]) -> str:
            nonlocal done
            new = found.expand(replacement) if isinstance(replacement, str) else replacement(found)
            if len(new) != len(found[0]):
                start, end = self.span(*found.span())
                starts.extend(self.starts[done : found.start()] + array("i", [start] * len(new)))
                ends.extend(self.ends[done : found.start()] + array("i", [end] * len(new)))
                done = found.end()
            return new

        self.text = re.sub(pattern, replace, self.text)
        if done:
            self.starts, self.ends = starts + self.starts[done:], ends + self.ends[done:]


def without_urls(text: str) -> str:
    return re.sub(_URL, "", text)


@cache
def _simplifier() -> Any:
    from opencc import OpenCC

    return OpenCC("t2s")


def _plain(characters: str, language: str) -> str:
    category = unicodedata.category(characters[0])
    if characters.isspace() or (category in ("Cc", "So") and characters != "°"):
        return " "
    if category in ("Cf", "Mn"):  # zero-width spaces, direction marks, emoji selectors
        return ""
    return _PLAIN[language].get(characters) or unicodedata.normalize("NFKC", characters)


def _join_halves(hyphen: re.Match[str]) -> str:
    return "-" if _KEEPS_HYPHEN.search(hyphen.string[max(hyphen.start() - 20, 0) : hyphen.start()]) else ""


def _mark_breaks(paragraph: str, language: str) -> str:
    """Tell the line ends that were meant, as after a headline or a step, from those of hard wrapping."""
    lines = paragraph.split("\n")
    width = max(map(len, lines))
    is_narrow = width <= _WIDEST_WRAP[language]
    runs_on = any(line.lstrip()[:1].islower() and above for above, line in pairwise(lines))
    marked: list[str] = []
    for line, following in pairwise(lines):
        if language == "zh":
            may_be_title = not marked and "，" not in line
            fills_line = is_narrow and len(line) >= (0.9 if may_be_title else 0.6) * width
            wrapped = line.endswith(("，", "、")) or (fills_line and paragraph.rstrip().endswith(tuple("。！？”")))
        elif following.lstrip()[:1].islower():
            # Lower-case lines without any punctuation are a list.
            wrapped = not paragraph.lstrip()[0].islower() or any(mark in paragraph for mark in ".,-")
        else:
            room = width - len(line) - len(following.lstrip().partition(" ")[0])
            fills_line = is_narrow and room < 0.25 * width and (runs_on or width >= 50)
            wrapped = bool(_NEEDS_MORE.search(line.rstrip()[-6:])) or (
                fills_line and not _OPENS_SENTENCE.match(following.lstrip())
            )
        marked.append(line + ("\n" if wrapped else BREAK))
    return "".join(marked) + lines[-1]
