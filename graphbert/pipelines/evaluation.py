"""Scoring a model on labelled data, and comparing two."""

import os
from typing import Any, TypeAlias

from transformers import Pipeline

from ..metrics.intervals import Evaluation, estimates, intervals, paired
from ..metrics.overlap import TrainingRows
from .loading import TASKS, load_pipeline

Model: TypeAlias = str | os.PathLike[str] | Pipeline


def evaluate_model(model: Model, data: Any, *, split: str = "validation", **load_options: Any) -> dict[str, Any]:
    """The metrics that `graphbert evaluate` prints, with the 95% `intervals` of the main ones.

    Args:
        model: A folder, a Hub id, the name of ready weights, or a pipeline.
        data: Labelled rows, as `load` takes them, with `split` and its other options.
    """
    return _report(_evaluated(model, data, split=split, **load_options))


def compare_models(
    first: Model, second: Model, data: Any, *, split: str = "validation", **load_options: Any
) -> dict[str, Any]:
    """`evaluate_model` for each, and their `difference` on the same rows: the first less the second."""
    one, other = (_evaluated(model, data, split=split, **load_options) for model in (first, second))
    samples = [paired(*pair) for pair in zip(one.samples, other.samples, strict=False)]  # One may lack arguments.
    difference = {**estimates(*samples), "intervals": intervals(*samples)}
    return {"first": _report(one), "second": _report(other), "difference": difference}


def _evaluated(model: Model, data: Any, **load_options: Any) -> Evaluation:
    pipe = load_pipeline(os.fspath(model)) if isinstance(model, str | os.PathLike) else model
    evaluation = TASKS[pipe.task].evaluate(pipe, data, **load_options)
    seen = TrainingRows.load(pipe.model.name_or_path) if pipe.model.name_or_path else None
    if seen and evaluation.rows is not None:
        evaluation.metrics.update(seen.overlap(evaluation.rows))
    return evaluation


def _report(evaluation: Evaluation) -> dict[str, Any]:
    return evaluation.metrics | {"intervals": intervals(*evaluation.samples)}
