"""Lexicons: THUNLP's two HowNet files, TLNN's sense map, a plain word list, and our own rows."""

import re
from collections.abc import Iterator

from ..files import Placed, Source
from .layout import ENDS_IN_NUMBER, Layout
from .triggers import CJK, is_chinese

# A word, and then its frequency, its part of speech or both. After a tab, a longer name is a sememe.
_JIEBA_ENTRY = re.compile(r"(?P<word>[^\t]*?[^\t ])(?:[ \t]+\d+(?:[ \t]+[A-Za-z]+)?| +[a-z]{1,4}|\t[a-z]{1,2})")
_HAN = re.compile(f"[{CJK}]")
_FIELDS = ("word", "senses", "names")


def _split_lines(source: Source) -> Iterator[tuple[int, list[str]]]:
    return ((number, line.split()) for number, line in source.lines() if line.strip())


def _read_senses(source: Source) -> Placed:
    for number, (word, *cells) in _split_lines(source):
        senses, at = [], 1
        while at < len(cells) and re.fullmatch(r"\d{1,9}", cells[at]):
            senses.append(cells[at + 1 : (at := at + 1 + int(cells[at]))])
        if at != len(cells) or cells[0] != str(len(senses)):
            shape = "its number of senses, then for each a count and that many sememes"
            raise source.error(number, f"expected {word!r:.40}, {shape}; mend the counts")
        yield number, {"word": word, "senses": senses}


def _is_jieba_entry(line: str) -> bool:
    return bool((entry := _JIEBA_ENTRY.fullmatch(line)) and _HAN.search(entry["word"]))


def _sememe_lines(source: Source) -> int | None:
    """Whether the even (0) or the odd (1) lines with text hold sememes; None if the file does not look like that."""
    lines = [line for line in source.head.split("\n") if line.strip()][:400]
    if 10 * sum(_is_jieba_entry(line.strip()) for line in lines) > len(lines):
        return None
    for has_space in (lambda line: " " in line.strip()), (lambda line: line.endswith(" ")):
        even, odd = (sum(map(has_space, lines[parity::2])) for parity in (0, 1))
        if max(even, odd) > max(1, len(lines) / 6, 10 * min(even, odd)) and is_chinese(lines):
            return int(odd > even)
    return 1 if (source.stem.lower(), source.suffix) == ("hownet", ".txt") else None


def _holds_word_pairs(source: Source) -> bool:
    return not source.first_record and _sememe_lines(source) is not None


def _read_word_pairs(source: Source) -> Placed:
    lines = _split_lines(source)
    if _sememe_lines(source) == 0:
        next(lines)  # the published file's first word is empty
    for number, word in lines:
        if not (sememes := next(lines, (0, []))[1]):
            raise source.error(number, f"{word[0]!r:.40} has no line of sememes after it; is the file cut short?")
        yield number, {"word": " ".join(word), "senses": [sememes]}


def _read_sense_map(source: Source) -> Placed:
    for number, (word, *names) in _split_lines(source):
        yield number, {"word": word, "senses": [[] for _ in names], "names": names}


def _is_word_list(source: Source) -> bool:
    named = source.suffix in (".txt", ".dic", ".dict", "")
    return named and bool(source.first_lines) and not source.mostly(ENDS_IN_NUMBER)  # vectors, or word similarities


def _read_words(source: Source) -> Placed:
    """A word or phrase a line. After a tab come its sememes, if any; each further tab begins another sense."""
    # Only in a jieba dictionary do "iPhone 5" and "wifi n" end in something other than the word.
    is_jieba = 3 * sum(_is_jieba_entry(line.strip()) for _, line in source.first_lines) >= max(
        4, len(source.first_lines)
    )
    for number, line in source.lines():
        if line := line.strip():
            entry = _JIEBA_ENTRY.fullmatch(line) if is_jieba or _is_jieba_entry(line) else None
            source.leave_out("frequencies and parts of speech", bool(entry))
            word, *senses = [entry["word"]] if entry else line.split("\t")
            yield number, {"word": word, "senses": [sense.split() for sense in senses]}


LAYOUTS = [
    Layout("lexicon", "lexicon", lambda source: source.has_fields("word", "senses"), fields=_FIELDS),
    # Words alone, unless it is another kind of row with an extra field.
    Layout("lexicon", "lexicon", lambda source: source.has_fields("word"), fields=_FIELDS, priority=-3),
    Layout("hownet-senses", "lexicon", lambda source: source.mostly(r"\S+\s+\d+\s+\d+\s+[^\s\d.-].*"), _read_senses),
    Layout("sense-map", "lexicon", lambda source: source.mostly(r"(\S+)(\s+\1(#\S+)?)+"), _read_sense_map),
    Layout("hownet-words", "lexicon", _holds_word_pairs, _read_word_pairs, priority=-1),
    Layout("words", "lexicon", _is_word_list, _read_words, priority=-4, last_resort=True),
]
