"""The graph's counts as arrays, and the look-ups that models make for a batch."""

from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy import sparse

from .nodes import UNKNOWN

LIFT_SMOOTHING = 5.0
MANY_EVENTS = 200  # from here on, following a question's edges is cheaper than looking up each of its pairs


class Transitions:
    """How often each node is followed by each other, by node id.

    Attributes:
        nodes: Each node's key.
        counts: A sparse array with `count(i then j)` at `[i, j]`.
    """

    def __init__(self, nodes: pa.Array, counts: sparse.csr_array) -> None:
        self.nodes, self.counts = nodes, counts

    @property
    def num_nodes(self) -> int:
        """How many distinct events there are."""
        return len(self.nodes)

    @property
    def num_edges(self) -> int:
        """How many distinct pairs of them were seen in a row."""
        return self.counts.nnz

    @cached_property
    def weights(self) -> sparse.csr_array:
        """`w(j|i)` at `[i, j]`, stored in the order of `counts`."""
        weights = self.counts.astype(np.float64)
        weights.data /= np.repeat(self._outgoing[:-1], np.diff(weights.indptr))
        return weights

    def lifts(self, sources: np.ndarray, targets: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """How many times commoner these edges are than if events followed each other at random.

        The same small number is added to the count and to the expected count, which draws rare edges towards 1.
        """
        expected = self._outgoing[sources] * self._incoming[targets] / (self._total or 1)
        return (counts + LIFT_SMOOTHING) / (expected + LIFT_SMOOTHING)

    def pair_counts(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """`count(source then target)` for node ids of any shapes that broadcast; 0 where either is `UNKNOWN`."""
        codes = np.where((sources >= 0) & (targets >= 0), sources * self.num_nodes + targets, -1)
        # scipy would scan a whole row for each pair. Searching in sorted order also keeps to the cache.
        wanted, inverse = np.unique(codes, return_inverse=True)
        found = np.searchsorted(self._edge_codes, wanted)
        present = self._edge_codes[found] == wanted
        counts = np.zeros(len(wanted))
        counts[present] = self.counts.data[found[present]]
        return counts[inverse].reshape(codes.shape)

    def adjacency(self, node_ids: np.ndarray, without: np.ndarray | None = None) -> np.ndarray:
        """The weights among each row's events: `[batch, n]` node ids give `[batch, n, n]`, with `w(j|i)` at `[i, j]`.

        Args:
            without: `[batch, m]` node ids, padded with `UNKNOWN`, of a counted chain for each row. Its counts are left
                out, so that a training question sees the graph as an unseen question would.
        """
        if node_ids.shape[1] > MANY_EVENTS and (without is None or (without == UNKNOWN).all()):
            return np.stack([self._weights_among(row) for row in node_ids])
        counts = self.pair_counts(node_ids[:, :, None], node_ids[:, None, :])
        totals = self._outgoing[node_ids]
        if without is not None:
            starts, ends = _own_edges(node_ids, without)
            counts, totals = counts - starts @ ends.swapaxes(1, 2), totals - starts.sum(-1)
        return _shares(counts, totals[..., None])

    def _weights_among(self, node_ids: np.ndarray) -> np.ndarray:
        known = np.flatnonzero(node_ids != UNKNOWN)
        chosen = sparse.csr_array((np.ones(len(known)), (known, node_ids[known])), (len(node_ids), self.num_nodes))
        return (chosen @ self.weights @ chosen.T).astype(np.float32).toarray()

    def frequencies(self, node_ids: np.ndarray, without: np.ndarray | None = None) -> np.ndarray:
        """The share of all counts that lead to each node, `[batch, n]`: its weight when nothing else is known."""
        counts = self._incoming[node_ids]
        if without is not None:
            counts = counts - _own_edges(node_ids, without)[1].sum(-1)
        return _shares(counts, self._total)

    @cached_property
    def _edge_codes(self) -> np.ndarray:
        sources = np.repeat(np.arange(self.num_nodes), np.diff(self.counts.indptr))
        return np.append(sources * self.num_nodes + self.counts.indices, np.iinfo(np.int64).max)

    # One zero is appended to each, for `UNKNOWN` to index.
    @cached_property
    def _outgoing(self) -> np.ndarray:
        return np.append(self.counts.sum(axis=1), 0.0)

    @cached_property
    def _incoming(self) -> np.ndarray:
        return np.append(self.counts.sum(axis=0), 0.0)

    @cached_property
    def _total(self) -> np.ndarray:
        return self._outgoing.sum()


def _own_edges(node_ids: np.ndarray, chains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether event i starts, and whether it ends, each edge of its row's chain: two `[batch, n, m - 1]` arrays."""
    real = ((chains[:, :-1] >= 0) & (chains[:, 1:] >= 0))[:, None]
    same = node_ids[:, :, None] == chains[:, None, :]
    return (same[..., :-1] & real).astype(np.float32), (same[..., 1:] & real).astype(np.float32)


def _shares(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    return np.divide(counts, totals, out=np.zeros(counts.shape, np.float32), where=(counts > 0) & (totals > 0))
