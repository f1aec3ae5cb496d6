"""Between a batch's questions, as the caller gave them, and the rows in which the model computes."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
import torch
from torch.nn import functional

from ..graph_inputs import padded
from .forest import START, Forest, Questions
from .rows import Rows, take

# Tokens in a row. A row of single events is short, since they do not attend to each other.
EVENT_ROW_WIDTH, CHAIN_ROW_WIDTH = 32, 64


class Layout:
    """Where the events of B questions lie in `rows`. A question has up to n events, T of them in its context.

    Args:
        nodes: For each question its root, context and candidates; -1 for a candidate that is not read.
        real: `[B, length]`, which of the input's tokens are not padding. By default, padding is on the right.
    """

    def __init__(
        self, questions: Questions, rows: Rows, nodes: Sequence[Sequence[int]], real: torch.Tensor | None = None
    ) -> None:
        self.questions, self.rows, self._real = questions, rows, real
        self.nodes = self._tensor(padded(nodes))
        sizes = [len(context) for context in questions.contexts]
        self.context_sizes = self._tensor(np.array(sizes))
        self.candidates = self._tensor(padded([own[size + 1 :] for own, size in zip(nodes, sizes, strict=True)]))

    @classmethod
    def of_events(cls, questions: Questions, real: torch.Tensor) -> Self:
        """Each distinct event once, and alone."""
        rows = Rows(Forest.of_events(questions.spellings), EVENT_ROW_WIDTH, real.device)
        return cls(questions, rows, _events_of(questions), real)

    @classmethod
    def of_trees(cls, questions: Questions, device: torch.device, real: torch.Tensor | None = None) -> Self:
        """Each question as a tree of its own."""
        forest = Forest(questions.spellings, merged=False)
        nodes = list(map(forest.add, questions.contexts, questions.candidates))
        return cls(questions, Rows(forest, CHAIN_ROW_WIDTH, device), nodes, real)

    def by_candidate(self, values: torch.Tensor) -> torch.Tensor:
        """`[R, N, ...]` to `[B, candidates, ...]`."""
        return _take_or_zero(self.rows.by_node(values), self.candidates)

    def by_event(self, values: torch.Tensor) -> torch.Tensor:
        """`[R, N, ...]` to `[B, n, ...]`."""
        return _take_or_zero(self.rows.by_node(values), self.nodes[:, 1:])

    def by_slot(self, values: torch.Tensor) -> torch.Tensor:
        """`[B, n, ...]` to `[R, N, ...]`, where no two questions share a node."""
        nodes = self.nodes[:, 1:]
        by_node = values.new_zeros(len(self.rows.places), *values.shape[2:])
        by_node[nodes[nodes >= 0]] = values[nodes >= 0]
        return by_node[self.rows.nodes]

    def by_pair(self, values: torch.Tensor, columns: int) -> torch.Tensor:
        """`[R, N, N]` to `[B, n, columns]`, where column i is the i-th event of the row's path."""
        depths = self.rows.depths[:, None].expand_as(values)
        by_depth = values.new_zeros(*values.shape[:2], columns + 2).scatter_add(2, depths, values)
        return self.by_event(by_depth[..., 1:-1])

    def by_slot_pair(self, values: torch.Tensor) -> torch.Tensor:
        """The reverse of `by_pair`, still to be masked by which slot sees which."""
        depths = self.rows.depths[:, None].expand(-1, self.rows.depths.shape[1], -1)
        return functional.pad(self.by_slot(values), (1, 1)).gather(2, depths)

    def by_token(self, values: torch.Tensor) -> torch.Tensor:
        """`[R, L, d]` to `[B, length, d]`, with zeros for the tokens that were not read."""
        return _take_or_zero(values.flatten(0, 1), self._tokens[0])

    def by_token_pair(self, weights: torch.Tensor) -> torch.Tensor:
        """Attention weights `[R, heads, L, L]` to `[B, heads, length, length]`."""
        rows, (places, numbers) = self.rows, self._tokens
        # A token attends along one path, where positions do not repeat, and gives all else a weight of 0.
        positions = rows.positions[:, None, None].expand_as(weights)
        by_position = weights.new_zeros(*weights.shape[:3], int(positions.max()) + 1).scatter_add(3, positions, weights)
        found = self.by_token(by_position.transpose(1, 2)).transpose(1, 2)
        found = found.gather(3, rows.positions.flatten()[places][:, None, None].expand(*found.shape[:3], -1))
        depths = rows.per_token(rows.depths).flatten()[places]
        # Two events of the same depth are two candidates, or are each read alone.
        apart = (depths[:, :, None] == depths[:, None]) & (numbers[:, :, None] != numbers[:, None])
        return found * (~apart & (places >= 0)[:, None])[:, None]

    @cached_property
    def _tokens(self) -> tuple[torch.Tensor, torch.Tensor]:
        """For each of the input's tokens, its place among the R * L or -1, and the number of its event."""
        events, nodes = padded(_events_of(self.questions)), self.nodes.cpu().numpy()
        read = np.array([len(spelling) for spelling in self.questions.spellings])[events]
        sizes = (read + self.questions.skipped * (events != START)) * (events >= 0)
        owners = np.arange(sizes.size).repeat(sizes.ravel())
        offsets = np.arange(len(owners)) - (sizes.cumsum() - sizes.ravel())[owners]
        places = self.rows.first_tokens.cpu().numpy()[nodes.ravel()[owners]] + offsets
        places[(offsets >= read.ravel()[owners]) | (nodes.ravel()[owners] < 0)] = -1
        lengths = sizes.sum(1, keepdims=True)
        real = self._tensor(np.arange(lengths.max()) < lengths) if self._real is None else self._real.bool()
        blank = torch.full(real.shape, -1, device=real.device)
        return blank.masked_scatter(real, self._tensor(places)), blank.masked_scatter(real, self._tensor(owners))

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self.rows.nodes.device)


def _events_of(questions: Questions) -> list[list[int]]:
    return [[START, *context, *last] for context, last in zip(questions.contexts, questions.candidates, strict=True)]


def _take_or_zero(values: torch.Tensor, indexes: torch.Tensor) -> torch.Tensor:
    return take(values, indexes.clamp(min=0)) * (indexes >= 0).view(*indexes.shape, *[1] * (values.ndim - 1))
