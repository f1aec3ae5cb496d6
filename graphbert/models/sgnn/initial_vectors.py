"""Vectors to start from: skip-gram over chains, DeepWalk over the graph, or a file."""

from collections.abc import Container, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from torch.nn import functional

from datasets_scripts import DataError
from datasets_scripts.files import Source
from datasets_scripts.layouts.nyt_graph import read_nyt_tokens
from datasets_scripts.word_vectors import read_word_vectors

from ...core.word_vectors import WordVectors
from ...graph import EventGraph

WALKS_PER_NODE = 10
FEWEST_WALKS = 20_000  # a small graph needs more from each node, or its vectors stay near their random start
WALK_LENGTH = 40


def skip_gram(
    sentences: Sequence[Sequence[str]], size: int, seed: int, window: int = 20, epochs: int = 10
) -> WordVectors:
    """With word2vec's usual settings, and a vector for every token."""
    from ...core.skip_gram import learn_vectors  # importing numba takes a while

    usual: dict[str, Any] = {"negatives": 5, "subsampling": 1e-3, "learning_rate": 0.025}
    return learn_vectors(sentences, size=size, epochs=epochs, window=window, min_count=1, seed=seed, **usual)


def deepwalk(graph: EventGraph, size: int, seed: int) -> WordVectors:
    return skip_gram(random_walks(graph, seed), size, seed, window=2, epochs=2)


def random_walks(graph: EventGraph, seed: int) -> list[list[str]]:
    """Walks from every node that follow edges by their weights, and stop where there is none."""
    if not graph.num_edges:
        raise DataError("the graph has no edges; give chains of two events or more")
    rng, counts = np.random.default_rng(seed), graph.counts
    passed = np.append(0, counts.data.cumsum())
    first, last = passed[counts.indptr[:-1]], passed[counts.indptr[1:]]
    walks = np.full((max(graph.num_nodes * WALKS_PER_NODE, FEWEST_WALKS), WALK_LENGTH), -1, np.int32)
    walks[:, 0] = rng.permutation(len(walks)) % graph.num_nodes
    going = np.arange(len(walks))
    for step in range(1, WALK_LENGTH):
        going = going[(last > first)[walks[going, step - 1]]]
        nodes = walks[going, step - 1]
        edges = np.searchsorted(passed, rng.uniform(first[nodes], last[nodes]), side="right") - 1
        walks[going, step] = counts.indices[np.minimum(edges, counts.indptr[nodes + 1] - 1)]
    keys = np.array(graph.nodes.to_pylist(), dtype=object)
    return [keys[walk[walk >= 0]].tolist() for walk in walks]


def vectors_from_file(
    path: str, wanted: Container[str], ids_path: str | None = None, encoding: str = "utf-8"
) -> WordVectors:
    """From word2vec text. With `ids_path`, Li et al.'s table of ids, the file's words are ids."""
    tokens = read_nyt_tokens(Source(Path(ids_path), encoding)) if ids_path else None
    words, vectors = read_word_vectors(path, keep=wanted if tokens is None else tokens, encoding=encoding)
    return WordVectors(words if tokens is None else map(tokens.__getitem__, words), vectors)


def embedding_table(tokens: Sequence[str], vectors: WordVectors, size: int) -> np.ndarray:
    """A zero row, and then each token's vector at unit length, or zero where it has none."""
    table = np.zeros((len(tokens) + 1, size), np.float32)
    rows = [row for row, token in enumerate(tokens, 1) if token in vectors]
    table[rows] = functional.normalize(vectors.select(tokens).vectors).numpy()
    return table
