"""Accuracy and mean reciprocal rank on cloze questions."""

from collections.abc import Sequence
from typing import Any

import datasets
import evaluate
import numpy as np

from ..models.processing import IGNORED_LABEL


def question_scores(predictions: Sequence[Sequence[float]], references: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Each question's accuracy and reciprocal rank. A tie counts as its mean over every order of the tied."""
    accuracies, reciprocal_ranks = [], []
    for index, (row, label) in enumerate(zip(predictions, references, strict=True)):
        scores = np.asarray(row)
        if not 0 <= label < len(scores):
            raise ValueError(f"question {index}: label is {label}, with {len(scores)} candidates")
        if np.isnan(scores).any():
            raise ValueError(f"question {index}: a score is NaN; the model has diverged")
        ranks = np.arange((scores > scores[label]).sum(), (scores >= scores[label]).sum()) + 1
        accuracies.append((ranks == 1).mean())
        reciprocal_ranks.append((1 / ranks).mean())
    return np.array(accuracies), np.array(reciprocal_ranks)


class ClozeMetric(evaluate.Metric):
    """`compute(predictions=each question's scores, references=labels)` gives `accuracy` and `mrr`."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"keep_in_memory": options.get("num_process", 1) == 1, **options})

    def _info(self) -> evaluate.MetricInfo:
        features = {"predictions": datasets.List(datasets.Value("float64")), "references": datasets.Value("int64")}
        return evaluate.MetricInfo(
            description="Accuracy and mean reciprocal rank. A constant scorer gets chance.",
            citation="",
            inputs_description="predictions: a list of candidate scores for each question. references: the labels.",
            features=datasets.Features(features),
        )

    def _compute(self, predictions: list[list[float]], references: list[int]) -> dict[str, float]:
        accuracies, reciprocal_ranks = question_scores(predictions, references)
        return {"accuracy": float(accuracies.mean()), "mrr": float(reciprocal_ranks.mean())}


def compute_cloze_metrics(prediction: Any) -> dict[str, float]:
    """A `compute_metrics` for `Trainer`."""
    labelled = prediction.label_ids != IGNORED_LABEL
    # Trainer fills with the same value where batches differ in their number of candidates.
    logits = np.where(prediction.predictions == IGNORED_LABEL, -np.inf, prediction.predictions)
    return ClozeMetric().compute(
        predictions=logits[labelled].tolist(), references=prediction.label_ids[labelled].tolist()
    )
