"""Drawing a table's words towards their synonyms in WordNet, after Faruqui et al.'s retrofitting (2015).

A sentence encoder gives single words poor vectors: two verbs of one meaning often have a cosine of only 0.3.
"""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import torch
from torch.nn import functional

from graphbert.graph.words import base_forms

Sense = tuple[str, str]  # the part of speech, and the offset in its file
HYPERNYM_WEIGHT = 0.7  # beside a synonym's 1
STEP_WEIGHTS = (1.0, 1.5)  # of a word's neighbours, and of theirs, beside its own 1
_PARTS = {"1": "noun", "2": "verb", "3": "adj", "5": "adj"}


def _lines(path: Path) -> list[list[str]]:
    return [line.partition("|")[0].split() for line in path.read_text("utf-8").splitlines() if line[0] != " "]


def _synsets(folder: Path) -> dict[Sense, tuple[list[str], list[Sense]]]:
    """Each one's words, and the synsets that are above it or like it."""
    synsets = {}
    for part in set(_PARTS.values()):
        for fields in _lines(folder / f"data.{part}"):
            words = [word.lower().partition("(")[0] for word in fields[4 : 4 + 2 * int(fields[3], 16) : 2]]
            above = [(part, fields[place + 1]) for place, mark in enumerate(fields) if mark in ("@", "&", "$")]
            synsets[part, fields[0]] = words, above
    return synsets


def _neighbours(vocabulary: Mapping[str, int], folder: Path) -> torch.Tensor:
    """A sparse matrix. Each of a word's senses counts by the root of its frequency."""
    synsets, senses, cells = _synsets(folder), defaultdict(list), defaultdict(float)
    for key, offset, rank, count in _lines(folder / "index.sense"):
        word, _, kind = key.partition("%")
        if kind[0] in _PARTS and word in vocabulary:
            senses[word].append(((_PARTS[kind[0]], offset), (int(count) + 1 / int(rank)) ** 0.5))
    irregular = {fields[0]: fields[1] for part in ("verb", "noun") for fields in _lines(folder / f"{part}.exc")}
    for word in filter(str.isalpha, vocabulary):
        for base in {word, irregular.get(word, word), *base_forms(word)}:
            for sense, weight in senses.get(base, ()):
                for synset, share in (sense, 1.0), *((above, HYPERNYM_WEIGHT) for above in synsets[sense][1]):
                    known = [vocabulary[other] for other in synsets[synset][0] if other in vocabulary]
                    for other in known:
                        cells[vocabulary[word], other] += weight * share / len(known)
    places, size = torch.tensor(list(cells)).T, (len(vocabulary),) * 2
    return torch.sparse_coo_tensor(places, list(cells.values()), size, check_invariants=True)


def retrofitted(table: torch.Tensor, vocabulary: Mapping[str, int], wordnet: Path) -> torch.Tensor:
    """Each vector keeps its length."""
    neighbours = _neighbours(vocabulary, wordnet)
    total = step = functional.normalize(table, dim=-1)
    for weight in STEP_WEIGHTS:
        step = functional.normalize(neighbours @ step, dim=-1)
        total = total + weight * step
    return functional.normalize(total, dim=-1) * table.norm(dim=-1, keepdim=True)
