"""Which negatives from a question's own chain GraphBERT trains on, and how often."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from datasets_scripts.cloze import ClozeSettings
from datasets_scripts.same_chain import SameChain

SHORT_CONTEXT = 2


@dataclass(frozen=True)
class HardNegatives:
    """Each number is the chance that a question gets such a negative. Each one costs a pass through the chain layers.

    Attributes:
        restart: The chance that a question's context starts afresh, so that there are events before it. The chain's
            following questions keep that start.
        earlier: The event just before a context of more than two. A shorter context always gets it.
        later: An event after the answer.
        repeat: A context event, said again.
        negated: The answer negated, or affirmed if it was negated.
        swapped: The answer with its subject and object swapped.
    """

    restart: float = 0.15
    earlier: float = 0.15
    later: float = 0.03
    repeat: float = 0.04
    negated: float = 0.015
    swapped: float = 0.015

    def draw(
        self, chain: Sequence[int], source: SameChain, settings: ClozeSettings, rng: random.Random
    ) -> Iterator[tuple[list[int], list[int]]]:
        """A context and its negatives for each cut of the chain, in order."""
        start = 0
        for end in range(settings.min_context, len(chain)):
            # A context that slid along the chain would share no computation with the one before it.
            if end - start > settings.max_context or rng.random() < self.restart:
                start = end - settings.min_context
            negatives = []
            if start and (end - start <= SHORT_CONTEXT or rng.random() < self.earlier):
                negatives += source.of_kind("earlier", chain, start, end)[:1]
            for kind in ("later", "repeat", "negated", "swapped"):
                if rng.random() < getattr(self, kind) and (found := source.of_kind(kind, chain, start, end)):
                    negatives.append(rng.choice(found))
            yield list(chain[start:end]), negatives
