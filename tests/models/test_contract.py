"""What every next-event model promises."""

import json
import random
import shutil
import subprocess
import sys

import pytest
import torch
from datasets import Dataset
from transformers import AutoModel, AutoModelForMultipleChoice, AutoProcessor, Trainer, TrainingArguments, pipeline

from graphbert import ClozeMetric, DataCollatorForNextEvent, DataError, EventGraph, compute_cloze_metrics
from tests import tiny

TRAINED = ["graphbert", "graphbert-joint", "graphbert-retrieve", "sgnn", "eventcomp", "pairlstm", "event-tensor"]
EVERY = [*TRAINED, "pmi", "bigram", "word2vec", "ensemble"]
QUESTIONS = tiny.random_questions([(1, 2), (4, 5), (7, 3), (2, 6), (3, 3), (5, 4), (8, 2), (2, 5)])


@pytest.fixture(params=EVERY)
def rank(request):
    model, processor = tiny.next_event_model(request.param)
    return pipeline("next-event", model=model, processor=processor, device="cpu")


def logits(rank, questions):
    return [[item["score"] for item in result] for result in rank(questions, sort=False, function_to_apply="none")]


def arguments(folder, **options):
    return TrainingArguments(folder, use_cpu=True, remove_unused_columns=False, disable_tqdm=True, **options)


def test_results_are_the_given_events_best_first(rank):
    result = rank(QUESTIONS[1])
    scores = [item["score"] for item in result]
    assert scores == sorted(scores, reverse=True) and sum(scores) == pytest.approx(1)
    assert sorted(map(str, (item["event"] for item in result))) == sorted(map(str, QUESTIONS[1]["candidates"]))
    assert rank(QUESTIONS[1], top_k=2) == result[:2]
    assert rank([]) == []


def test_a_question_scores_the_same_alone_batched_and_from_a_dataset(rank):
    alone = [logits(rank, [question])[0] for question in QUESTIONS]
    for given in (QUESTIONS, iter(QUESTIONS), Dataset.from_list(QUESTIONS)):
        torch.testing.assert_close(logits(rank, given), alone, atol=1e-4, rtol=1e-4)


