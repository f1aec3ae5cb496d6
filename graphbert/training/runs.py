"""`train`: from a type and its settings to a saved model."""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from transformers import TrainingArguments

from datasets_scripts import load, write_rows
from datasets_scripts.output import require_free_folder

from ..core import processes
from ..core.launch import is_main
from ..graph import EventGraph
from ..metrics.intervals import over_runs
from ..metrics.overlap import TrainingRows
from .output_dir import LAST, STAGING_NAME, checkpoints, claimed, publish, starting_point
from .publishing import record_training, take_over_push
from .recipes import RECIPES, Recipe
from .settings import resolve

RESULTS_FILE = "train_results.json"
_ROW_SETTINGS = ("train", "validation", "chains", "documents")


def train(type: str, /, *, seeds: Sequence[int] | None = None, **settings: Any) -> dict[str, Any]:
    """Train a model as `graphbert train TYPE` does, save it in `output_dir`, and return its metrics.

    Args:
        type: "graphbert", "sgnn", "event-tensor", "tlnn", a baseline, or one that you have registered.
        seeds: Train once with each, into `output_dir/seed-N`. Each metric is then `{"mean", "std", "values"}`.
        settings: The command's flags, with underscores: `train`, `validation`, `output_dir`, the type's own options and
            any of `TrainingArguments`. Data may be a path, a corpus's name, a `Dataset`, a list of rows or a DataFrame.
    """
    if type not in RECIPES:
        raise ValueError(f"unknown type of model {type!r}; use one of {', '.join(sorted(RECIPES))}")
    if settings.get("resume_from_checkpoint") is True:
        settings["resume_from_checkpoint"] = LAST
    processes.join()
    with tempfile.TemporaryDirectory() as scratch:
        settings = {name: _on_disk(name, value, Path(scratch)) for name, value in settings.items()}
        if seeds is None:
            return run(RECIPES[type], *resolve(RECIPES[type], settings))
        return _run_seeds(RECIPES[type], list(seeds), settings)


def run(recipe: Recipe, options: Any, args: TrainingArguments) -> dict[str, Any]:
    """Leave the recipe's model at the top of `output_dir`, and return its metrics."""
    folder = Path(args.output_dir)
    with claimed(folder):
        checkpoint = starting_point(folder, args.resume_from_checkpoint, args.world_size)
        args.resume_from_checkpoint = checkpoint and str(checkpoint)
        push = take_over_push(args)
        processes.wait_for_all()  # None may write in the folder before all have looked at it.
        seen, overlap = _training_rows(recipe, options)  # First, since the files may be gone when training ends.
        with redirect_stdout(sys.stderr):
            trained = recipe.train(options, args)
        trained.metrics.update(overlap)
        record_training(trained, options)
        staging = folder / STAGING_NAME
        if args.should_save:
            shutil.rmtree(staging, ignore_errors=True)
            staging.mkdir(parents=True)
        trained.save(staging)
        if args.should_save:
            seen.save(staging)
            (staging / RESULTS_FILE).write_text(json.dumps(trained.metrics, indent=4), encoding="utf-8")
            publish(staging)
            if args.save_total_limit == 1:  # The one checkpoint kept by default is for resuming, and this run is over.
                for checkpoint in checkpoints(folder):
                    shutil.rmtree(checkpoint)
    processes.wait_for_all()  # so that each can open the model
    push()
    return trained.metrics


def _training_rows(recipe: Recipe, options: Any) -> tuple[TrainingRows, dict[str, int]]:
    """What this model and those that it was made from have trained on, and how many validation rows are among that."""
    given = vars(options)
    reading = {"format": given.get("format"), "encoding": given.get("encoding", "utf-8")}
    parts = [TrainingRows.load(name) for name in (given.get("backbone"), *given.get("members", ())) if name]
    if given.get("train"):
        parts.append(TrainingRows.of(load(given["train"], recipe.kinds, split="train", **reading)))
    if given.get("chains"):
        parts.append(TrainingRows.of(load(given["chains"], "chains", split="train", encoding=reading["encoding"])))
    seen = TrainingRows.union(filter(None, parts))
    if not given.get("validation"):
        return seen, {}
    validation = load(given["validation"], recipe.kinds, split="validation", **reading)
    return seen, {f"eval_{name}": count for name, count in seen.overlap(validation).items()}


def _run_seeds(recipe: Recipe, seeds: list[int], settings: dict[str, Any]) -> dict[str, Any]:
    if len(seeds) < 2 or len(set(seeds)) < len(seeds):
        raise ValueError(f"seeds are {seeds}; a deviation needs two or more that differ")
    if clash := next((name for name in ("seed", "push_to_hub") if settings.get(name, False) is not False), None):
        raise ValueError(f"several seeds give several models; leave out {clash}")
    if (resume := settings.get("resume_from_checkpoint")) and resume != LAST:
        raise ValueError("each seed resumes from its own last checkpoint; name none")
    if "output_dir" not in settings:
        raise TypeError("train needs output_dir")
    folder, runs = Path(settings["output_dir"]), []
    if not resume or not any(folder.glob("seed-*")):
        require_free_folder(folder)
    processes.wait_for_all()
    for seed in seeds:
        own = folder / f"seed-{seed}"
        if resume and (own / "config.json").exists():
            runs.append(json.loads((own / RESULTS_FILE).read_bytes()))
        else:
            runs.append(run(recipe, *resolve(recipe, settings | {"seed": seed, "output_dir": own})))
    summary = {"seeds": seeds, **over_runs(runs)}
    if is_main():
        (folder / RESULTS_FILE).write_text(json.dumps(summary, indent=4), encoding="utf-8")
    return summary


def _on_disk(name: str, value: Any, scratch: Path) -> Any:
    """Rows or a graph in memory become a file, so that recipes read and name their data in one way."""
    if isinstance(value, EventGraph):
        value.save(scratch / name)
        return scratch / name
    if name not in _ROW_SETTINGS or value is None or isinstance(value, str | os.PathLike):
        return value
    write_rows(value, scratch / f"{name}.jsonl")
    return scratch / f"{name}.jsonl"
