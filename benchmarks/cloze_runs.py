"""The training runs behind the cloze experiments. A finished run is kept under runs/cloze and never repeated."""

import argparse
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import graphbert
from datasets_scripts import write_rows
from datasets_scripts.cloze import ClozeSettings, generate_questions
from graphbert.metrics.cloze import question_scores
from graphbert.metrics.intervals import intervals, means
from graphbert.pipelines.loading import load_pipeline
from graphbert.pipelines.next_event import candidate_scores
from graphbert.training.settings import has_fast_bf16

FOLDER = Path("runs/cloze")
DATA = "--train roc-mcnc --chains roc-mcnc --validation roc-mcnc"
BLANK = f"--train {FOLDER}/blank.train.jsonl --validation {FOLDER}/blank.validation.jsonl --no-fresh-questions"
LAST = "--eval-strategy no --save-strategy no"
SHORT_SGNN = f"--num-train-epochs 0.4 {LAST}"
SHORT = f"--num-train-epochs 0.08 {LAST}"  # 24,000 questions
ENCODERS = {
    "backbone": "--graph-mode none",
    "retrieval": "--graph-mode retrieve",
    "retrieval-by-event": "--graph-mode retrieve --node-key event",
    "shared": "--shared",
    "joint": "--joint",
    "lambda-0": "--graph-loss-weight 0",
    "graphbert": "",
}

MODELS = {
    **{name: f"{name} {DATA}" for name in ("bigram", "deepwalk", "pmi", "word2vec", "eventcomp", "pairlstm", "sgnn")},
    "short-control": f"graphbert {BLANK} {SHORT} --graph-mode none",
    **{f"short-{name}": f"graphbert {DATA} {SHORT} {flags}" for name, flags in ENCODERS.items()},
    **{name: f"graphbert {DATA} {ENCODERS[name]}" for name in ("shared", "lambda-0", "graphbert")},
}
ABLATIONS = {
    f"short-sgnn{flags.replace(' --', '-').replace(' ', '-')}": f"sgnn {DATA} {SHORT_SGNN}{flags}"
    for flags in (
        "",
        " --composition average",
        " --composition nonlinear",
        " --similarity euclidean",
        " --similarity dot",
        " --similarity manhattan",
        " --no-attention",
        " --edges chain",
        " --similarity euclidean --loss margin --deepwalk",
    )
}
ENSEMBLES = {
    "+".join(names): f"ensemble --validation roc-mcnc --members {' '.join(str(FOLDER / name) for name in names)}"
    for names in [("sgnn", "eventcomp", "pairlstm")]
}
RUNS = MODELS | ABLATIONS | ENSEMBLES


def prepare_data() -> None:
    """Every cut of the validation chains, and the control's questions with an empty context."""
    if (FOLDER / "blank.train.jsonl").exists():
        return
    cuts = {
        split: list(generate_questions(graphbert.load("roc-mcnc", "chains", split=split), ClozeSettings(cut="all")))
        for split in ("validation", "train")
    }
    write_rows(cuts["validation"], FOLDER / "cuts.jsonl")
    given = {split: graphbert.load("roc-mcnc", "questions", split=split).to_list() for split in cuts}
    blanks = {"cuts": cuts["validation"], "validation": given["validation"], "train": given["train"] + cuts["train"]}
    for name, rows in blanks.items():
        write_rows((row | {"context": ["X"]} for row in rows), FOLDER / f"blank.{name}.jsonl")


def train_command(name: str, backbone: str | None) -> list[str]:
    arguments = RUNS[name].split()
    return ["train", *arguments, *(["--backbone", backbone] if backbone and arguments[0] == "graphbert" else [])]


def run(name: str, backbone: str | None) -> None:
    """Train, and keep each validation question's result."""
    from graphbert.cli import main

    command = [*train_command(name, backbone), "--output-dir", str(FOLDER / name), "--disable-tqdm", "true"]
    if not (FOLDER / name / "config.json").exists() and main(command):
        sys.exit(1)
    bf16 = RUNS[name].startswith("graphbert") and has_fast_bf16()
    pipe = load_pipeline(str(FOLDER / name), batch_size=256, dtype="bfloat16" if bf16 else "float32")
    files = ("blank.validation.jsonl", "blank.cuts.jsonl") if name == "short-control" else (None, "cuts.jsonl")
    result = {}
    for part, file in zip(("validation", "cuts"), files, strict=True):
        questions = graphbert.load(FOLDER / file if file else "roc-mcnc", "questions", split="validation")
        result[part] = question_scores(candidate_scores(pipe, questions), questions["label"][:])[0].round(3).tolist()
    state = FOLDER / name / "trainer_state.json"
    result["steps"] = json.loads(state.read_text())["global_step"] if state.exists() else 0
    (FOLDER / f"{name}.json").write_text(json.dumps(result))


def results(names: list[str], jobs: int = 1, backbone: str | None = None) -> dict[str, dict[str, np.ndarray]]:
    """Each run's accuracy on every question. Missing runs are trained first, `jobs` at a time."""

    def in_new_process(name: str) -> None:
        if not (FOLDER / f"{name}.json").exists():
            with (FOLDER / f"{name}.log").open("w") as log:
                environment = os.environ | ({"OMP_NUM_THREADS": "1"} if jobs > 1 else {})
                command = [sys.executable, __file__, name, *([backbone] if backbone else [])]
                subprocess.run(command, check=True, stdout=log, stderr=log, env=environment)

    if not all((FOLDER / f"{name}.json").exists() for name in names):
        prepare_data()
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(in_new_process, [name for name in names if name not in ENSEMBLES]))
        list(pool.map(in_new_process, [name for name in names if name in ENSEMBLES]))
    loaded = {name: json.loads((FOLDER / f"{name}.json").read_text()) for name in names}
    return {name: {part: np.array(values) for part, values in result.items()} for name, result in loaded.items()}


def parse_options(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--jobs", type=int, default=1, help="training runs at a time")
    parser.add_argument("--backbone", help="default: that of graphbert train")
    return parser.parse_args()


def with_interval(values: np.ndarray) -> str:
    """The mean in percent, and half of the 95% interval that `graphbert evaluate` would give it."""
    low, high = intervals(means(mean=values))["mean"]
    return f"{100 * values.mean():.1f} ± {50 * (high - low):.1f}"


if __name__ == "__main__":
    run(sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else None)
