"""Score the ready embedder beside other compositions under the same training, and sentence encoders.

GRAPHBERT_DATA=... python benchmarks/tensor_table.py WORK_DIR [--split validation] [--rows NAME...]

It prints a Markdown table. The lesson and the models that are already in WORK_DIR are used again: see tensor_build.py.
"""

import argparse
from pathlib import Path

from tensor_build import trained
from torch.nn import functional

from datasets_scripts import load
from datasets_scripts.events import event_text
from graphbert.metrics.cloze import ClozeMetric
from graphbert.models.event_tensor import MeanEncoder
from graphbert.pipelines.event_embedding import Embed, evaluate_similarity
from graphbert.pipelines.loading import load_pipeline

# Each model's changes to the defaults of `graphbert train event-tensor`.
MODELS: dict[str, dict] = {
    "three-way": {},
    "untrained": {"learning_rate": 0.0, "max_steps": 1},
    "role-factored": {"composition": "role_factored"},
    "predicate-tensor": {"composition": "predicate_tensor"},
    "no-teacher": {"teacher_events": 0},
}
ENCODERS = ["paraphrase-mpnet-base-v2", "all-mpnet-base-v2", "all-MiniLM-L6-v2"]
ROWS = ["embedder", *MODELS, *ENCODERS]
OWN_SETS = Path(__file__).parent / "tensor_dev"
SIMILARITY_SETS = {
    "test": [f"event-similarity/{name}.txt" for name in ("hard", "hard_extend", "transitive")],
    "validation": [str(OWN_SETS / name) for name in ("contrasts.txt", "rated_pairs.txt")],
}


def embedder(name: str, work: Path) -> Embed:
    if name in ENCODERS:
        encoder = MeanEncoder(f"sentence-transformers/{name}")
        return lambda events: functional.normalize(encoder([event_text(event) for event in events]), dim=-1)
    return load_pipeline(name if name == "embedder" else str(trained(work, name, **MODELS[name]))).embed


def cloze_accuracy(embed: Embed, split: str) -> float:
    questions = load("cmcnc", split=split).to_list()
    vectors = embed([event for row in questions for event in row["context"] + row["candidates"]])
    parts = vectors.split([len(row[side]) for row in questions for side in ("context", "candidates")])
    cosines = [(options @ context.mean(0)).tolist() for context, options in zip(parts[::2], parts[1::2], strict=True)]
    return ClozeMetric().compute(predictions=cosines, references=[row["label"] for row in questions])["accuracy"]


def paraphrase_wins(embed: Embed, split: str) -> list[float]:
    """How often an event is nearer to its paraphrase than to its negation, and than to its roles swapped."""
    lines = [line.split("|") for line in (OWN_SETS / f"paraphrases.{split}.txt").read_text("utf-8").splitlines()]
    slots = ("subject", "predicate", "object")
    events, paraphrases = ([dict(zip(slots, line[at : at + 3], strict=True)) for line in lines] for at in (0, 3))
    negated = [event | {"negated": True} for event in events]
    swapped = [event | {"subject": event["object"], "object": event["subject"]} for event in events]
    own = embed(events)
    near, *rivals = ((own * embed(others)).sum(-1) for others in (paraphrases, negated, swapped))
    return [(near > rival).float().mean().item() for rival in rivals]


def scores(embed: Embed, split: str) -> list[str]:
    cells = []
    for data in SIMILARITY_SETS[split]:
        metrics = evaluate_similarity(embed, load(data)).metrics
        cells.append(f"{metrics['spearman']:.3f}" if "spearman" in metrics else f"{100 * metrics['accuracy']:.1f}")
    return cells + [f"{100 * share:.1f}" for share in (cloze_accuracy(embed, split), *paraphrase_wins(embed, split))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--split", choices=SIMILARITY_SETS, default="test")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    columns = ["model", *(Path(data).stem for data in SIMILARITY_SETS[args.split]), "cmcnc", "negation", "swap"]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for name in args.rows:
        print(f"| {' | '.join([name, *scores(embedder(name, args.work), args.split)])} |", flush=True)


if __name__ == "__main__":
    main()
