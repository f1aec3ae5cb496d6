import pytest

from graphbert import ClozeMetric


def test_accuracy_and_reciprocal_rank_with_any_number_of_candidates():
    found = ClozeMetric().compute(predictions=[[0.1, 0.9], [3, 2, 1], [5, 5, 7, 0]], references=[1, 2, 0])
    assert found == pytest.approx({"accuracy": 1 / 3, "mrr": (1 + 1 / 3 + (1 / 2 + 1 / 3) / 2) / 3})


@pytest.mark.parametrize("label", range(5))
def test_a_constant_scorer_gets_chance_wherever_the_answer_stands(label):
    assert ClozeMetric().compute(predictions=[[1.0] * 5] * 3, references=[label] * 3)["accuracy"] == pytest.approx(0.2)


@pytest.mark.parametrize(("scores", "label", "message"), [([1, 2], 2, "label is 2"), ([1, float("nan")], 0, "NaN")])
def test_what_cannot_be_scored_is_an_error(scores, label, message):
    with pytest.raises(ValueError, match=message):
        ClozeMetric().compute(predictions=[scores], references=[label])
