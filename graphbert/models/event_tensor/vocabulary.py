"""Words with their vectors, and the tokenizer that finds them in a phrase."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from torch import Tensor
from torch.nn import functional

from .slots import is_ideograph

SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[EMPTY]", "[X]")
PADDING_ID, UNKNOWN_ID, EMPTY_ID, PROTAGONIST_ID = range(len(SPECIAL_TOKENS))
CONTINUATION = "##"
# An unknown word, an empty slot and the protagonist say little, but a zero would wipe out a tensor's products.
SPECIAL_LENGTH = 0.1

# As shares of the vocabulary: a word's neighbours, and the frequency rank at which its length is one half.
NEIGHBOUR_SHARE, HALF_LENGTH_SHARE = 0.001, 0.01
MAX_NEIGHBOURS, MAX_HALF_LENGTH_RANK, NEIGHBOUR_POOL = 30, 350, 20_000
OWN_WEIGHT = 0.2
# Taking away more than the mean also keeps vague events from being near everything.
CENTRING = 1.5
LEVELLED_DIRECTIONS = 4

_NORMALIZER = normalizers.BertNormalizer(handle_chinese_chars=False)
_SPLITTER = pre_tokenizers.BertPreTokenizer()


def split_words(text: str) -> list[str]:
    """The lower-cased words and punctuation marks that the tokenizer looks up."""
    if text.isascii():
        return re.findall(r"[a-z0-9]+|[!-~]", text.lower())
    return [word for word, _ in _SPLITTER.pre_tokenize_str(_NORMALIZER.normalize_str(text))]


def as_token(word: str) -> str | None:
    """How the tokenizer spells an entry of a vocabulary, or None if it could never look that entry up."""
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


@dataclass(frozen=True)
class WordVectors:
    """Distinct lower-case `words`, commonest first, and their `vectors`. "##ing" continues a word."""

    words: list[str]
    vectors: Tensor

    @classmethod
    def from_words(cls, words: Sequence[str], vectors: Tensor) -> Self:
        """From any list of words. Of "apple" and "Apple", the first stays."""
        rows = first_rows(words)
        if not rows:
            raise ValueError("the word vectors hold no single word")
        return cls(list(rows), torch.as_tensor(vectors)[list(rows.values())].float())

    def tokenizer(self) -> Tokenizer:
        vocabulary = {word: index for index, word in enumerate([*SPECIAL_TOKENS, *self.words])}
        tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token=SPECIAL_TOKENS[UNKNOWN_ID]))
        tokenizer.normalizer, tokenizer.pre_tokenizer = _NORMALIZER, _SPLITTER
        return tokenizer

    def table(self) -> Tensor:
        """A row for each of the tokenizer's ids."""
        special = torch.randn(len(SPECIAL_TOKENS), self.vectors.shape[1], generator=torch.Generator().manual_seed(0))
        special = functional.normalize(special, dim=-1) * SPECIAL_LENGTH * self.vectors.norm(dim=-1).mean()
        special[PADDING_ID] = 0
        return torch.cat([special, self.vectors])

    def refined(self, size: int) -> Self:
        """Vectors of at most `size` that suit composition.

        Each word moves to the mean of its nearest words, which draws synonyms together. What running text has in
        common is taken away, and its strongest directions are levelled. Common words become short.
        """
        # Letters and marks head an encoder's vocabulary without being its commonest words.
        counted = torch.tensor([len(word) > 1 for word in self.words])
        ideograph = torch.tensor([len(word) == 1 and is_ideograph(word) for word in self.words])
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
