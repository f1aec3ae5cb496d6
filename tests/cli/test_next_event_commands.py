"""From chains to a prediction, through the commands."""

import json
import pickle

import pytest
import torch
from transformers import AutoModel

from tests import tiny
from tests.contract.runs import assert_same_weights

QUICK = ["--per-device-train-batch-size", 32, "--learning-rate", 1e-2, "--num-train-epochs", 2, "--bf16", False]


@pytest.fixture
def folder(cli, write_jsonl, tmp_path, monkeypatch):
    """A working directory with chains, validation questions and a backbone."""
    monkeypatch.chdir(tmp_path)
    write_jsonl(tiny.script_chains(240), "chains.jsonl")
    cli("questions", write_jsonl(tiny.script_chains(40, seed=1)), "--cut", "random", "--output", "questions.jsonl")
    torch.manual_seed(0)
    AutoModel.from_config(
        tiny.backbone_config(hidden_size=32, num_hidden_layers=2, initializer_range=0.15)
    ).save_pretrained("backbone")
    tiny.tokenizer().save_pretrained("backbone")
    return tmp_path


def train(cli, kind, *options, output="model"):
    data = ["--train", "chains.jsonl", "--validation", "questions.jsonl"]
    backbone = ["--backbone", "backbone"] if kind == "graphbert" else []
    return json.loads(cli("train", kind, *data, *backbone, *QUICK, "--output-dir", output, *options))


@pytest.mark.parametrize(
    ("kind", "least"),
    [
        ("graphbert --learning-rate 5e-3", 0.5),
        ("graphbert --shared --num-train-epochs 8 --learning-rate 5e-3", 0.5),
        ("sgnn", 0.5),
        ("eventcomp --learning-rate 1e-3", 0.5),
        ("pairlstm --learning-rate 1e-3", 0.5),
        ("bigram", 0.8),
        ("pmi", 0.5),
        ("word2vec", 0.4),
        ("deepwalk", 0.4),
    ],
)
def test_each_type_learns_and_its_commands_agree(cli, folder, kind, least):
    trained = train(cli, *kind.split())
    (folder / "chains.jsonl").unlink()
    metrics = json.loads(cli("evaluate", "model", "questions.jsonl"))
    assert metrics["accuracy"] == pytest.approx(trained["eval_accuracy"]) and metrics["accuracy"] >= least
    rows = [json.loads(line) for line in cli("predict", "model", "questions.jsonl").splitlines()]
    assert [row["id"] for row in rows] == [str(index) for index in range(40)]
    assert all(len(row["scores"]) == 5 and row["scores"][row["prediction"]] == max(row["scores"]) for row in rows)
    assert not list((folder / "model").glob("checkpoint-*"))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--event-layers", 0], {"model_type": "graphbert", "event_layers": 0}),
        (["--merger-layer", 1], {"model_type": "graphbert-shared"}),
        (["--joint"], {"model_type": "graphbert-joint"}),
        (["--graph-mode", "retrieve", "--node-key", "event"], {"model_type": "graph-transformer", "num_nodes": 21}),
        (["--graph-mode", "none"], {"model_type": "event-cross-encoder"}),
    ],
)
def test_graphberts_variants_train_and_train_further(cli, folder, options, expected):
    train(cli, "graphbert", "--max-steps", 2, *options)
    train(cli, "graphbert", "--max-steps", 2, "--backbone", "model", output="further")
    config = json.loads((folder / "further" / "config.json").read_text())
    assert {name: config[name] for name in expected} == expected


def test_accumulated_batches_give_the_update_of_one_batch(cli, folder):
    plain = ["--max-steps", 2, "--optim", "sgd", "--warmup-steps", 0, "--eval-strategy", "no"]
    train(cli, "graphbert", *plain, output="whole")
    train(cli, "graphbert", *plain, "--per-device-train-batch-size", 8, "--gradient-accumulation-steps", 4)
    assert_same_weights("model", "whole", 1e-6)


def test_the_best_checkpoint_on_validation_is_kept(cli, folder):
    # Validation is labelled wrongly on purpose, so that it gets worse as the model learns.
    rows = [json.loads(line) for line in (folder / "questions.jsonl").read_text().splitlines()]
    (folder / "questions.jsonl").write_text(
        "".join(json.dumps(row | {"label": (row["label"] + 1) % 5}) + "\n" for row in rows)
    )
    steps = ["--eval-steps", 5, "--save-total-limit", 2]
    best = train(cli, "eventcomp", *steps, "--learning-rate", 1e-3)["eval_accuracy"]
    history = json.loads((folder / "model" / "trainer_state.json").read_text())["log_history"]
    accuracies = [entry["eval_accuracy"] for entry in history if "eval_accuracy" in entry][:-1]
    assert len(list((folder / "model").glob("checkpoint-*"))) == 2
    assert best == max(accuracies) > accuracies[-1]


