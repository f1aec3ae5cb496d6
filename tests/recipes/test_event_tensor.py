import json
import runpy
import sys
from pathlib import Path

import pytest
import torch
from transformers import AutoModel, pipeline

from tests import tiny
from tests.tiny_tensors import angled_vectors, embedding_pipeline, random_vectors, write_vectors

QUICK = ("--per-device-train-batch-size", 8, "--bf16", "false", "--learning-rate", 0.01)


@pytest.fixture
def command(tmp_path, write_jsonl):
    vectors = write_vectors(tmp_path / "vectors.txt", random_vectors(12))
    chains = write_jsonl(tiny.script_chains(), "chains.jsonl")
    return ("train", "event-tensor", "--train", chains, "--vectors", vectors, "--output-dir", tmp_path / "model")


@pytest.fixture
def questions(write_jsonl):
    """Each event of each script, given the others, against one of each other script."""
    scripts = [[tiny.event(step) for step in script.split(", ")] for script in tiny.SCRIPTS]
    rows = [
        {
            "context": script[:place] + script[place + 1 :],
            "candidates": [other[place] for other in scripts],
            "label": label,
        }
        for label, script in enumerate(scripts)
        for place in range(5)
    ]
    return write_jsonl(rows, "questions.jsonl")


@pytest.mark.parametrize(
    "options",
    [
        (),
        ("--objective", "words"),
        ("--composition", "role_factored", "--event-loss", "margin", "--pooling", "mean", "--raw-vectors"),
        ("--composition", "predicate_tensor", "--objective", "words"),
        ("--composition", "average", "--tune-vectors"),
    ],
)
def test_training_learns_the_scripts(options, command, questions, cli, tmp_path):
    metrics = json.loads(cli(*command, *QUICK, "--max-steps", 60, "--save-strategy", "no", *options))
    assert metrics["train_loss"] > 0
    assert json.loads(cli("evaluate", tmp_path / "model", questions))["accuracy"] >= 0.9


def test_an_untrained_average_is_saved_and_knows_no_scripts(command, questions, cli, tmp_path):
    cli(*command, "--composition", "average")
    assert json.loads(cli("evaluate", tmp_path / "model", questions))["accuracy"] < 0.7


def test_triples_documents_validation_and_an_encoder(cli, tmp_path, write_jsonl, questions):
    tiny.tokenizer().save_pretrained(tmp_path / "encoder")
    AutoModel.from_config(tiny.backbone_config()).save_pretrained(tmp_path / "encoder")
    (tmp_path / "events.txt").write_text("X|order|soup\nX|eat|soup\nDOC_SEP\nX|dig|hole\n")
    documents = write_jsonl([{"id": 1, "sentences": ["Plant a seed."]}])
    data = ("--train", tmp_path / "events.txt", "--validation", questions, "--documents", documents)
    vectors = []
    for name in ("first", "again"):
        options = ("--objective", "words", "--backbone", tmp_path / "encoder", "--output-dir", tmp_path / name)
        assert json.loads(cli("train", "event-tensor", *data, *options))["eval_loss"] > 0
        vectors.append(pipeline("event-embedding", model=tmp_path / name)("X eat soup"))
    assert vectors[0] == vectors[1] and len(vectors[0]) == 24


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--composition", "cube"), "use one of"),
        (("--vectors", "missing.txt"), "no such file or spaCy model"),
        (("--documents", "any.jsonl"), "add --objective words"),
        (("--per-device-train-batch-size", 1), "at least 2"),
        (("--teacher-events", -1), "cannot be below 0"),
        (("--raw-vectors", "--word-size", 4), "leave out --word-size"),
    ],
)
def test_mistakes_get_one_line_and_leave_no_model(options, message, command, cli, tmp_path):
    assert message in cli(*command, *options, fails=True)
    assert not (tmp_path / "model").exists()


def test_vectors_or_documents_that_match_nothing_are_refused(command, cli, tmp_path, write_jsonl):
    foreign = write_vectors(tmp_path / "foreign.txt", angled_vectors(words={"起火": 0, "爆炸": 90, "地震": 30}))
    assert "has no vector for" in cli(*command, "--vectors", foreign, fails=True)
    documents = write_jsonl([{"id": "other", "text": "Soup."}])
    assert "no document has a chain's id" in cli(*command, "--objective", "words", "--documents", documents, fails=True)


def test_evaluate_and_predict_on_each_kind_of_data(cli, tmp_path, write_jsonl):
    vectors = angled_vectors(verbs={"catch": 0, "grab": 20}, things={"robber": 0, "thief": 10, "flu": 150})
    pipe, model, sets = embedding_pipeline(vectors, composition="average"), tmp_path / "model", tmp_path / "sets"
    pipe.save_pretrained(model)
    sets.mkdir()
    near, far = "X|catch|robber|X|grab|thief", "X|catch|robber|X|catch|flu"
    (sets / "hard.txt").write_text(f"{near}|{far}\n" * 3 + f"{far}|{near}\n")
    (sets / "rated.txt").write_text(f"{near}|6.5\n{far}|1\n")
    (tmp_path / "cloze.txt").write_text("X|catch|robber\nHOLDOUT_SEP\nX|grab|thief\nNEG_SEP\nX|catch|flu\n")

    def predicted(data):
        return [json.loads(line) for line in cli("predict", model, data).splitlines()]

    def metrics(data):
        report = json.loads(cli("evaluate", model, data))
        assert all(low <= report[name] <= high for name, (low, high) in report.pop("intervals").items())
        return report

    assert metrics(sets / "hard.txt") == {"accuracy": 0.75, "cases": 4}
    assert metrics(sets) == pytest.approx(
        {"hard_accuracy": 0.75, "hard_cases": 4, "rated_spearman": 1, "rated_pairs": 2}
    )
    assert metrics(tmp_path / "cloze.txt") == {"accuracy": 1, "mrr": 1, "questions": 1, "unreadable_questions": 0}
    assert [row["prediction"] for row in predicted(sets / "hard.txt")] == [0, 0, 0, 1]
    assert [row["score"] for row in predicted(sets / "rated.txt")] == predicted(sets / "hard.txt")[0]["scores"]
    [row] = predicted(
        write_jsonl([{"id": "q", "context": ["X grab thief"], "candidates": ["X grab flu", "X grab robber"]}])
    )
    assert (row["id"], row["prediction"], sum(row["scores"])) == ("q", 1, pytest.approx(1))
    rows = predicted(write_jsonl([{"events": []}, {"events": ["catch", "X grab flu"]}]))
    assert rows[0]["vectors"] == []
    torch.testing.assert_close(rows[1]["vectors"], pipe(["catch", "X grab flu"]))


@pytest.mark.filterwarnings("ignore:no vector", "ignore:.*pin_memory")
def test_the_example(command, tmp_path, monkeypatch, capsys):
    script = Path(__file__).parents[2] / "examples" / "train_event_tensor.py"
    arguments = [script, command[3], tmp_path / "model", "--vectors", command[5], "--seed-event", "X|order|soup"]
    monkeypatch.setattr(sys, "argv", list(map(str, arguments)))
    runpy.run_path(str(script), run_name="__main__")
    printed = capsys.readouterr().out
    assert "shared entities:" in printed
    assert printed.startswith("X order soup (distance 0.00") and all(
        "distance" in line for line in printed.split("\n")[:5]
    )
    assert len(pipeline("event-embedding", model=tmp_path / "model")("X eat soup")) == 12
