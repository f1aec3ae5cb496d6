from types import SimpleNamespace

import numpy as np
import pytest

from tlnn import Lexicon, TriggerMetric, compute_trigger_metrics


def events(*triggers):
    return [{"start": start, "end": end, "type": kind, "score": 1.0} for start, end, kind in triggers]


def test_the_wrong_type_counts_for_identification_only():
    gold = [events((0, 2, "a"), (0, 2, "b"), (3, 5, "a")), []]
    result = TriggerMetric().compute(
        predictions=[events((0, 2, "a"), (3, 5, "b")), events((0, 2, "a"))], references=gold
    )
    assert [result[f"identification_{name}"] for name in ("precision", "recall", "f1")] == pytest.approx(
        [2 / 3, 1, 0.8]
    )
    assert result["classification_f1"] == pytest.approx(1 / 3)
    assert result["by_type"] == {
        "a": {"precision": 0.5, "recall": 0.5, "f1": 0.5, "gold": 2},
        "b": {"precision": 0, "recall": 0, "f1": 0, "gold": 1},
    }


def test_nothing_predicted_or_wanted_scores_zero():
    assert TriggerMetric().compute(predictions=[[]], references=[[]])["classification_f1"] == 0


def test_breakdowns():
    result = TriggerMetric().compute(
        predictions=[events((2, 4, "a"))],
        references=[events((2, 4, "a"), (5, 6, "a"), (6, 7, "b"))],
        texts=["警方释放了射杀"],
        lexicon=Lexicon({"释放": [["释放"], ["发送"]], "射": [["射击"], ["发出"]], "杀": [["杀害"]]}),
    )
    recalls = {
        name: (part["recall"], part["gold"])
        for by in ("by_segmentation", "by_polysemy")
        for name, part in result[by].items()
    }
    assert recalls == {"match": (1, 1), "mismatch": (0, 2), "polysemous": (0.5, 2), "other": (0, 1)}


def test_inexpressible_triggers_lower_the_trainers_recall():
    tags = np.array([[1, 3, 0, 8], [4, -100, -100, -100]])
    result = compute_trigger_metrics(SimpleNamespace(predictions=tags, label_ids=tags), inexpressible=1)
    assert (result["classification_precision"], result["classification_recall"]) == (1, 0.75)
