import math

import pytest

from graphbert import HardSimilarityMetric, TransitiveSimilarityMetric


def test_a_tie_is_a_miss():
    assert HardSimilarityMetric().compute(similar=[0.9, 0.5, 0.1, 0.3], dissimilar=[0.2, 0.5, 0.4, 0.9]) == {
        "accuracy": 0.25
    }


def test_spearman_reads_ranks():
    metric = TransitiveSimilarityMetric()
    assert metric.compute(predictions=[0.1, 0.11, 0.9, 0.5], references=[1, 2, 3, 7])["spearman"] == pytest.approx(0.8)
    assert metric.compute(predictions=[0.5, 0.5], references=[1, 2]) == {"spearman": 0}


@pytest.mark.parametrize(
    ("cosines", "ratings", "message"), [([0, 1], [2, 2], "one rating"), ([0, math.nan], [1, 2], "NaN")]
)
def test_what_cannot_be_scored(cosines, ratings, message):
    with pytest.raises(ValueError, match=message):
        TransitiveSimilarityMetric().compute(predictions=cosines, references=ratings)
