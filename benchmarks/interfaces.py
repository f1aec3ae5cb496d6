"""Seconds that trained models take through each interface, that the other commands take, and that starting takes.

GRAPHBERT_DATA=... python benchmarks/interfaces.py MODEL...
"""

import io
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import torch
from timing import median_seconds
from transformers import Trainer, TrainingArguments

from datasets_scripts import load, write_rows
from graphbert import DataCollatorForNextEvent
from graphbert.cli import main
from graphbert.pipelines.loading import load_pipeline
from tlnn import DataCollatorForTLNN

BATCH_SIZE, MANY_ROWS, MANY_CHAINS = 64, 2_000, 50_000
scratch = tempfile.TemporaryDirectory()
folder = Path(scratch.name)
os.environ["NUMBA_CACHE_DIR"] = scratch.name  # numba is not imported yet, so it finds nothing compiled


def report(name: str, jobs: dict[str, Callable[[], object]]) -> None:
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        seconds = median_seconds(jobs, rounds=1)
    print(f"{name}:", ", ".join(f"{job} {taken:.3f}" for job, taken in seconds.items()), flush=True)


def command(*arguments: Any) -> None:
    """Without the imports, and as on a file that was never read before."""
    shutil.rmtree(folder / "output", ignore_errors=True)
    (folder / "output").mkdir()
    with (folder / "rows.jsonl").open("a", encoding="utf-8") as file:
        file.write("\n")
    if main(arguments):
        raise RuntimeError(f"failed: {arguments}")


def first_uses(pipe: Any, rows: list[Any], batch: dict[str, torch.Tensor]) -> None:
    for name, use in ("prediction", lambda: pipe(rows)), ("training step", lambda: pipe.model(**batch).loss.backward()):
        start = time.perf_counter()
        use()
        print(f"TLNN's first {name}, with compiling: {time.perf_counter() - start:.1f}")


def model_jobs(name: str, pipe: Any, collator: Any, rows: list[Any]) -> dict[str, Callable[[], object]]:
    write_rows(rows, folder / "rows.jsonl")
    by_size = sorted(rows, key=lambda row: len(row.get("text") or row["context"]))
    batches = [collator(by_size[start : start + BATCH_SIZE]) for start in range(0, len(rows), BATCH_SIZE)]
    args = TrainingArguments(folder, per_device_eval_batch_size=BATCH_SIZE, remove_unused_columns=False)
    return {
        "model": torch.no_grad()(lambda: [pipe.model(**batch) for batch in batches]),
        "pipeline": partial(pipe, rows, batch_size=BATCH_SIZE),
        "Trainer": partial(Trainer(pipe.model, args, collator).predict, rows),
        "command": partial(command, "predict", name, folder / "rows.jsonl"),
    }


def time_model(name: str) -> None:
    pipe = load_pipeline(name)
    if pipe.task == "event-detection":
        collator, labelled = DataCollatorForTLNN(pipe.tokenizer, pipe.model.config), load("fewfc", split="train")
        few = labelled.select(range(16)).to_list()
        first_uses(pipe, few, collator(few))
        rows = labelled.select_columns("text")
    else:
        pipe = load_pipeline(name, task="next-event")
        collator = DataCollatorForNextEvent(pipe.processor)
        rows = load("roc-mcnc", "questions", split="train").remove_columns("label")
    for count in 1, MANY_ROWS:
        report(f"{name}, {count:,} rows", model_jobs(name, pipe, collator, rows.select(range(count)).to_list()))


def time_commands(count: int) -> None:
    chains, graph, output = folder / "rows.jsonl", folder / f"graph-{count}", folder / "output"
    write_rows(load("roc-mcnc", "chains", split="train").select(range(count)), chains)
    command("graph", chains, "--output", graph)
    commands = {
        "convert": [chains, "--output", output / "rows.parquet"],
        "questions": [chains, "--output", output / "questions.jsonl"],
        "graph": [chains, "--output", output / "graph"],
        "query": [graph, "X go to store"],
        "next": ["X go to store", "--graph", graph],
        "explore": [graph, "--output", output / "graph.html"],
        "export": [graph, "--output", output / "graph.graphml"],
    }
    report(f"{count:,} chains", {name: partial(command, name, *rest) for name, rest in commands.items()})


for model in sys.argv[1:]:
    time_model(model)
for size in 100, MANY_CHAINS:
    time_commands(size)
programs = {
    "import transformers.pipeline": ["-c", "from transformers import pipeline"],
    "import graphbert": ["-c", "import graphbert"],
    "graphbert --version": ["-m", "graphbert", "--version"],
}
run = partial(subprocess.run, check=True, capture_output=True)
report("a new process", {name: partial(run, [sys.executable, *rest]) for name, rest in programs.items()})
