"""How sure a metric is: its 95% interval by the bootstrap over rows, and its deviation over runs."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from datasets import Dataset

RESAMPLES = 1000


class Sample(NamedTuple):
    """A model's result on each row, `[rows, ...]`, and the metrics of any selection of those."""

    results: np.ndarray
    score: Callable[[np.ndarray], dict[str, float]]


class Evaluation(NamedTuple):
    """What a task's `evaluate` gives: its metrics, the samples behind the main ones, and the rows that it scored."""

    metrics: dict[str, Any]
    samples: Sequence[Sample]
    rows: Dataset | None = None


def means(**results: Sequence[float] | np.ndarray) -> Sample:
    """The sample of metrics that are means over the rows."""
    return Sample(
        np.column_stack(list(results.values())).astype(float),
        lambda rows: dict(zip(results, rows.mean(0).tolist(), strict=True)),
    )


def paired(first: Sample, second: Sample) -> Sample:
    """The sample of the first model's metrics less the second's, on the same rows."""

    def score(rows: np.ndarray) -> dict[str, float]:
        others = second.score(rows[:, 1])
        return {name: value - others[name] for name, value in first.score(rows[:, 0]).items()}

    return Sample(np.stack([first.results, second.results], 1), score)


def estimates(*samples: Sample) -> dict[str, float]:
    """Each metric on all the rows."""
    return {name: value for results, score in samples for name, value in score(results).items()}


def intervals(*samples: Sample) -> dict[str, list[float]]:
    """Each metric's lower and upper bound. The same results always give the same bounds."""
    bounds: dict[str, list[float]] = {}
    for results, score in samples:
        generator = np.random.default_rng(0)
        drawn = [score(results[generator.integers(len(results), size=len(results))]) for _ in range(RESAMPLES)]
        bounds |= {name: np.percentile([one[name] for one in drawn], [2.5, 97.5]).tolist() for name in drawn[0]}
    return bounds


def over_runs(runs: Sequence[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """The mean, sample standard deviation and values of each number that every run reports."""
    columns: dict[str, list[Any]] = {name: [metrics.get(name) for metrics in runs] for name in runs[0]}
    return {
        name: {"mean": float(np.mean(values)), "std": float(np.std(values, ddof=1)), "values": values}
        for name, values in columns.items()
        if all(isinstance(value, int | float) for value in values)
    }
