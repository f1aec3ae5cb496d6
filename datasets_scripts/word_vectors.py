"""Word vectors in word2vec or GloVe text."""

import os
import re
from collections.abc import Container, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np

from .files import Source
from .tables import MAX_TITLE_LINES

_HEADER = re.compile(r" ?(\d{1,12}) (\d{1,6})")
_GAPS = re.compile(r"[ \t]+")
# Some of GloVe's words hold spaces, but none ends in what looks like one of its numbers.
_STRAY_NUMBER = re.compile(r".* -?\d+\.\d+(e[-+]?\d+)?")


def read_word_vectors(
    path: str | os.PathLike[str], keep: Container[str] | None = None, encoding: str = "utf-8"
) -> tuple[list[str], np.ndarray]:
    """The file's words, or those of them in `keep`, and their vectors as float32 `[words, size]`."""
    source = Source(Path(path), encoding)
    lines = _lines(source)
    first = list(islice(lines, MAX_TITLE_LINES + 1))
    if not first:
        raise source.error(None, "holds no vectors")
    start, promised, size = _find_header(first) or (0, 0, first[0][1].count(" "))
    vectors: dict[str, np.ndarray] = {}
    seen = 0
    for seen, (number, line) in enumerate(chain(first[start:], lines), 1):
        word, *values = line.rsplit(" ", size)
        try:
            if len(values) != size or not size or _STRAY_NUMBER.fullmatch(word):
                raise ValueError(f"found {line.count(' ')} in {line!r:.40}")
            wanted = (keep is None or word in keep) and word not in vectors
            # The first line is checked even if unwanted, since it may have set the size.
            if (wanted or seen == 1) and not np.isfinite(vector := np.array(values, dtype=np.float32)).all():
                raise ValueError("found one that is not finite")
            if wanted:
                vectors[word] = vector
        except ValueError as error:
            raise source.error(
                number, f"expected a word and {size or 'its'} numbers, with spaces ({error!s:.80})"
            ) from error
    if not seen or seen != (promised or seen):
        raise source.error(None, f"holds {seen:,} vectors of {promised:,} announced; is it cut short?")
    return list(vectors), np.array(list(vectors.values()), dtype=np.float32).reshape(-1, size)


def _lines(source: Source) -> Iterator[tuple[int, str]]:
    for number, line in source.lines():
        if line := line.rstrip():
            yield number, _GAPS.sub(" ", line) if "\t" in line or "  " in line else line


def _find_header(lines: list[tuple[int, str]]) -> tuple[int, int, int] | None:
    """Where the vectors start, their number and their size, from word2vec's header below any title."""
    for start, (_, line) in enumerate(lines, 1):
        if match := _HEADER.fullmatch(line):
            count, size = int(match[1]), int(match[2])
            if start == 1 or (size > 1 and start < len(lines) and lines[start][1].count(" ") == size):
                return start, count, size
    return None
