"""The paper's ablations and baselines, each with the default recipe but no type prior and no arguments.

    GRAPHBERT_DATA=... python benchmarks/tlnn_ablations.py [--corpus fewfc] [--share 0.1] [--folds 3] [--variants ...]

Each seed is scored on validation or, with `--folds`, on another part of the training documents. `sense-attention` is
no variant of the package: it gives each word one edge, whose senses are weighed by the units around the word.
"""

import argparse
import random
import tempfile
from contextlib import nullcontext
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from transformers import pipeline

import graphbert
from datasets_scripts import hownet
from datasets_scripts.values import Row
from graphbert.models.tlnn.recipe import VARIANTS
from tlnn import Lexicon, TLNNModel, TriggerMetric
from tlnn.flat_batch import FlatBatch
from tlnn.metrics import counts_by_text, scores_of_counts
from tlnn.ops.schedule import bounds

ATTENTION, CONTEXT = "sense-attention", 4  # units on each side


class SenseAttention(TLNNModel):
    def __init__(self, config: Any) -> None:
        super().__init__(config)
        self.query = torch.nn.Linear(2 * self.embeddings.size, config.sense_size)

    def encode(self, batch: FlatBatch, probing: bool = False) -> torch.Tensor:
        (units, senses), limits = batch.vectors, bounds(batch.lengths)
        keys, word = np.unique(batch.edges[:, 0] * len(units) + batch.edges[:, 1], return_inverse=True)
        first, last = np.divmod(keys, len(units))
        sentence, sums = limits.searchsorted(first, "right"), torch.nn.functional.pad(units.cumsum(0), (0, 0, 1, 0))
        left = sums[first] - sums[np.maximum(first - CONTEXT, limits[sentence - 1])]
        right = sums[np.minimum(last + 1 + CONTEXT, limits[sentence])] - sums[last + 1]
        word, own = torch.from_numpy(word), senses.index_select(0, torch.from_numpy(batch.edges[:, 2].copy()))
        queries = self.query(torch.cat([left, right], 1) / CONTEXT**0.5).index_select(0, word)
        weights = (queries * own).sum(1, keepdim=True).clamp(-20, 20).exp()
        pooled = own.new_zeros(len(keys), own.shape[1] + 1).index_add(0, word, torch.cat([own * weights, weights], 1))
        edges = np.column_stack([first, last, np.arange(len(keys))])
        return super().encode(batch._replace(vectors=[units, pooled[:, :-1] / pooled[:, -1:]], edges=edges), probing)


def scores(variant: str, seed: int, train: list[Row], held_out: list[Row], lexicon: Lexicon) -> dict[str, float]:
    """F1 after the last epoch. The rows held out play no part in training, so they choose no checkpoint."""
    texts, gold = [row["text"] for row in held_out], [row["events"] for row in held_out]
    body = patch("tlnn.modeling_tlnn.TLNNModel", SenseAttention) if variant == ATTENTION else nullcontext()
    with tempfile.TemporaryDirectory() as folder, body:
        settings = {"save_strategy": "no", "type_prior": 0, "arguments": False, "disable_tqdm": True, "seed": seed}
        graphbert.train("tlnn", train=train, variant=variant.replace(ATTENTION, "tlnn"), output_dir=folder, **settings)
        found = pipeline("event-detection", model=folder)(texts)
    metrics = TriggerMetric().compute(predictions=found, references=gold, texts=texts, lexicon=lexicon)
    parts = metrics["by_segmentation"] | metrics["by_polysemy"]
    f1 = {name: metrics[f"{name}_f1"] for name in ("classification", "identification")}
    f1 |= {name: parts[name]["f1"] for name in ("match", "mismatch", "polysemous", "other")}
    seen = {row["text"][event["start"] : event["end"]] for row in train for event in row["events"]}
    unseen = (
        [
            [one for one in events if text[one["start"] : one["end"]] not in seen]
            for text, events in zip(texts, side, strict=True)
        ]
        for side in (found, gold)
    )
    f1["unseen"] = scores_of_counts(counts_by_text(*unseen))["classification_f1"]
    return {name: 100 * value for name, value in f1.items()}


def splits(options: argparse.Namespace) -> list[tuple[list[Row], list[Row]]]:
    """The rows to train on and to score, for each run."""
    train, validation = (
        graphbert.load(options.corpus, "triggers", split=one).to_list() for one in ("train", "validation")
    )
    if not options.folds:
        size = round(len(train) * options.share)
        return [(random.Random(seed).sample(train, size), validation) for seed in range(options.seeds)]
    documents = [row["id"].rpartition("-")[0] or row["id"] for row in train]
    fold = {name: number % options.folds for number, name in enumerate(dict.fromkeys(documents))}
    return [
        tuple(
            [row for row, name in zip(train, documents, strict=True) if (fold[name] == held) == out]
            for out in (False, True)
        )
        for held in range(options.folds)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", default="cec")
    parser.add_argument("--variants", nargs="+", choices=[*VARIANTS, ATTENTION], default=[*VARIANTS, ATTENTION])
    parser.add_argument("--seeds", type=int, default=3, help="how many, from 42")
    parser.add_argument("--share", type=float, default=1.0, help="of the training rows")
    parser.add_argument("--folds", type=int, help="cross-validate over the training documents")
    options = parser.parse_args()
    runs, lexicon = splits(options), Lexicon(hownet.load_lexicon().to_list())
    print("| Variant | Classification | By run | Identification | Match | Mismatch | Polysemous | Other | Unseen |")
    for variant in options.variants:
        results = [scores(variant, seed, *rows, lexicon) for seed, rows in enumerate(runs, 42)]
        means = [f"{np.mean([one[name] for one in results]):.1f}" for name in results[0]]
        by_run = ", ".join(f"{one['classification']:.1f}" for one in results)
        print("|", " | ".join([f"`{variant}`", means[0], by_run, *means[1:]]), "|", flush=True)


if __name__ == "__main__":
    main()
