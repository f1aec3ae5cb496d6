"""Every checkpoint has a model card, and the card is true."""

import ast
import re

import pytest
import torch
from huggingface_hub import ModelCard

from graphbert import EnsembleForMultipleChoice, SGNNConfig, SGNNForMultipleChoice
from tests.contract.families import FAMILIES
from tlnn import TLNNConfig, TLNNForTokenClassification


def card_of(model, folder):
    model.save_pretrained(folder)
    return ModelCard.load(folder / "README.md")


@pytest.mark.filterwarnings("ignore::graphbert.models.event_tensor.UnknownWordWarning")
def test_the_snippet_runs(family, checkpoint, monkeypatch, capsys):
    card = ModelCard.load(checkpoint / "README.md")
    assert re.findall("(?m)^## (.*)", card.text) == ["Usage", "Labels", "Data", "Metrics", "Limits"]
    monkeypatch.chdir(checkpoint)
    names = {}
    exec(re.search(r"(?s)```python\n(.*?)```", card.text)[1], names)
    assert any(ast.literal_eval(capsys.readouterr().out)) and names["pipe"].task in card.data.tags
    assert "graphbert" in names  # which registers the task; here the tests have imported it already


@pytest.mark.parametrize("name", ["graphbert", "event-embedding", "tlnn"])
def test_metrics_last_as_long_as_the_weights(family, tmp_path):
    pipe = family.pipeline()
    metrics = {"eval_accuracy": 0.625, "eval_loss": float("nan"), "eval_runtime": 3.0, "train_loss": 1.0}
    pipe.model.record_training(tmp_path / "private" / "first.jsonl", "held-out.jsonl", metrics)
    pipe.save_pretrained(tmp_path)
    model = family.load(tmp_path).model
    card = card_of(model, tmp_path / "again")
    assert [(result.metric_type, result.metric_value) for result in card.data.eval_results] == [("accuracy", 0.625)]
    assert "| `accuracy` | 0.625 |" in card.text and "`first.jsonl`" in card.text and "private" not in card.content

    with torch.no_grad():
        next(model.parameters()).view(-1)[-1] += 0.01
    card = card_of(model, tmp_path)
    assert "0.625" not in card.content and "trained further" in card.text
    model.record_training("second.jsonl")
    assert "- Training: `first.jsonl`, `second.jsonl`" in card_of(model, tmp_path).text


def test_an_ensemble_names_its_members_data(tmp_path):
    members = [FAMILIES[name].build().model for name in ("sgnn", "pmi")]
    for member, data in zip(members, ["a.jsonl", "b.jsonl"], strict=True):
        member.record_training(data)
    assert "`a.jsonl`, `b.jsonl`" in card_of(EnsembleForMultipleChoice.from_members(members, [1, 1]), tmp_path).text


def test_a_users_subclass_saves_with_its_tags(tmp_path):
    class OwnConfig(SGNNConfig):
        model_type = "own"

    model = SGNNForMultipleChoice(OwnConfig(embedding_size=2))
    model.add_model_tags("news")
    card = card_of(model, tmp_path)
    assert {"own", "news"} <= set(card.data.tags) and "# SGNN" in card.text


def test_labels_stay_text(tmp_path):
    labels = ["人生-死亡", "<script>{{ 1 }}", "a`b\n```python"]
    text = card_of(TLNNForTokenClassification(TLNNConfig(type_groups=[labels])), tmp_path).text
    assert "- `人生-死亡`\n- `<script>{{ 1 }}`\n- ```` a`b ```python ````\n" in text


@pytest.mark.parametrize("name", ["pmi"])
def test_saving_spares_the_users_own_files(family, checkpoint):
    readme, ignore_file = checkpoint / "README.md", checkpoint / ".gitignore"
    ignore_file.write_text("notes/")
    for own in readme.read_text(encoding="utf-8").replace("## Limits", "## Caveats"), "---\n[ not yaml\n---\n# Mine":
        readme.write_text(own, encoding="utf-8")
        family.pipeline().save_pretrained(checkpoint)
        assert readme.read_text(encoding="utf-8") == own
    assert ignore_file.read_text().split() == [
        "notes/",
        "training_args.bin",
        "/trainer_state.json",
        "training_rows.npy",
    ]
