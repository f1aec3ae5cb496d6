"""`graphbert.train`, its settings and seeds, the run's folder, and what `evaluate` adds to a model's metrics."""

import json
import os
import stat
import statistics
from pathlib import Path

import pandas as pd
import pytest
import torch
from safetensors import SafetensorError
from transformers import Trainer

import graphbert
from graphbert.training import runs, settings
from graphbert.training.recipes import RECIPES
from tests import tiny, tiny_triggers
from tests.contract.families import write_inputs
from tests.contract.runs import assert_same_weights, killed_in

pytestmark = pytest.mark.filterwarnings("ignore:.*also training rows")
SHORT = {"train": "chains.jsonl", "validation": "questions.jsonl", "vectors": "vectors.txt", "max_steps": 2}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(write_inputs(tmp_path))
    return tmp_path


def flags(settings):
    return [word for name, value in settings.items() for word in (f"--{name.replace('_', '-')}", value)]


@pytest.mark.parametrize(
    ("kind", "given"),
    [
        ("sgnn", SHORT),
        ("event-tensor", SHORT),
        ("graphbert", {"train": "chains.jsonl", "backbone": "backbone", "max_steps": 2}),
        ("tlnn", {"train": "triggers.jsonl", "lexicon": "senses.txt", "max_steps": 2}),
    ],
)
def test_python_and_the_command_give_the_same_model(cli, kind, given):
    printed = json.loads(cli("train", kind, *flags(given), "--output-dir", "command"))
    returned = graphbert.train(kind, **given, output_dir=Path("python"))
    assert_same_weights("python", "command")
    assert returned.keys() == printed.keys() and returned["train_loss"] == printed["train_loss"]


@pytest.mark.parametrize("form", [list, pd.DataFrame, tiny.chain_dataset])
def test_rows_in_memory_train_as_their_file_does(form):
    graphbert.train("bigram", train="chains.jsonl", output_dir="file")
    graphbert.train("bigram", train=form(tiny.script_chains()), output_dir="memory")
    assert_same_weights("memory", "file")


