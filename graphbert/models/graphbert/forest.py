"""A batch of questions as trees of events, in which questions that begin alike can share their beginning."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Self

import numpy as np
import torch

START = 0  # The event that stands for `[CLS]`.


@dataclass
class Questions:
    """A processor's batch, with each distinct event numbered once.

    Attributes:
        spellings: Each distinct event's token ids.
        skipped: How many tokens at each event's end are not read: its `[SEP]`, or none.
    """

    spellings: list[tuple[int, ...]]
    contexts: list[list[int]]
    candidates: list[list[int]]
    skipped: int = 0

    @classmethod
    def read(
        cls,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor,
        token_type_ids: torch.Tensor,
        event_ids: torch.Tensor,
        skipped: int = 0,
    ) -> Self:
        """From `[batch, length]` tensors. Padding may be on either side."""
        real = attention_mask.bool()
        tokens, numbers = input_ids[real].tolist(), event_ids[real]
        starts = (numbers != numbers.roll(1)).nonzero()[:, 0]
        spans, kinds = pairwise([*starts.tolist(), len(tokens)]), token_type_ids[real][starts].tolist()
        distinct: dict[tuple[int, ...], int] = {}
        contexts: list[list[int]] = []
        candidates: list[list[int]] = []
        for (start, end), number, is_candidate in zip(spans, numbers[starts].tolist(), kinds, strict=True):
            if number < 0:
                contexts.append([])
                candidates.append([])
            else:
                event = distinct.setdefault(tuple(tokens[start : end - skipped]), len(distinct) + 1)
                (candidates if is_candidate else contexts)[-1].append(event)
        return cls([(tokens[0],), *distinct], contexts, candidates, skipped)

    def one_candidate_each(self) -> Self:
        """A question for each candidate."""
        pairs = [(context, [one]) for context, many in zip(self.contexts, self.candidates, strict=True) for one in many]
        return replace(self, contexts=[pair[0] for pair in pairs], candidates=[pair[1] for pair in pairs])


@dataclass
class Forest:
    """Trees whose nodes are events. A root is `[CLS]`, and a path from it is a chain.

    Attributes:
        merged: Whether there is one tree, in which the same event after the same events is one node. Otherwise each
            question is a tree of its own.
        paths: For each node, the nodes from its root to itself.
    """

    spellings: list[tuple[int, ...]]
    merged: bool = True
    events: list[int] = field(default_factory=list)
    paths: list[tuple[int, ...]] = field(default_factory=list)
    _nodes: dict[tuple[int, int], int] = field(default_factory=dict)

    @classmethod
    def of_events(cls, spellings: list[tuple[int, ...]]) -> Self:
        """Each distinct event alone under one root, as the node of its own number."""
        forest = cls(spellings)
        forest.add([], list(range(1, len(spellings))))
        return forest

    def add(self, context: list[int], candidates: list[int]) -> list[int]:
        """A question's nodes: the root, then the context's, then the candidates'."""
        path: tuple[int, ...] = ()
        for event in (START, *context):
            path = self.paths[self.node(path, event)]
        return [*path, *(self.node(path, event) for event in candidates)]

    def node(self, before: Sequence[int], event: int) -> int:
        """The node of an event after a path, which is added if it is new."""
        new = len(self.paths)
        node = self._nodes.setdefault((before[-1] if before else -1, event), new) if self.merged else new
        if node == new:
            self.events.append(event)
            self.paths.append((*before, node))
        return node

    def sizes(self) -> np.ndarray:
        """Each node's number of tokens."""
        return np.array([len(spelling) for spelling in self.spellings])[self.events]
