"""Where a sentence ends."""

import re
from collections.abc import Iterator, Sequence

END_MARKS = "。！？!?."
_CLOSERS = '”’」』）)》"'
# In Chinese a full stop is mostly a decimal point, and corpora let a sentence go on after the other marks.
_CHINESE_END = re.compile(rf"。+[{_CLOSERS}]*\s*")
_ANY_END = re.compile(rf"(?P<marks>[{END_MARKS}]+)[{_CLOSERS}'\]]*(?: '')?(?P<space>\s*)|\n\s*\n")
# A full stop after these seldom ends the sentence: an initial, "U.S", "a.m", and the usual short forms.
_ABBREVIATION = re.compile(
    r"(?<![\w'’])(?:[a-z]|mrs?|ms|dr|prof|st|mt|ft|jr|sr|gen|col|lt|maj|capt|sgt|adm|gov|sen|rep|rev|inc|corp|co|ltd"
    r"|bros|vs|etc|al|ca|approx|fig|vol|jan|feb|aug|sept?|oct|nov|dec) ?\Z",
    re.IGNORECASE,
)


def sentence_spans(text: str, unit: str | None) -> list[tuple[int, int]]:
    """The text cut after each sentence, with the quotes, brackets and spaces that close it."""
    found = _english_ends(text) if unit == "word" else (match.end() for match in _CHINESE_END.finditer(text))
    ends = [*(end for end in found if end < len(text)), len(text)]
    return list(zip([0, *ends], ends, strict=False))


def _english_ends(text: str) -> Iterator[int]:
    has_capitals = not text.islower()
    for match in _ANY_END.finditer(text):
        (start, end), marks = match.span(), match["marks"]
        shortened = marks == "." and _ABBREVIATION.search(text, max(start - 8, 0), start)
        goes_on = shortened or not match["space"] or (has_capitals and text[end : end + 1].islower())
        if not goes_on or match[0].count("\n") > 1 or not marks.isascii():
            yield end


def are_single_sentences(texts: Sequence[str], unit: str) -> bool:
    """Whether few go on after a sentence's end. A model that learns from such texts misses much in a paragraph."""
    return 4 * sum(len(sentence_spans(text, unit)) > 1 for text in texts) < len(texts)