@pytest.mark.parametrize(
    ("kind", "given", "message"),
    [
        ("gpt", {}, "use one of .*sgnn"),
        ("sgnn", {"train": "chains.jsonl", "learning_rat": 1}, "did you mean learning_rate"),
        ("sgnn", {}, "needs train"),
        ("tlnn", {"train": "triggers.jsonl", "variant": "bert"}, "variant is 'bert'"),
        ("pmi", {"train": "chains.jsonl", "seeds": [1, 1]}, "two or more that differ"),
        ("pmi", {"train": "chains.jsonl", "seeds": [1, 2], "seed": 0}, "leave out seed"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_folder(kind, given, message):
    with pytest.raises((TypeError, ValueError), match=message):
        graphbert.train(kind, output_dir="model", **given)
    assert not Path("model").exists()


@pytest.mark.parametrize(
    ("given", "cpu_has_it", "bf16"),
    [
        ({}, False, True),
        ({"use_cpu": True}, False, False),
        ({"use_cpu": True}, True, True),
        ({"fp16": True}, True, False),
    ],
)
def test_bf16_follows_the_device_that_trains_and_yields_to_fp16(monkeypatch, given, cpu_has_it, bf16):
    for owner, name in [
        (torch.accelerator, "is_available"),
        (torch.cuda, "is_available"),
        (torch.cuda, "is_bf16_supported"),
    ]:
        monkeypatch.setattr(owner, name, lambda **_: True)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": cpu_has_it})
    monkeypatch.setattr(settings.TrainingArguments, "__post_init__", lambda _: None)  # which would look for the GPU
    _, args = settings.resolve(RECIPES["sgnn"], {"train": "chains.jsonl", "output_dir": "model", **given})
    assert (args.bf16, args.dataloader_pin_memory) == (bf16, "use_cpu" not in given)


def test_seeds_give_each_metrics_mean_and_deviation_and_resume(cli):
    command = ["train", "sgnn", *flags(SHORT), "--seeds", 1, 2, "--output-dir", "runs", "--resume-from-checkpoint"]
    with killed_in(Trainer, "training_step", lambda trainer, *_: trainer.args.seed == 2):
        cli(*command)
    loss = json.loads(cli(*command))["eval_loss"]
    alone = graphbert.train("sgnn", **SHORT, seed=2, output_dir="alone")
    assert_same_weights("runs/seed-2", "alone")
    assert loss["values"][1] == alone["eval_loss"] != loss["values"][0]
    assert (loss["mean"], loss["std"]) == pytest.approx(
        (statistics.mean(loss["values"]), statistics.stdev(loss["values"]))
    )
    assert "is not empty" in cli(*command[:-1], fails=True)


def test_a_second_run_into_one_folder_stops_at_once(monkeypatch):
    graphbert.train("sgnn", **SHORT, output_dir="alone")
    train = Trainer.train

    # Made beforehand, since new arguments reset the state that accelerate keeps for the process.
    given = {"train": "chains.jsonl", "output_dir": "model"}
    rivals = [settings.resolve(RECIPES["pmi"], given | {"resume_from_checkpoint": resume}) for resume in (None, "last")]

    def with_a_rival(trainer, **options):
        for rival in rivals:
            with pytest.raises(ValueError, match="another run is training into it"):
                runs.run(RECIPES["pmi"], *rival)
        return train(trainer, **options)

    monkeypatch.setattr(Trainer, "train", with_a_rival)
    graphbert.train("sgnn", **SHORT, output_dir="model")
    assert_same_weights("model", "alone")
    assert not list(Path("model").glob(".*lock"))


def test_a_full_disk_gets_one_line(cli, monkeypatch):
    def fail(*_):
        raise SafetensorError("Error while serializing: I/O error: No space left on device (os error 28)")

    monkeypatch.setattr(Trainer, "save_model", fail)
    assert "model: the disk is full" in cli(
        "train", "pmi", "--train", "chains.jsonl", "--output-dir", "model", fails=True
    )


@pytest.mark.skipif(os.name == "nt", reason="Windows has no umask")
@pytest.mark.parametrize("umask", [0o022, 0o077])
def test_every_saved_file_follows_the_umask(umask):
    before = os.umask(umask)
    try:
        graphbert.train("sgnn", **SHORT, output_dir="model")
    finally:
        os.umask(before)
    modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in Path("model").rglob("*")}
    assert modes == {(True, 0o777 & ~umask), (False, 0o666 & ~umask)}


def test_questions_from_training_chains_are_counted(cli, write_jsonl):
    steps = [tiny.event(step) for step in tiny.SCRIPTS[0].split(", ")]
    contexts = [steps[:2], steps[:5], steps[2:5], steps[4:1:-1], steps[2:3]]
    answers = [steps[2], steps[5], steps[5], steps[1], steps[0]]
    rows = [
        {"context": context, "candidates": [tiny.event("rest"), answer], "label": 1}
        for context, answer in zip(contexts, answers, strict=True)
    ]
    told = [steps[0], tiny.event("rest", modality="intended"), *steps[1:]]
    with pytest.warns(UserWarning, match="3 of the 5 scored rows are also training rows"):
        metrics = graphbert.train("pmi", train=[{"events": told}], validation=rows, output_dir="model")
    assert metrics["eval_rows_seen_in_training"] == 3
    assert json.loads(cli("evaluate", "model", write_jsonl(rows[2:])))["rows_seen_in_training"] == 1
    ensemble = graphbert.train("ensemble", members=["model", "sgnn"], validation=rows, output_dir="both")
    assert ensemble["eval_rows_seen_in_training"] == 3
    assert "rows_seen_in_training" not in graphbert.evaluate_model("sgnn", write_jsonl(rows))


def test_texts_from_the_training_data_are_counted():
    rows = tiny_triggers.trigger_rows(24)
    validation = [rows[0], {"text": "火车站起火", "events": []}]
    metrics = graphbert.train(
        "tlnn", train=rows, validation=validation, lexicon="none", max_steps=1, output_dir="model"
    )
    assert metrics["eval_rows_seen_in_training"] == 1


def test_two_models_are_compared_on_the_same_rows(cli):
    first, second = (json.loads(cli("evaluate", name, "questions.jsonl")) for name in ("sgnn", "pmi"))
    both = json.loads(cli("evaluate", "sgnn", "pmi", "questions.jsonl"))
    assert (both["first"], both["second"]) == (first, second)
    assert both["difference"]["mrr"] == pytest.approx(first["mrr"] - second["mrr"]) and first["mrr"] != second["mrr"]
    assert graphbert.compare_models("pmi", "pmi", "questions.jsonl")["difference"]["intervals"]["mrr"] == [0, 0]
    assert "give one, or two" in cli("evaluate", "sgnn", "pmi", "pmi", "questions.jsonl", fails=True)
