"""Hard similarity and transitive similarity, from the cosines of event pairs."""

from typing import Any, ClassVar

import datasets
import evaluate
import numpy as np


class _CosineMetric(evaluate.Metric):
    columns: ClassVar[tuple[str, str]]

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"keep_in_memory": options.get("num_process", 1) == 1, **options})

    def _info(self) -> evaluate.MetricInfo:
        features = datasets.Features({name: datasets.Value("float64") for name in self.columns})
        return evaluate.MetricInfo(description=self.__doc__, citation="", features=features)


class HardSimilarityMetric(_CosineMetric):
    """`compute(similar=cosines, dissimilar=cosines)` gives `accuracy`: how often the similar pair is the closer.

    A tie is a miss.
    """

    columns = ("similar", "dissimilar")

    def _compute(self, similar: list[float], dissimilar: list[float]) -> dict[str, float]:
        return {"accuracy": float((_finite(similar) > _finite(dissimilar)).mean())}


class TransitiveSimilarityMetric(_CosineMetric):
    """`compute(predictions=cosines, references=ratings)` gives `spearman`. Equal cosines throughout give 0."""

    columns = ("predictions", "references")

    def _compute(self, predictions: list[float], references: list[float]) -> dict[str, float]:
        if len(set(references)) < 2:
            raise ValueError("all pairs have one rating; a correlation needs at least two different ratings")
        return {"spearman": spearman(_finite(predictions), np.asarray(references))}


def spearman(cosines: np.ndarray, ratings: np.ndarray) -> float:
    """The rank correlation, or 0 where either side is constant."""
    from scipy.stats import spearmanr  # It takes a third of a second to import.

    return float(spearmanr(cosines, ratings).statistic) if np.ptp(cosines) and np.ptp(ratings) else 0.0


def _finite(cosines: list[float]) -> np.ndarray:
    if not np.isfinite(cosines).all():
        raise ValueError("a cosine is NaN; the model has diverged")
    return np.asarray(cosines)
