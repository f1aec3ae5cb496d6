"""What every next-event model promises besides."""

import json
import random

import pytest
import torch
from datasets import Dataset
from transformers import Trainer, TrainingArguments, pipeline

from graphbert import ClozeMetric, DataCollatorForNextEvent, DataError, EventGraph, compute_cloze_metrics
from graphbert.cli import main
from tests import tiny
from tests.contract.families import NEXT_EVENT, QUESTIONS


@pytest.fixture(params=NEXT_EVENT)
def rank(request):
    model, processor = tiny.next_event_model(request.param)
    return pipeline("next-event", model=model, processor=processor, device="cpu")


def logits(rank, questions):
    return [[item["score"] for item in result] for result in rank(questions, sort=False, function_to_apply="none")]


def test_results_are_the_given_events_best_first(rank):
    result = rank(QUESTIONS[1])
    scores = [item["score"] for item in result]
    assert scores == sorted(scores, reverse=True) and sum(scores) == pytest.approx(1)
    assert sorted(map(str, (item["event"] for item in result))) == sorted(map(str, QUESTIONS[1]["candidates"]))
    assert rank(QUESTIONS[1], top_k=2) == result[:2]


def test_any_number_of_events_works_and_shuffled_candidates_keep_their_scores(rank):
    (question,) = tiny.random_questions([(40, 30)])
    question["context"][-1] = question["candidates"][0] = tiny.event("defenestrate soup")
    order = random.Random(0).sample(range(30), 30)
    scores, shuffled = logits(rank, [question, question | {"candidates": [question["candidates"][i] for i in order]}])
    torch.testing.assert_close(shuffled, [scores[i] for i in order], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", ["graphbert", "bi-encoder", "graphbert-joint", "sgnn", "pairlstm", "pmi"])
def test_five_thousand_candidates(name):
    model, processor = tiny.next_event_model(name)
    (question,) = tiny.random_questions([(3, 5000)])
    result = pipeline("next-event", model=model, processor=processor)([question, QUESTIONS[0]])
    assert [len(ranked) for ranked in result] == [5000, 2]
    assert sum(item["score"] for item in result[0]) == pytest.approx(1)


@pytest.mark.parametrize("name", NEXT_EVENT)
def test_no_label_reaches_any_input(name):
    collate = DataCollatorForNextEvent(tiny.next_event_model(name)[1])
    first, second = (collate([question | {"label": label} for question in QUESTIONS]) for label in (0, 1))
    assert not torch.equal(first.pop("labels"), second.pop("labels"))
    torch.testing.assert_close(first, second, atol=0, rtol=0)


@pytest.mark.parametrize("name", NEXT_EVENT)
def test_trainer_evaluates_questions_of_varying_size(name, tmp_path):
    model, processor = tiny.next_event_model(name)
    args = TrainingArguments(tmp_path, use_cpu=True, remove_unused_columns=False, per_device_eval_batch_size=3)
    trainer = Trainer(model, args, DataCollatorForNextEvent(processor), compute_metrics=compute_cloze_metrics)
    # Below the -100 with which Trainer fills up a narrower batch, so that filling would win if it were counted.
    trainer.preprocess_logits_for_metrics = lambda scores, labels: scores.double() - 1000
    # Distinct candidates, since repeated ones tie only up to rounding.
    steps = [tiny.event(step) for step in tiny.SCRIPTS[0].split(", ")]
    questions = [question | {"candidates": steps[: len(question["candidates"])]} for question in QUESTIONS]
    scores = logits(pipeline("next-event", model=model, processor=processor, device="cpu"), questions)
    expected = ClozeMetric().compute(predictions=scores, references=[question["label"] for question in questions])
    found = trainer.evaluate(questions)
    assert {name: found[f"eval_{name}"] for name in expected} == pytest.approx(expected)


def test_trainers_column_dropping_is_named_as_the_cause(tmp_path):
    model, processor = tiny.graphbert()
    trainer = Trainer(
        model,
        TrainingArguments(tmp_path, use_cpu=True),
        DataCollatorForNextEvent(processor),
        Dataset.from_list(QUESTIONS),
    )
    with pytest.raises(DataError, match="remove_unused_columns=False"):
        trainer.train()


@pytest.mark.parametrize("name", ["sgnn", "pmi", "ensemble"])
def test_a_model_that_needs_fields_says_so(name):
    with pytest.raises(DataError, match="cannot read the plain sentence 'Mia ordered soup'"):
        tiny.next_event_model(name)[1]({"context": ["Mia ordered soup"], "candidates": QUESTIONS[0]["candidates"]})


@pytest.mark.parametrize("name", ["sgnn", "graphbert-retrieve"])
def test_a_graphs_source_sentences_stay_out_of_a_checkpoint(name, tmp_path):
    events = [tiny.event("order soup", text="A private line."), tiny.event("eat soup", text="Another.")]
    processor = tiny.next_event_model(name)[1]
    processor.graph = EventGraph.from_chains(tiny.chain_dataset([{"id": "a", "events": events}]), sentences=3)
    assert processor.graph.successors(events[0])[0]["sentences"]
    processor.save_pretrained(tmp_path)
    (step,) = EventGraph.load(tmp_path / "event_graph").successors(events[0])
    assert (step["count"], step["sentences"]) == (1, [])


@pytest.mark.filterwarnings("ignore:no vector")
@pytest.mark.parametrize("name", ["sgnn", "pmi", "pairlstm", "event-tensor"])
@pytest.mark.parametrize("side", ["context", "candidates"])
def test_a_question_in_unknown_words_is_refused(name, side, checkpoint, write_jsonl, cli, capsys):
    unknown = QUESTIONS[0] | {side: [tiny.event("defenestrate"), tiny.event("yodel")]}
    with pytest.raises(DataError, match="question 1: no c"):
        pipeline("next-event", model=str(checkpoint))([QUESTIONS[1], unknown])
    assert "can read none" in cli("evaluate", checkpoint, write_jsonl([unknown]), fails=True)

    mixed = write_jsonl([QUESTIONS[1], unknown])
    assert json.loads(cli("evaluate", checkpoint, mixed))["unreadable_questions"] == 1
    assert main(["predict", checkpoint, mixed]) == 1
    rows = map(json.loads, capsys.readouterr().out.splitlines())
    assert list(map(list, rows)) == [["id", "scores", "prediction"], ["id", "error"]]
