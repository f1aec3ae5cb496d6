"""Words with their vectors: read from a file, learned by skip-gram, or taken from an encoder."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Self

import numpy as np
import torch
from tokenizers import normalizers, pre_tokenizers
from torch import Tensor
from torch.nn import functional

CONTINUATION = "##"

# As shares of the vocabulary: a word's neighbours, and the frequency rank at which its length is one half.
NEIGHBOUR_SHARE, HALF_LENGTH_SHARE = 0.001, 0.01
MAX_NEIGHBOURS, MAX_HALF_LENGTH_RANK, NEIGHBOUR_POOL = 30, 350, 20_000
OWN_WEIGHT = 0.2
# Taking away more than the mean also keeps vague events from being near everything.
CENTRING = 1.5
LEVELLED_DIRECTIONS = 4

NORMALIZER = normalizers.BertNormalizer(handle_chinese_chars=False)
SPLITTER = pre_tokenizers.BertPreTokenizer()


def split_words(text: str) -> list[str]:
    """The lower-cased words and punctuation marks that a tokenizer with `NORMALIZER` and `SPLITTER` looks up."""
    if text.isascii():
        return re.findall(r"[a-z0-9]+|[!-~]", text.lower())
    return [word for word, _ in SPLITTER.pre_tokenize_str(NORMALIZER.normalize_str(text))]


def as_token(word: str) -> str | None:
    """How that tokenizer spells an entry of a vocabulary, or None if it could never look that entry up."""
    stem = word.removeprefix(CONTINUATION)
    parts = split_words(stem)
    return word[: len(word) - len(stem)] + parts[0] if len(parts) == 1 else None


def first_rows(words: Iterable[str]) -> dict[str, int]:
    """Each token, with the position of the first word that is spelt so."""
    rows: dict[str, int] = {}
    for row, word in enumerate(words):
        if token := as_token(word):
            rows.setdefault(token, row)
    return rows


class WordVectors(Mapping[str, Tensor]):
    """A read-only mapping from words to their vectors.

    Args:
        words: Distinct, and the commonest first. "##ing" continues a word.
        vectors: `[words, size]`.
    """

    def __init__(self, words: Iterable[str] = (), vectors: Tensor | np.ndarray | None = None) -> None:
        self.words = list(words)
        self.vectors = torch.zeros(0, 0) if vectors is None else torch.as_tensor(vectors).float()
        if self.vectors.dim() != 2 or len(self.vectors) != len(self.words):
            raise ValueError(f"found vectors of shape {list(self.vectors.shape)} for {len(self.words):,} words")
        self._rows = {word: row for row, word in enumerate(self.words)}

    @classmethod
    def from_words(cls, words: Sequence[str], vectors: Tensor | np.ndarray) -> Self:
        """From any words, in lower case as an event tensor reads them. Of "apple" and "Apple", the first stays."""
        rows = first_rows(words)
        if not rows:
            raise ValueError("the word vectors hold no single word")
        return cls(rows, torch.as_tensor(vectors)[list(rows.values())])

    def __getitem__(self, word: str) -> Tensor:
        return self.vectors[self._rows[word]]

    def __contains__(self, word: object) -> bool:
        return word in self._rows

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.words)

    @property
    def size(self) -> int:
        """The length of a vector."""
        return self.vectors.shape[1]

    def select(self, words: Iterable[str]) -> Self:
        """Those of `words` that have a vector."""
        return self.renamed({word: word for word in words})

    def renamed(self, sources: Mapping[str, str]) -> Self:
        """Each key with the vector of its value, if that has one."""
        rows = {word: self._rows[source] for word, source in sources.items() if source in self._rows}
        return type(self)(rows, self.vectors[list(rows.values())])

    def extended(self, other: Self) -> Self:
        """These words, and after them the rest of `other`, whose vectors must have the same size."""
        more = other.select(word for word in other if word not in self)
        if not self or not more:
            return self or more
        return type(self)([*self, *more], torch.cat([self.vectors, more.vectors]))

    def refined(self, size: int) -> Self:
        """Vectors of at most `size` that suit composition.

        Each word moves to the mean of its nearest words, which draws synonyms together. What running text has in
        common is taken away, and its strongest directions are levelled. Common words become short.
        """
        # Letters and marks head an encoder's vocabulary without being its commonest words.
        counted = torch.tensor([len(word) > 1 for word in self.words])
        ideograph = torch.tensor([len(word) == 1 and "\u4e00" <= word <= "\u9fff" for word in self.words])
        ranks = torch.where(ideograph, len(self.words), counted.cumsum(0) * counted) + 1.0
        whole = (counted & torch.tensor([word.isalpha() for word in self.words])) | ideograph
        if whole.sum() < 2:
            raise ValueError("the word vectors hold too few words to refine; use them as they are")

        vectors = functional.normalize(self.vectors, dim=-1)
        vectors = functional.normalize(vectors - vectors[whole].mean(0), dim=-1)
        vectors = _smoothed(vectors, vectors[whole][:NEIGHBOUR_POOL])

        half_length_rank = min(HALF_LENGTH_SHARE * len(self.words), MAX_HALF_LENGTH_RANK)
        frequencies = functional.normalize(whole / (ranks + half_length_rank), p=1, dim=0)
        vectors -= CENTRING * frequencies @ vectors
        variances, directions = torch.linalg.eigh((vectors.T * frequencies) @ vectors)
        variances, directions = variances.flip(0)[:size].clamp(min=1e-12), directions.flip(1)[:, :size]
        # A small table has few directions, and each of them matters.
        ceiling = variances[min(LEVELLED_DIRECTIONS, int(whole.sum()) // 100, len(variances) - 1)]
        vectors = functional.normalize(vectors @ (directions * (ceiling / variances).clamp(max=1).sqrt()), dim=-1)
        return type(self)(self.words, vectors * (ranks / (ranks + half_length_rank))[:, None])


def _smoothed(vectors: Tensor, pool: Tensor) -> Tensor:
    neighbours = min(MAX_NEIGHBOURS, int(NEIGHBOUR_SHARE * len(vectors)), len(pool))
    if neighbours < 2:
        return vectors
    smoothed = torch.empty_like(vectors)
    for chunk, result in zip(vectors.split(512), smoothed.split(512), strict=True):
        means = functional.embedding_bag((chunk @ pool.T).topk(neighbours).indices, pool)
        functional.normalize(means + OWN_WEIGHT * chunk, dim=-1, out=result)
    return smoothed
