"""What the Tutor adds, at equal training: one epoch on a tenth of roc-mcnc's chains, with the graph of all of them.

    GRAPHBERT_DATA=... python benchmarks/graph_gain.py [RUN ...] [--share 0.1]

Each run's gain is over the first run, on the same validation questions.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from cloze_runs import with_interval

import graphbert
from graphbert.metrics.cloze import question_scores
from graphbert.pipelines.loading import load_pipeline
from graphbert.pipelines.next_event import candidate_scores
from graphbert.training.settings import has_fast_bf16

RUNS = {
    "lambda-0": {"graph_loss_weight": 0.0},
    "default": {},
    "link-only": {"kl_weight": 0.0},
    "kl-only": {"link_weight": 0.0},
    "kl-only-lambda-3": {"link_weight": 0.0, "graph_loss_weight": 3.0},
    "lambda-1": {"graph_loss_weight": 1.0},
    "lambda-0.1": {"graph_loss_weight": 0.1},
    "bare": {"graph_mode": "none"},
    "joint": {"joint": True},
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("runs", nargs="*", default=list(RUNS), help=", ".join(RUNS))
parser.add_argument("--share", type=float, default=0.1, help="of the chains, to train on")
options = parser.parse_args()
chains = graphbert.load("roc-mcnc", "chains", split="train")
questions = graphbert.load("roc-mcnc", "questions", split="validation")
settings = {"num_train_epochs": 1, "per_device_train_batch_size": 128, "save_strategy": "no", "disable_tqdm": True}
results: list[np.ndarray] = []
with tempfile.TemporaryDirectory() as folder:
    graph, part = Path(folder, "graph"), Path(folder, "chains.parquet")
    graphbert.EventGraph.from_chains(chains, "predicate").save(graph)
    chains.select(range(round(len(chains) * options.share))).to_parquet(part)
    print("| Run | Accuracy | Gain |\n|---|---|---|")
    for name in options.runs:
        graphbert.train("graphbert", train=part, graph=graph, output_dir=Path(folder, name), **settings, **RUNS[name])
        pipe = load_pipeline(str(Path(folder, name)), dtype="bfloat16" if has_fast_bf16() else "float32")
        results.append(np.array(question_scores(candidate_scores(pipe, questions), questions["label"][:])[0]))
        print(f"| {name} | {with_interval(results[-1])} | {with_interval(results[-1] - results[0])} |", flush=True)