def test_any_number_of_events_works_and_shuffled_candidates_keep_their_scores(rank):
    (question,) = tiny.random_questions([(40, 30)])
    question["context"][-1] = question["candidates"][0] = tiny.event("defenestrate zebra")
    order = random.Random(0).sample(range(30), 30)
    scores, shuffled = logits(rank, [question, question | {"candidates": [question["candidates"][i] for i in order]}])
    torch.testing.assert_close(shuffled, [scores[i] for i in order], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", ["graphbert", "graphbert-joint", "sgnn", "pairlstm", "pmi"])
def test_five_thousand_candidates(name):
    model, processor = tiny.next_event_model(name)
    (question,) = tiny.random_questions([(3, 5000)])
    result = pipeline("next-event", model=model, processor=processor)([question, QUESTIONS[0]])
    assert [len(ranked) for ranked in result] == [5000, 2]
    assert sum(item["score"] for item in result[0]) == pytest.approx(1)


@pytest.mark.parametrize("name", EVERY)
def test_no_label_reaches_any_input(name):
    collate = DataCollatorForNextEvent(tiny.next_event_model(name)[1])
    first, second = (collate([question | {"label": label} for question in QUESTIONS]) for label in (0, 1))
    assert not torch.equal(first.pop("labels"), second.pop("labels"))
    torch.testing.assert_close(first, second, atol=0, rtol=0)


def test_saved_twice_and_moved_it_gives_the_same_scores_in_a_new_process(tmp_path):
    expected = {}
    for name in EVERY:
        model, processor = tiny.next_event_model(name)
        rank = pipeline("next-event", model=model, processor=processor, device="cpu")
        expected[name] = logits(rank, QUESTIONS)
        rank.save_pretrained(tmp_path / "first")
        for _ in range(2):
            pipeline("next-event", model=str(tmp_path / "first")).save_pretrained(tmp_path / "second")
        shutil.rmtree(tmp_path / "first")
        (tmp_path / "second").rename(tmp_path / name)
        assert not [path for path in (tmp_path / name).rglob("*") if path.suffix in (".bin", ".pkl", ".pt", ".py")]
    script = """
import json, sys, graphbert
from transformers import pipeline
questions = json.load(sys.stdin)
options = {"device": "cpu", "sort": False, "function_to_apply": "none"}
ranked = {name: pipeline("next-event", model=name, **options)(questions) for name in sys.argv[1:]}
print(json.dumps({name: [[item["score"] for item in row] for row in rows] for name, rows in ranked.items()}))
"""
    command = [sys.executable, "-P", "-c", script, *EVERY]  # -P: a folder here is named graphbert
    done = subprocess.run(command, cwd=tmp_path, input=json.dumps(QUESTIONS), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    torch.testing.assert_close(json.loads(done.stdout), expected, atol=1e-5, rtol=1e-5)


def test_auto_model_gives_the_headless_model_with_every_weight(rank, tmp_path):
    rank.save_pretrained(tmp_path)
    headless, report = AutoModel.from_pretrained(tmp_path, output_loading_info=True)
    assert type(headless) is type(rank.model.base_model) and not any(report.values())
    inputs = AutoProcessor.from_pretrained(tmp_path)(QUESTIONS)
    torch.testing.assert_close(headless(**inputs).last_hidden_state, rank.model.base_model(**inputs).last_hidden_state)


def test_a_checkpoint_from_a_newer_format_is_refused(rank, tmp_path):
    rank.save_pretrained(tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"format_version": config["format_version"] + 1}))
    with pytest.raises(ValueError, match="upgrade graphbert"):
        AutoModelForMultipleChoice.from_pretrained(tmp_path)


@pytest.mark.parametrize("name", TRAINED)
def test_accumulated_batches_give_one_batchs_update_and_the_checkpoint_reloads(name, tmp_path):
    questions = [*QUESTIONS[:-1], QUESTIONS[-1] | {"label": None}]
    states = []
    for size in (8, 2):
        model, processor = tiny.next_event_model(name)
        start = {key: value.clone() for key, value in model.state_dict().items()}
        step = {"per_device_train_batch_size": size, "gradient_accumulation_steps": 8 // size, "max_steps": 1}
        args = arguments(tmp_path / str(size), optim="sgd", learning_rate=0.1, max_grad_norm=0, **step)
        collate = DataCollatorForNextEvent(processor)
        Trainer(model, args, collate, train_dataset=questions, processing_class=processor).train()
        states.append(model.state_dict())
    assert max((states[0][key] - start[key]).abs().max() for key in start) > 1e-3
    torch.testing.assert_close(*states, atol=1e-5, rtol=1e-4)

    reloaded = pipeline("next-event", model=str(tmp_path / "2" / "checkpoint-1"), device="cpu")
    trained = pipeline("next-event", model=model.eval(), processor=processor, device="cpu")
    torch.testing.assert_close(logits(reloaded, QUESTIONS), logits(trained, QUESTIONS))


@pytest.mark.parametrize("name", EVERY)
def test_trainer_evaluates_questions_of_varying_size(name, tmp_path):
    model, processor = tiny.next_event_model(name)
    args = arguments(tmp_path, per_device_eval_batch_size=3)
    trainer = Trainer(model, args, DataCollatorForNextEvent(processor), compute_metrics=compute_cloze_metrics)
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


@pytest.mark.cuda
@pytest.mark.parametrize("name", EVERY)
def test_a_gpu_gives_the_cpus_scores(name):
    model, processor = tiny.next_event_model(name)
    scores = [
        logits(pipeline("next-event", model=model, processor=processor, device=device), QUESTIONS)
        for device in ("cpu", "cuda")
    ]
    torch.testing.assert_close(*scores, atol=1e-3, rtol=1e-3)
