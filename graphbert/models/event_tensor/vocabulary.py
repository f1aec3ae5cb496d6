"""The tokenizer that finds the words of `WordVectors` in a phrase, and the table that its ids index."""

import torch
from tokenizers import Tokenizer, models
from torch import Tensor
from torch.nn import functional

from ...core.word_vectors import NORMALIZER, SPLITTER, WordVectors

SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[EMPTY]", "[X]")
PADDING_ID, UNKNOWN_ID, EMPTY_ID, PROTAGONIST_ID = range(len(SPECIAL_TOKENS))
# An unknown word, an empty slot and the protagonist say little, but a zero would wipe out a tensor's products.
SPECIAL_LENGTH = 0.1


def word_tokenizer(vectors: WordVectors) -> Tokenizer:
    vocabulary = {word: index for index, word in enumerate([*SPECIAL_TOKENS, *vectors])}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token=SPECIAL_TOKENS[UNKNOWN_ID]))
    tokenizer.normalizer, tokenizer.pre_tokenizer = NORMALIZER, SPLITTER
    return tokenizer


def word_table(vectors: WordVectors) -> Tensor:
    """A row for each of the tokenizer's ids."""
    special = torch.randn(len(SPECIAL_TOKENS), vectors.size, generator=torch.Generator().manual_seed(0))
    special = functional.normalize(special, dim=-1) * SPECIAL_LENGTH * vectors.vectors.norm(dim=-1).mean()
    special[PADDING_ID] = 0
    return torch.cat([special, vectors.vectors])