def test_an_ensemble_stands_alone_and_follows_its_better_member(cli, folder):
    best = train(cli, "bigram", output="bigram")["eval_accuracy"]
    train(cli, "graphbert", "--max-steps", 1, output="weak")
    cli("train", "ensemble", "--members", "weak", "bigram", "--validation", "questions.jsonl", "--output-dir", "both")
    for name in ("weak", "bigram"):
        (folder / name).rename(folder / f"gone-{name}")
    assert json.loads(cli("evaluate", "both", "questions.jsonl"))["accuracy"] >= best - 0.05


@pytest.mark.parametrize("kind", ["sgnn", "graphbert --graph-mode retrieve --backbone backbone"])
def test_files_in_the_nyt_layout(cli, folder, kind):
    def theirs(event):
        return event["predicate"], event["predicate"], "subj", "man", event.get("object"), None

    rows = [json.loads(line) for line in (folder / "questions.jsonl").read_text().splitlines()]
    questions = [([*map(theirs, row["context"])], [*map(theirs, row["candidates"])], row["label"]) for row in rows]
    for split in ("train0", "dev"):
        (folder / f"corpus_index_{split}.txt").write_bytes(pickle.dumps(questions, 2))
    tokens = [f"{step.split()[0]}_subj" for script in tiny.SCRIPTS for step in script.split(", ")]
    (folder / "encoding_with_args.csv").write_text("".join(f"{i} {token}\n" for i, token in enumerate(tokens, 1)))
    (folder / "data2.csv").write_text("".join(f"{i} {i + 1} 0.5\n" for i in range(1, len(tokens))))
    (folder / "vectors.txt").write_text("21 3\n" + "".join(f"{i} {i} 1 -1\n" for i in range(1, 22)))

    cli("graph", "encoding_with_args.csv", "data2.csv", "--output", "neeg")
    data = ["--train", "corpus_index_train0.txt", "--validation", "corpus_index_dev.txt", "--no-fresh-questions"]
    command = ["train", *kind.split(), *data, "--graph", "neeg", "--vectors", "vectors.txt", "--max-steps", 2]
    assert "give --vector-ids" in cli(*command, "--output-dir", "model", fails=True)
    cli(*command, "--vector-ids", "encoding_with_args.csv", "--output-dir", "model")
    config = json.loads((folder / "model" / "config.json").read_text())
    assert config.get("embedding_size", config.get("node_size")) == 3
    assert json.loads(cli("evaluate", "model", "corpus_index_dev.txt"))["questions"] == 40


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("convert missing.jsonl --output a.jsonl", "missing.jsonl: no such file"),
        ("convert chains.jsonl --output a.csv", "a.csv: unknown output type"),
        ("convert chains.jsonl --output a.jsonl --format xml", "unknown format 'xml'"),
        ("convert chains.jsonl --output a.jsonl --encoding klingon", "unknown encoding"),
        ("questions questions.jsonl --output a.jsonl", "holds questions, where chains are needed"),
        ("evaluate ./missing questions.jsonl", "missing: no model there"),
        ("evaluate backbone questions.jsonl", "a bert model, not one of graphbert's"),
        ("train pmi --train chains.jsonl --output-dir backbone", "backbone: already exists"),
        ("train pmi --train chains.jsonl", "required: --output-dir"),
        ("train pmi --train chains.jsonl --output-dir a --node-key word --typo 1", "unrecognized arguments: --typo"),
        ("train graphbert --train chains.jsonl --output-dir a --backbone ./missing", "missing: no model there"),
        ("train gpt", "invalid choice: 'gpt'"),
    ],
)
def test_a_mistake_gets_one_line(cli, folder, command, message):
    line = cli(*command.split(), fails=True)
    assert line.startswith("graphbert: error: ") and message in line


def test_unlabelled_questions_are_predicted_but_not_evaluated(cli, folder, write_jsonl):
    train(cli, "pmi")
    path = write_jsonl(
        [{"id": "q", "context": [tiny.event("eat soup")], "candidates": [tiny.event("rest"), tiny.event("pay")]}]
    )
    assert json.loads(cli("predict", "model", path))["prediction"] == 1
    assert "question 'q' has no label" in cli("evaluate", "model", path, fails=True)
