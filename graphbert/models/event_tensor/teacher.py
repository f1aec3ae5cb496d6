"""What a sentence encoder says of many events, and the word vectors from which a model starts to learn it."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from datasets_scripts.events import PROTAGONIST

from ...core.word_vectors import CONTINUATION, WordVectors
from .recombination import Triple, near_words, recombined
from .slots import is_ideograph

TEACHER_EVENTS = 100_000
REAL_SHARE, TURNS_OF_A_WORD = 0.4, 2
# The word that is this far down the vocabulary starts at half length.
HALF_LENGTH_SHARE = 0.01
PIECE_LENGTH, NEAR_WEIGHT = 0.3, 2.0


@dataclass(frozen=True)
class Lesson:
    """Events with a teacher's `vectors` for them, and each word's `near` words."""

    events: list[Triple]
    vectors: Tensor
    near: dict[str, list[str]]

    @classmethod
    def from_teacher(
        cls, teacher: Callable[[list[str]], Tensor], real: Sequence[Triple], words: WordVectors, count: int, seed: int
    ) -> "Lesson":
        """Ask the teacher about at most `count` events: a sample of the `real` ones, and recombinations of them."""
        near, draw = near_words(words), random.Random(seed)
        distinct = list(dict.fromkeys(real))
        full = [event for event in distinct if all(event)] or distinct
        events = draw.sample(full, min(len(full), math.ceil(REAL_SHARE * count)))
        events += recombined(full, near, min(count - len(events), TURNS_OF_A_WORD * len(near)), draw)
        texts = [" ".join("someone" if slot == PROTAGONIST else slot for slot in event).strip() for event in events]
        return cls(events, teacher(texts), near)

    def reduced(self, words: WordVectors, size: int) -> tuple["Lesson", WordVectors]:
        """The events' and the words' vectors, centred, in the events' first `size` principal directions.

        Each word also moves towards its near words, which draws synonyms together, and common words become short.
        """
        events = _centred(self.vectors.float())
        directions = torch.linalg.eigh(events.T @ events).eigenvectors.flip(1)[:, :size]
        units = functional.normalize(_centred(words.vectors) @ directions, dim=-1)
        near = torch.tensor(near_rows(self.near, words.words))
        units = functional.normalize(units + NEAR_WEIGHT * functional.embedding_bag(near, units), dim=-1)
        lesson = Lesson(self.events, functional.normalize(events @ directions, dim=-1), self.near)
        return lesson, WordVectors(words, units * _lengths(words.words)[:, None])


def near_rows(near: dict[str, list[str]], words: Sequence[str]) -> list[list[int]]:
    """For each of `words`, the places of its near words among them. A word that has none gets its own."""
    places = {word: place for place, word in enumerate(words)}
    count = max([1, *map(len, near.values())])
    return [[places[other] for other in near.get(word) or [word] * count] for word in words]


def _lengths(words: Sequence[str]) -> Tensor:
    # Letters and marks head an encoder's vocabulary without being its commonest words.
    ranks = torch.tensor([len(word) > 1 for word in words]).cumsum(0) + 1
    lengths = ranks / (ranks + HALF_LENGTH_SHARE * len(words))
    lengths[[word.startswith(CONTINUATION) for word in words]] = PIECE_LENGTH
    lengths[[len(word) == 1 and is_ideograph(word) for word in words]] = 1
    return lengths


def _centred(vectors: Tensor) -> Tensor:
    units = functional.normalize(vectors, dim=-1)
    return units - units.mean(0)
