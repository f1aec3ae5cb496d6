"""All that a graph holds, and the edits that make one graph from others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pyarrow as pa
from scipy import sparse

from datasets_scripts.edges import RELATIONS, EdgeCounts, sorted_ids, summed

from .examples import Examples
from .nodes import UNKNOWN, digest, is_sentence
from .synonyms import fold_keys


@dataclass(frozen=True)
class Contents:
    """`counts` holds each relation's sparse array over the `nodes`, whose keys have the form `key`."""

    nodes: pa.Array
    counts: Mapping[str, sparse.csr_array]
    key: str
    examples: Examples = field(default_factory=Examples.none)
    synonyms: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of_sequences(cls, edges: EdgeCounts, key: str) -> Self:
        return cls(edges.nodes, {"sequence": edges.counts, "cause": sparse.csr_array(edges.counts.shape)}, key)

    @classmethod
    def combined(cls, parts: Sequence["Contents"], synonyms: Mapping[str, str]) -> Self:
        """The parts added up, once the synonyms are folded."""
        keys = [fold_keys(part.nodes, part.key, synonyms) for part in parts]
        nodes, ids = sorted_ids(pa.chunked_array(keys, pa.string()))
        pairs = list(zip(parts, np.split(ids, np.cumsum([len(part) for part in keys])[:-1]), strict=True))
        counts = {
            relation: sum(_renumbered(part.counts[relation], new_ids, nodes) for part, new_ids in pairs)
            for relation in RELATIONS
        }
        examples = Examples.combine([part.examples.renumbered(new_ids) for part, new_ids in pairs])
        return cls(nodes, counts, parts[0].key, examples, synonyms)

    def pruned(self, min_count: float) -> Self:
        strong = {relation: counts * (counts >= min_count) for relation, counts in self.counts.items()}
        linked = np.unique(np.concatenate([ends for counts in strong.values() for ends in counts.nonzero()]))
        nodes, new_ids = self.nodes.take(linked), np.full(len(self.nodes), UNKNOWN)
        new_ids[linked] = np.arange(len(linked))
        counts = {relation: _renumbered(counts, new_ids, nodes) for relation, counts in strong.items()}
        return replace(self, nodes=nodes, counts=counts, examples=self.examples.among(strong).renumbered(new_ids))

    def sentence_keys(self) -> list[str]:
        """The keys that are a plain event's text."""
        plain = self.examples.plain_nodes()
        return [key for node, key in enumerate(self.nodes.to_pylist()) if node in plain or is_sentence(key, self.key)]

    def for_checkpoint(self) -> Self:
        hidden = set(self.sentence_keys())
        nodes = pa.array([digest(key) if key in hidden else key for key in self.nodes.to_pylist()], pa.string())
        return replace(self.of_sequences(EdgeCounts(nodes, self.counts["sequence"]), self.key), synonyms=self.synonyms)


def _renumbered(counts: sparse.csr_array, new_ids: np.ndarray, nodes: pa.Array) -> sparse.csr_array:
    edges = counts.tocoo()
    return summed(nodes, new_ids[edges.row], new_ids[edges.col], edges.data).counts
