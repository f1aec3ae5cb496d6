"""Word vectors in word2vec or GloVe text."""

import os
from collections.abc import Container
from pathlib import Path

import numpy as np

from .files import Source


def read_word_vectors(
    path: str | os.PathLike[str], keep: Container[str] | None = None, encoding: str = "utf-8"
) -> tuple[list[str], np.ndarray]:
    """The file's words, or those of them in `keep`, and their vectors as float32 `[words, size]`."""
    source = Source(Path(path), encoding)
    vectors: dict[str, np.ndarray] = {}
    size, promised, seen = 0, None, 0
    for number, line in source.lines():
        if not (line := line.rstrip().replace("\t", " ")):
            continue
        if not size:
            first = line.split()
            if len(first) == 2 and all(cell.isdecimal() for cell in first):
                promised, size = map(int, first)
                continue
            size = len(first) - 1
        seen += 1
        # From the right, since some of GloVe's words hold spaces.
        word, *values = line.rsplit(" ", size)
        try:
            if len(values) != size or not size:
                raise ValueError(f"found {len(values)}")
            if (keep is None or word in keep) and word not in vectors:
                vectors[word] = np.array(values, dtype=np.float32)
                if not np.isfinite(vectors[word]).all():
                    raise ValueError("found one that is not finite")
        except ValueError as error:
            raise source.error(number, f"expected a word and {size or 'its'} numbers ({error})") from error
    if not seen or seen != (promised or seen):
        raise source.error(None, f"holds {seen:,} vectors of {promised or 'none'} announced; is it cut short?")
    return list(vectors), np.array(list(vectors.values()), dtype=np.float32).reshape(-1, size)
