import numpy as np
import pytest

from graphbert.metrics.intervals import Sample, estimates, intervals, means, paired
from tlnn.metrics import counts_by_text, scores_of_counts


def test_an_accuracys_interval_is_the_binomial_one():
    right = np.arange(2000) < 1400
    half = 1.96 * (0.7 * 0.3 / 2000) ** 0.5
    assert intervals(means(accuracy=right))["accuracy"] == pytest.approx([0.7 - half, 0.7 + half], abs=0.003)


def test_pairing_shows_a_gain_that_the_separate_intervals_hide():
    better, worse = (means(accuracy=np.arange(1000) < right) for right in (710, 700))
    assert intervals(better)["accuracy"][0] < intervals(worse)["accuracy"][1]
    low, high = intervals(paired(better, worse))["accuracy"]
    assert 0 < low < estimates(paired(better, worse))["accuracy"] == pytest.approx(0.01) and high < 0.02


def test_f1_is_resampled_by_text():
    """Ten triggers that a text gets right or wrong together are one observation, not ten."""
    gold = [{"start": place, "end": place + 1, "type": "fire"} for place in range(10)]
    wrong = [event | {"type": "flood"} for event in gold]
    bounds = intervals(Sample(counts_by_text([gold, wrong] * 50, [gold] * 100), scores_of_counts))
    assert bounds["identification_f1"] == [1, 1]
    assert bounds["classification_f1"] == pytest.approx([0.4, 0.6], abs=0.015)
