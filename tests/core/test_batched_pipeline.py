"""What the three tasks' pipelines share."""

import itertools
import multiprocessing

import pandas as pd
import pytest
import torch
from datasets import Dataset
from transformers import pipeline

from tests.contract.families import CALLS, FAMILIES, QUESTIONS, assert_same

ROWS = {
    "next-event": QUESTIONS,
    "event-embedding": [
        {"subject": "X", "predicate": "order", "object": "soup", "negated": True},
        {"subject": "X", "predicate": "rest"},
    ],
    "event-detection": [{"id": index, "text": text} for index, text in enumerate(CALLS["event-detection"][0])],
}


@pytest.fixture(scope="module", params=["sgnn", "event-embedding", "tlnn"])
def pipe(request):
    return FAMILIES[request.param].pipeline()


def numbers(pipe, inputs):
    found = pipe(inputs, **CALLS[pipe.task][1])
    return [[item["score"] for item in own] for own in found] if pipe.task == "next-event" else found


@pytest.mark.parametrize(
    "collect",
    [pd.DataFrame, lambda rows: Dataset.from_list(rows).to_pandas(), pd.Series],
    ids=["frame", "frame of arrays", "series"],
)
def test_pandas_gives_what_its_rows_give(pipe, collect):
    rows = ROWS[pipe.task]
    expected = numbers(pipe, rows)
    assert any(expected)
    assert_same(numbers(pipe, collect(rows)), expected)
    assert len(list(pipe.stream(collect(rows)))) == len(rows)


def test_a_row_of_a_frame_is_one_input(pipe):
    rows = ROWS[pipe.task]
    assert_same(pipe(pd.DataFrame(rows).iloc[1]), pipe(rows[1]))


def test_a_frame_without_the_tasks_columns_is_refused(pipe):
    with pytest.raises(ValueError, match=" 0: "):
        pipe(pd.DataFrame({"body": ["工厂起火"]}))


def test_a_mistyped_option_is_refused(pipe):
    parts = {"processor": pipe.processor} if pipe.processor else {"tokenizer": pipe.tokenizer}
    for attempt in pipe, pipe.stream, lambda _, **options: pipeline(pipe.task, model=pipe.model, **parts, **options):
        with pytest.raises(TypeError, match="no option min_scor"):
            attempt(ROWS[pipe.task], min_scor=0.9)


def test_a_stream_reads_only_a_few_batches_ahead(pipe):
    taken = itertools.count()
    next(pipe.stream((ROWS[pipe.task][0] for _ in range(10_000) if next(taken) >= 0), batch_size=2))
    assert next(taken) < 100


def test_a_model_in_training_mode_predicts_without_dropout(pipe):
    pipe.model.train()
    pipe(ROWS[pipe.task])
    assert not pipe.model.training


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_process_forked_after_a_prediction_predicts_on_all_its_threads(pipe):
    def predict():
        torch.ones(1 << 20).exp()  # large enough for a second thread, which tiny models are not
        return numbers(pipe, ROWS[pipe.task] * 30)

    def in_child():
        assert torch.get_num_threads() == 2
        assert_same(predict(), expected)

    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    child = multiprocessing.get_context("fork").Process(target=in_child)
    try:
        expected = predict()
        child.start()
        child.join(60)
        child.kill()
        assert child.exitcode == 0
        assert_same(predict(), expected)
    finally:
        torch.set_num_threads(threads)
