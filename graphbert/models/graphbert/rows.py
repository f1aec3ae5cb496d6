"""Packing a forest of events into the rectangular batches that a backbone's layers take.

A row holds whole paths from a root, so every token finds all that it may attend to in its own row. Small trees share a
row, and a tree too large for one repeats its trunk in several. Shapes: R rows, each of L tokens and N event slots.
"""

from bisect import bisect_left, insort
from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import numpy as np
import torch

from ..graph_inputs import padded
from .forest import Forest


class Rows:
    """
    Args:
        width: About how many tokens a row takes. Attention's cost grows with it, and padding's falls.

    Attributes:
        nodes: `[R, N]`, each slot's node; 0 in an empty slot.
        events: `[R, N]`, each slot's distinct event.
        depths: `[R, N]`; 0 for a root and for an empty slot.
        is_event: `[R, N]`, false for a root and for an empty slot.
        slots: `[R, L]`, each token's slot. Padding repeats the row's first token, and is seen by none.
        offsets: `[R, L]`, each token's place in its event.
        positions: `[R, L]`, each token's position along its path.
        places: `[nodes]`, each node's slot among the R * N.
        first_tokens: `[nodes]`, each node's first token among the R * L.
    """

    def __init__(self, forest: Forest, width: int, device: torch.device) -> None:
        sizes, lineage = forest.sizes(), padded(forest.paths)
        nodes = padded(_packed(forest, sizes.tolist(), width))
        filled = nodes >= 0
        lengths = sizes[nodes] * filled
        starts = lengths.cumsum(1) - lengths
        token_mask = np.arange(lengths.sum(1).max()) < lengths.sum(1, keepdims=True)
        slots = np.zeros(token_mask.shape, np.int64)
        slots[token_mask] = np.indices(nodes.shape)[1].repeat(lengths.ravel())
        offsets = (np.arange(slots.shape[1]) - np.take_along_axis(starts, slots, 1)) * token_mask
        owners, events = np.take_along_axis(nodes, slots, 1), np.array(forest.events)
        spelled = np.cumsum([0, *map(len, forest.spellings)])
        tokens = spelled[events[owners]] + offsets
        # A node that several rows repeat has the same states in each, so any one copy will do.
        places = np.zeros(len(sizes), np.int64)
        places[nodes[filled]] = np.flatnonzero(filled)
        first_tokens = (starts + np.arange(len(nodes))[:, None] * slots.shape[1]).ravel()[places]

        def tensor(array: np.ndarray) -> torch.Tensor:
            return torch.from_numpy(array).to(device)

        self.nodes, self.filled = tensor(nodes * filled), tensor(filled)
        self.events = tensor(events)[self.nodes]
        self.depths = tensor((lineage >= 0).sum(1) - 1)[self.nodes]
        self.is_event = self.depths > 0
        self.slots, self.token_mask, self.offsets = tensor(slots), tensor(token_mask), tensor(offsets)
        self.input_ids = tensor(np.fromiter(chain.from_iterable(forest.spellings), np.int64)[tokens])
        self.positions = tensor(((sizes[lineage] * (lineage >= 0)).sum(1) - sizes)[owners] + offsets)
        self.lineage, self.places, self.first_tokens = tensor(lineage), tensor(places), tensor(first_tokens)

    @cached_property
    def parents(self) -> torch.Tensor:
        """`[R, N]`: the node before each slot's; a root's is itself."""
        return self.lineage[self.nodes, (self.depths - 1).clamp(min=0)]

    @cached_property
    def on_path(self) -> torch.Tensor:
        """`[R, N, N]`: whether the second slot is the first, or lies on its path from the root."""
        at_depth = self.lineage[self.nodes].gather(2, self.depths[:, None].expand(-1, self.nodes.shape[1], -1))
        return (at_depth == self.nodes[:, None]) & self.filled[:, None]

    @cached_property
    def same_tree(self) -> torch.Tensor:
        """`[R, N, N]`."""
        roots = self.lineage[self.nodes, 0]
        return (roots[:, :, None] == roots[:, None]) & self.filled[:, None]

    @cached_property
    def is_leaf(self) -> torch.Tensor:
        """`[R, N]`: whether an event lies on no other's path."""
        return self.is_event & ~self.other_events(self.on_path).any(1)

    @cached_property
    def sees_context(self) -> torch.Tensor:
        """`[R, N, N]`, where each tree is a question: a slot sees itself, and all of its tree but the candidates."""
        return self.same_tree & ~self.is_leaf[:, None] | self.on_path

    @cached_property
    def gaps(self) -> torch.Tensor:
        """`[R, N, N]`: how many events the second slot comes before the first."""
        return self.depths[:, :, None] - self.depths[:, None]

    @cached_property
    def members(self) -> torch.Tensor:
        """`[R, N, L]`: whether the token belongs to the slot."""
        slots = torch.arange(self.nodes.shape[1], device=self.slots.device)
        return (self.slots[:, None] == slots[:, None]) & self.token_mask[:, None]

    def other_events(self, sees: torch.Tensor) -> torch.Tensor:
        """`[R, N, N]` without the diagonal, the roots and the empty slots."""
        others = ~torch.eye(sees.shape[1], dtype=torch.bool, device=sees.device)
        return sees & others & self.is_event[:, None] & self.is_event[:, :, None]

    def per_token(self, values: torch.Tensor) -> torch.Tensor:
        """`[R, N, ...]` to `[R, L, ...]`: each token gets its slot's value."""
        rows = torch.arange(len(values), device=values.device)[:, None]
        return take(values.flatten(0, 1), rows * values.shape[1] + self.slots)

    def token_sees_token(self, sees: torch.Tensor) -> torch.Tensor:
        """`[R, N, N]` to `[R, L, L]`."""
        return self.per_token(self.per_token(sees.transpose(1, 2)).transpose(1, 2)) & self.token_mask[:, None]

    def repeated(self, sees: torch.Tensor) -> torch.Tensor:
        """`[R, L]`: whether a token also occurs in one of the slots that its own sees."""
        return ((self.input_ids[:, :, None] == self.input_ids[:, None]) & self.token_sees_token(sees)).any(-1)

    def means(self, tokens: torch.Tensor) -> torch.Tensor:
        """`[R, L, d]` to `[R, N, d]`."""
        return self.members.to(tokens.dtype) @ tokens / self.members.sum(-1, keepdim=True).clamp(min=1)

    def by_node(self, values: torch.Tensor) -> torch.Tensor:
        """`[R, N, ...]` to `[nodes, ...]`."""
        return take(values.flatten(0, 1), self.places)

    def tokens_from(self, alone: "Rows", tokens: torch.Tensor) -> torch.Tensor:
        """Moves tokens' states from the rows of `Forest.of_events` to these."""
        return take(tokens.flatten(0, 1), self.per_token(alone.first_tokens[self.events]) + self.offsets)


