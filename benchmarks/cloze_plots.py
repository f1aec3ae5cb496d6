"""The coverage study, and GraphBERT's predicted adjacency beside the counted one. Writes two pictures to docs/.

GRAPHBERT_DATA=... python benchmarks/cloze_plots.py [--jobs N]
"""

import numpy as np
import torch
from cloze_runs import FOLDER, parse_options, results
from matplotlib import pyplot

import graphbert
from graphbert.graph import UNKNOWN
from graphbert.pipelines.loading import load_pipeline

LINES = {
    "short-graphbert": "GraphBERT",
    "short-shared": "GraphBERT, shared",
    "short-retrieval-by-event": "Retrieval baseline, by event",
    "short-backbone": "Bare backbone",
}
SHARE_EDGES = [0.1, 0.2, 0.3, 0.4, 0.5]

options = parse_options(__doc__)
scores = results([*LINES, "graphbert"], options.jobs, options.backbone)
chains = graphbert.load("roc-mcnc", "chains", split="train")


def plot_coverage() -> None:
    graph = graphbert.EventGraph.from_chains(chains, "event")
    questions = graphbert.load(FOLDER / "cuts.jsonl").to_list()
    missing = np.array([(graph.node_ids(row["context"] + row["candidates"]) == UNKNOWN).mean() for row in questions])
    group = np.digitize(missing, SHARE_EDGES)
    groups = [group == number for number in np.unique(group)]
    figure, axes = pyplot.subplots(figsize=(6.4, 4.2), layout="constrained")
    for offset, (name, label) in enumerate(LINES.items(), -1):
        right = [100 * scores[name]["cuts"][members] for members in groups]
        errors = [1.96 * values.std() / len(values) ** 0.5 for values in right]
        shares = [missing[members].mean() + offset * 0.005 for members in groups]
        axes.errorbar(shares, [values.mean() for values in right], errors, marker="o", capsize=2, label=label)
    axes.set(xlabel="Share of a question's events that are not in the graph", ylabel="Accuracy (%), with 95% interval")
    figure.legend(frameon=False, loc="outside upper center", ncols=2)
    figure.savefig(FOLDER / "coverage.png", dpi=110)


def plot_adjacency() -> None:
    graph, pipe = graphbert.EventGraph.from_chains(chains), load_pipeline(str(FOLDER / "graphbert"), device="cpu")
    questions = [row for row in graphbert.load("roc-mcnc", "questions", split="validation") if len(row["context"]) == 6]
    with torch.inference_mode():
        predicted = pipe.model(**pipe.processor(questions), output_adjacency=True).adjacency.numpy()
    nodes = np.array([graph.node_ids(row["context"] + row["candidates"]) for row in questions])
    others = 1 - np.eye(*predicted.shape[1:])[:, :-1]
    counted = np.dstack([graph.adjacency(nodes).swapaxes(1, 2)[..., :6] * others, graph.frequencies(nodes)])
    counted /= counted.sum(-1, keepdims=True).clip(1e-30)
    links = (counted.sum(-1, keepdims=True) > 0) & (others > 0)
    correlation = np.corrcoef(predicted[..., :6][links], counted[..., :6][links])[0, 1]
    print(f"Correlation of predicted with counted links, on {len(questions)} questions: {correlation:.2f}")

    names = [f"context {number}" for number in range(1, 7)] + ["distractor"] * 5
    names[6 + questions[0]["label"]] = "answer"
    figure, panels = pyplot.subplots(1, 2, figsize=(8, 5), sharey=True, layout="constrained")
    for axes, title, matrix in zip(panels, ("Predicted", "Counted"), (predicted[0], counted[0]), strict=True):
        image = axes.imshow(matrix, vmin=0, vmax=1, cmap="Blues", aspect="auto")
        axes.axhline(5.5, color="black", linewidth=0.8)
        axes.set(title=title, xlabel="Comes from context event")
        axes.set_xticks(range(7), [*"123456", "no link"])
    panels[0].set_yticks(range(len(names)), names)
    figure.colorbar(image)
    figure.savefig(FOLDER / "adjacency.png", dpi=100)


plot_coverage()
plot_adjacency()
