"""How fast events are embedded, beside all-MiniLM-L6-v2, and how fast a schema grows among a million events.

python benchmarks/tensor_speed.py [--model DIR]

Speed does not depend on the weights, so those of the role-factored tensor are random. All runs are in float32.
"""

import argparse
import json
import random
import time
from functools import partial

import numpy as np
import pyarrow as pa
import torch
from datasets import Dataset
from timing import median_seconds
from transformers import AutoTokenizer

from datasets_scripts.events import event_text
from datasets_scripts.features import dataset_of
from graphbert.models.event_tensor import EventTensorModel, EventTensorProcessor, MeanEncoder, WordVectors
from graphbert.pipelines.event_embedding import EventEmbeddingPipeline
from graphbert.pipelines.loading import load_pipeline
from graphbert.schemas.growing import grow_schema
from graphbert.schemas.search import EventSearch

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SLOTS = ("subject", "predicate", "object")
CHAIN_LENGTH = 10


def random_pipeline(words: list[str], composition: str, size: int) -> EventEmbeddingPipeline:
    vectors = WordVectors.from_words(words, torch.randn(len(words), size) / size**0.5)
    model = EventTensorModel.from_word_vectors(vectors, composition=composition).eval()
    return EventEmbeddingPipeline(model, processor=EventTensorProcessor.from_word_vectors(vectors), device="cpu")


def embedding_speed(pipes: dict[str, EventEmbeddingPipeline], words: list[str], count: int) -> dict[str, object]:
    """From fields to vectors. Each word is one token for MiniLM, and no batch of its is padded: its best case."""
    events = [dict(zip(SLOTS, random.sample(words, 3), strict=True)) for _ in range(count)]
    encoder = MeanEncoder(MINILM)

    def unseen(pipe: EventEmbeddingPipeline, method: str) -> object:
        pipe.processor._phrases.clear()  # Or later rounds would skip the tokenizer.
        return getattr(pipe, method)(events)

    jobs = {"minilm": lambda: encoder([event_text(event) for event in events])}
    for name, pipe in pipes.items():
        jobs |= {f"{name} pipe()": partial(unseen, pipe, "__call__"), f"{name} embed()": partial(unseen, pipe, "embed")}
    seconds = median_seconds(jobs)
    return {
        name: {"events_a_second": round(count / taken), "times_minilm": round(seconds["minilm"] / taken, 1)}
        for name, taken in seconds.items()
    }


def random_chains(words: list[str], count: int) -> Dataset:
    picks = np.random.default_rng(0).integers(len(words), size=(3, count))
    events = pa.StructArray.from_arrays([pa.array(words).take(row) for row in picks], SLOTS)
    chains = pa.ListArray.from_arrays(np.arange(0, count + 1, CHAIN_LENGTH), events)
    table = pa.table({"id": pa.array(np.arange(len(chains))), "events": chains})
    return dataset_of(table, "chains")


def schema_speed(pipe: EventEmbeddingPipeline, words: list[str], count: int) -> dict[str, object]:
    chains = random_chains(words, count)
    start = time.perf_counter()
    search = EventSearch(pipe, chains)
    indexing = time.perf_counter() - start
    seed = dict(zip(SLOTS, words[:3], strict=True))
    jobs = {
        "nearest": lambda: search.nearest(seed),
        "schema": lambda: grow_schema(search, seed),
        # Every neighbour passes the first two rules and fails the third, so each is rewritten and embedded.
        "slowest_schema": lambda: grow_schema(search, seed, alpha=0, beta=2, gamma=0),
    }
    seconds = {"embedding": indexing, **median_seconds(jobs)}
    return {"distinct_events": len(search), **{f"{name}_seconds": round(taken, 3) for name, taken in seconds.items()}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="embedder")
    parser.add_argument("--corpus-events", type=int, default=1_000_000)
    args = parser.parse_args()
    random.seed(0)
    torch.manual_seed(0)
    words = sorted(
        word for word in AutoTokenizer.from_pretrained(MINILM).get_vocab() if word.isalpha() and word.isascii()
    )
    pipes = {
        "model": load_pipeline(args.model, "event-embedding", device="cpu"),
        "role_factored": random_pipeline(words, "role_factored", 100),
    }
    results = {
        "threads": torch.get_num_threads(),
        "one_event": embedding_speed(pipes, words, 1),
        "2048_events": embedding_speed(pipes, words, 2048),
        "schema": schema_speed(pipes["model"], words, args.corpus_events),
    }
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