def take(values: torch.Tensor, indexes: torch.Tensor) -> torch.Tensor:
    """`values[indexes]`, with a much faster gradient."""
    return values.index_select(0, indexes.flatten()).unflatten(0, indexes.shape)


def _packed(forest: Forest, sizes: Sequence[int], width: int) -> list[list[int]]:
    """Each row's nodes, by best fit of the largest pieces first."""
    pieces = sorted(_pieces(forest, sizes, width), key=lambda piece: -piece[0])
    capacity = max(width, pieces[0][0])
    rows: list[set[int]] = []
    rooms: list[tuple[int, int]] = []  # sorted (free tokens, row)
    for size, nodes in pieces:
        if (fit := bisect_left(rooms, (size, 0))) < len(rooms):
            room, row = rooms.pop(fit)
        else:
            room, row = capacity, len(rows)
            rows.append(set())
        rows[row] |= nodes
        insort(rooms, (room - size, row))
    return [sorted(row) for row in rows]


def _pieces(forest: Forest, sizes: Sequence[int], width: int) -> list[tuple[int, set[int]]]:
    """Runs of paths that start with the same event, each with its size beside the root."""
    inner = {path[-2] for path in forest.paths if len(path) > 1}
    leaves = sorted(path for path in forest.paths if path[-1] not in inner)
    # Twice the longest trunk, so that repeating it never takes most of the work.
    limit = max(width, 2 * max(sum(sizes[node] for node in path[1:-1]) for path in leaves))
    pieces: list[tuple[int, set[int]]] = []
    for path in leaves:
        if pieces and path[1] in pieces[-1][1]:
            size, nodes = pieces[-1]
            if (size := size + sum(sizes[node] for node in path if node not in nodes)) <= limit:
                nodes.update(path)
                pieces[-1] = size, nodes
                continue
        pieces.append((sum(sizes[node] for node in path[1:]), set(path)))
    return pieces
