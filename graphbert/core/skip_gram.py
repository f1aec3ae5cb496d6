"""Learning vectors from raw text: skip-gram, and SAT (Niu et al., ACL 2017), which adds attention over senses.

SAT's target vector is a mix of the word's sense vectors, weighted by how well each sense's sememes fit the two words on
either side. A word with one sense has nothing to mix, so without senses this is plain skip-gram.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from .compiling import compiler
from .word_vectors import WordVectors

NOISE_TABLE_SIZE = 1 << 20
_compiled = compiler(fastmath=True, error_model="numpy")


class Tables(NamedTuple):
    senses: np.ndarray  # [senses, size]
    contexts: np.ndarray  # [words, size]
    sememes: np.ndarray  # [sememes, size]
    word_senses: np.ndarray  # [words + 1] where each word's senses begin
    sense_sememes: np.ndarray  # [senses + 1] where each sense's part of `sememe_ids` begins
    sememe_ids: np.ndarray


@_compiled
def _dot(left: Any, right: Any) -> Any:
    total = np.float32(0)
    for k in range(len(left)):
        total += left[k] * right[k]
    return total


@_compiled
def _add(target: Any, factor: float, source: Any) -> None:
    for k in range(len(target)):
        target[k] += np.float32(factor) * source[k]


@_compiled
def update(tables: Tables, word: int, neighbours: Any, others: Any, labels: Any, rate: float) -> None:
    """One step of gradient ascent on `word` telling true context words from noise, as `labels` marks `others`."""
    first, count = tables.word_senses[word], tables.word_senses[word + 1] - tables.word_senses[word]
    scratch = np.zeros((4 + count, tables.senses.shape[1]), dtype=np.float32)
    target, d_target, context, d_context = scratch[0], scratch[1], scratch[2], scratch[3]
    attention = np.ones(count)
    if count > 1:
        for neighbour in neighbours:
            _add(context, 1 / len(neighbours), tables.contexts[neighbour])
        for j in range(count):
            own = tables.sememe_ids[tables.sense_sememes[first + j] : tables.sense_sememes[first + j + 1]]
            for sememe in own:
                _add(scratch[4 + j], 1 / len(own), tables.sememes[sememe])
            attention[j] = np.exp(min(max(_dot(context, scratch[4 + j]), -50.0), 50.0))
    total = attention.sum()
    for j in range(count):
        attention[j] /= total
        _add(target, attention[j], tables.senses[first + j])

    for index in range(len(others)):
        row = tables.contexts[others[index]]
        step = rate * (labels[index] - 1 / (1 + np.exp(min(-_dot(target, row), 50.0))))
        _add(d_target, step, row)
        _add(row, step, target)

    for j in range(count):
        if count > 1:
            d_logit = attention[j] * (_dot(d_target, tables.senses[first + j]) - _dot(d_target, target))
            _add(d_context, d_logit, scratch[4 + j])
            own = tables.sememe_ids[tables.sense_sememes[first + j] : tables.sense_sememes[first + j + 1]]
            for sememe in own:
                _add(tables.sememes[sememe], d_logit / len(own), context)
        _add(tables.senses[first + j], attention[j], d_target)
    if count > 1:
        for neighbour in neighbours:
            _add(tables.contexts[neighbour], 1 / len(neighbours), d_context)


@_compiled
def _epoch(tables: Tables, words: Any, lines: Any, reach: Any, noise: Any, negatives: int, rates: Any) -> None:
    others = np.empty(2 * reach.max() * (negatives + 1), dtype=np.int64)
    labels, neighbours = np.zeros(len(others)), np.empty(4, dtype=np.int64)
    drawn = 0
    for at in range(len(words)):
        count = near = 0
        for other in range(max(at - max(reach[at], 2), 0), min(at + max(reach[at], 2) + 1, len(words))):
            if other == at or lines[other] != lines[at]:
                continue
            if abs(other - at) <= 2:
                neighbours[near] = words[other]
                near += 1
            if abs(other - at) <= reach[at]:
                for sample in range(negatives + 1):
                    drawn = (drawn + 1) % len(noise)
                    others[count], labels[count] = noise[drawn] if sample else words[other], sample == 0
                    count += sample == 0 or others[count] != words[other]
        if count:
            update(tables, words[at], neighbours[:near], others[:count], labels[:count], rates[at])


def learn_vectors(
    sentences: Sequence[Sequence[str]],
    senses_of: Callable[[str], Mapping[str, Sequence[str]]] = lambda word: {},
    *,
    size: int = 200,
    epochs: int = 5,
    window: int = 8,
    negatives: int = 25,
    subsampling: float = 1e-4,
    min_count: int = 3,
    learning_rate: float = 0.05,
    seed: int = 0,
) -> WordVectors:
    """Centred vectors of the words, and then of each sense of a polysemous word, whose own vector is their mean.

    Args:
        sentences: lists of words; or strings, for character vectors.
        senses_of: the name and the sememes of each of a word's senses.
        subsampling: the share of the text above which a word's occurrences are thinned out.
    """
    counts = {word: n for word, n in Counter(chain(*sentences)).most_common() if n >= min_count}
    if not counts:
        raise ValueError(f"no word occurs {min_count} times in the raw text; give more, with spaces between words")
    ids, rng = {word: id for id, word in enumerate(counts)}, np.random.default_rng(seed)
    named = [own if len(own) > 1 else {} for own in map(senses_of, counts)]
    senses = [list(own.values()) or [[]] for own in named]
    sememes = {sememe: id for id, sememe in enumerate(dict.fromkeys(chain(*chain(*senses))))}

    def small(rows: int) -> np.ndarray:
        return (rng.random((rows, size), dtype=np.float32) - 0.5) / size

    word_senses = np.cumsum([0, *map(len, senses)])
    tables = Tables(
        small(word_senses[-1]),
        np.zeros((len(counts), size), dtype=np.float32),
        rng.standard_normal((len(sememes), size), dtype=np.float32) / size**0.5,  # or attention would never leave even
        word_senses,
        np.cumsum([0, *map(len, chain(*senses))]),
        np.array([sememes[sememe] for sememe in chain(*chain(*senses))], dtype=np.int64),
    )
    words = np.fromiter((ids.get(word, -1) for sentence in sentences for word in sentence), np.int64)
    lines = np.repeat(np.arange(len(sentences)), list(map(len, sentences)))[words >= 0]
    words, frequency = words[words >= 0], np.array(list(counts.values())) / sum(counts.values())
    keep = np.sqrt(subsampling / frequency) + subsampling / frequency
    for epoch in range(epochs):
        if (kept := np.flatnonzero(rng.random(len(words)) < keep[words])).size:
            noise = rng.choice(len(counts), NOISE_TABLE_SIZE + 7, p=frequency**0.75 / (frequency**0.75).sum())
            rates = learning_rate * np.maximum(1 - (epoch + kept / len(words)) / epochs, 1e-4)
            _epoch(tables, words[kept], lines[kept], rng.integers(1, window + 1, len(kept)), noise, negatives, rates)

    tables.senses[:] -= tables.senses.mean(0)  # negative sampling gives all a common direction, which swamps cosines
    sizes = np.diff(word_senses)
    means = np.add.reduceat(tables.senses, word_senses[:-1]) / sizes[:, None].astype(np.float32)
    return WordVectors(chain(counts, *named), np.concatenate([means, tables.senses[np.repeat(sizes > 1, sizes)]]))
