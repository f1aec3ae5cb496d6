"""`evaluate` and `predict` on cloze questions."""

from collections.abc import Iterator
from typing import Any

from datasets import Dataset
from transformers import Pipeline

from datasets_scripts import load
from datasets_scripts.files import Row
from datasets_scripts.mcnc import labels_of

from ..metrics.cloze import ClozeMetric
from ..processes import map_shares


def candidate_scores(pipe: Pipeline, questions: Dataset, function_to_apply: str = "none") -> list[list[float]]:
    def score(share: Dataset) -> Iterator[list[float]]:
        for result in pipe.stream(share, sort=False, function_to_apply=function_to_apply, progress=True):
            yield [candidate["score"] for candidate in result]

    return map_shares(score, questions)


def evaluate(pipe: Pipeline, data: str, **load_options: Any) -> dict[str, float]:
    questions = load(data, "questions", **load_options)
    labels = labels_of(questions, data)
    metrics = ClozeMetric().compute(predictions=candidate_scores(pipe, questions), references=labels)
    return {**metrics, "questions": len(questions)}


def predict(pipe: Pipeline, data: str, **load_options: Any) -> Iterator[Row]:
    questions = load(data, "questions", **load_options)
    for question_id, scores in zip(questions["id"][:], candidate_scores(pipe, questions, "softmax"), strict=True):
        yield {"id": question_id, "scores": scores, "prediction": scores.index(max(scores))}
