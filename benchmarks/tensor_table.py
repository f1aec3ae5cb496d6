"""Train every composition and score it, beside two sentence encoders. Prints a Markdown table.

GRAPHBERT_DATA=... python benchmarks/tensor_table.py WORK_DIR [--split validation] [--rows NAME...]

Models and word vectors that are already in WORK_DIR are used again.
"""

import argparse
import sys
import time
from contextlib import redirect_stdout
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from safetensors.torch import load_file, save_file
from torch.nn import functional

from datasets_scripts import load
from datasets_scripts.events import event_text
from graphbert.metrics.cloze import ClozeMetric
from graphbert.models.event_tensor import MeanEncoder, WordVectors
from graphbert.pipelines.event_embedding import Embed, evaluate_similarity
from graphbert.pipelines.loading import load_pipeline
from graphbert.training.recipes import event_tensor as recipe
from graphbert.training.runs import run
from graphbert.training.settings import resolve

WORDS = {"objective": "words", "documents": "rocstories"}
PAPER = {"event_loss": "margin", "tune_vectors": True, "pooling": "mean", "drop_light_verbs": True}
PAPER_TRAINING = {"optim": "adagrad", "learning_rate": 0.01, "per_device_train_batch_size": 32}
# name: (the recipe's options, training arguments)
MODELS: dict[str, tuple[dict, dict]] = {
    "default": ({}, {}),
    "low-rank-words": (WORDS, {}),
    "low-rank-untrained": ({}, {"learning_rate": 0.0, "max_steps": 1}),
    "role-factored-events": ({"composition": "role_factored"}, {}),
    "role-factored-words": ({"composition": "role_factored", **WORDS}, {}),
    "role-factored-paper": ({"composition": "role_factored", **PAPER}, PAPER_TRAINING),
    "predicate-tensor-events": ({"composition": "predicate_tensor"}, {}),
    "predicate-tensor-words": ({"composition": "predicate_tensor", **WORDS}, {}),
    "additive": ({"composition": "additive"}, {}),
    "multiplicative": ({"composition": "multiplicative"}, {}),
    "average": ({"composition": "average"}, {}),
}
RECIPE = recipe.RECIPES["event-tensor"]
ENCODERS = ["all-MiniLM-L6-v2", "all-mpnet-base-v2"]
SIMILARITY_SETS = {
    "test": [f"event-similarity/{name}.txt" for name in ("hard", "hard_extend", "transitive")],
    "validation": [str(Path(__file__).parent / "tensor_dev" / name) for name in ("contrasts.txt", "rated_pairs.txt")],
}


@cache
def word_vectors(work: Path) -> WordVectors:
    """The default's word vectors, encoded once for all rows."""
    if not (work / "words.txt").is_file():
        options = recipe.EventTensorOptions("roc-mcnc")
        words = recipe.read_chains(options, "train", options.train).words()
        vectors = recipe.read_vectors(options, resolve(RECIPE, {"train": options.train, "output_dir": work})[1], words)
        save_file({"vectors": vectors.vectors}, work / "vectors.safetensors")
        (work / "words.txt").write_text("\n".join(vectors.words), encoding="utf-8")
    words = (work / "words.txt").read_text(encoding="utf-8").split("\n")
    return WordVectors(words, load_file(work / "vectors.safetensors")["vectors"])


def embedder(name: str, work: Path) -> Embed:
    if name in ENCODERS:
        encoder = MeanEncoder(f"sentence-transformers/{name}")
        return lambda events: functional.normalize(encoder([event_text(event) for event in events]), dim=-1)
    if not (work / name / "config.json").is_file():
        options, changes = MODELS[name]
        vectors, start = word_vectors(work), time.process_time()
        with redirect_stdout(sys.stderr):
            given = {"train": "roc-mcnc", "output_dir": work / name, "save_strategy": "no"} | options | changes
            run(replace(RECIPE, train=partial(recipe.train, vectors=vectors)), *resolve(RECIPE, given))
            print(f"{name}: {time.process_time() - start:.0f} s of processor time")
    return load_pipeline(str(work / name)).embed


def scores(embed: Embed, split: str) -> list[str]:
    cells = []
    for data in SIMILARITY_SETS[split]:
        metrics = evaluate_similarity(embed, load(data)).metrics
        cells.append(f"{metrics['spearman']:.3f}" if "spearman" in metrics else f"{100 * metrics['accuracy']:.1f}")
    questions = load("cmcnc", split=split).to_list()
    vectors = embed([event for row in questions for event in row["context"] + row["candidates"]])
    parts = vectors.split([len(row[side]) for row in questions for side in ("context", "candidates")])
    cosines = [(options @ context.mean(0)).tolist() for context, options in zip(parts[::2], parts[1::2], strict=True)]
    cloze = ClozeMetric().compute(predictions=cosines, references=[row["label"] for row in questions])
    return [*cells, f"{100 * cloze['accuracy']:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--split", choices=SIMILARITY_SETS, default="test")
    parser.add_argument("--rows", nargs="+", choices=[*MODELS, *ENCODERS], default=[*MODELS, *ENCODERS])
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    columns = ["model", *(Path(data).stem for data in SIMILARITY_SETS[args.split]), "cmcnc"]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for name in args.rows:
        print(f"| {' | '.join([name, *scores(embedder(name, args.work), args.split)])} |", flush=True)


if __name__ == "__main__":
    main()
