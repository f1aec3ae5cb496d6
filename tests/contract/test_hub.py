"""Every model goes to the Hub in each of three ways, comes back by its id, and gives nothing private away."""

import json

import pytest
from huggingface_hub import HfApi, ModelCard
from transformers import AutoModel, Trainer, TrainingArguments

from tests import tiny, tiny_triggers
from tests.contract.families import FAMILIES, TRAINABLE, assert_same
from tests.hub_server import TOKEN, USER, Handler, Refusal
from tlnn import TLNNTokenizer

REPO = f"{USER}/model"


def assert_nothing_private(repository, tmp_path_factory):
    """In any commit, since the history is public too."""
    for files in repository.commits.values():
        for path, content in files.items():
            assert not path.endswith((".bin", ".pt", ".pth", ".npy", "trainer_state.json")), path
            assert TOKEN.encode() not in content and bytes(tmp_path_factory.getbasetemp()) not in content, path


def test_push_to_hub(hub, family, checkpoint, expected, tmp_path_factory):
    pipe = family.load(checkpoint)
    (pipe.processor or pipe.tokenizer).push_to_hub("model", private=True)
    pipe.model.push_to_hub("model")
    assert_same(family.outputs(family.load(REPO)), expected)
    assert hub.repository(REPO).private and f'model="{REPO}"' in ModelCard.load(REPO).text
    assert_nothing_private(hub.repository(REPO), tmp_path_factory)


@pytest.mark.parametrize("name", [*TRAINABLE, "ensemble"])
def test_trainer_pushes(hub, family, tmp_path, tmp_path_factory):
    built = family.build()
    options = {"max_steps": 1, "remove_unused_columns": False, "use_cpu": True, "disable_tqdm": True}
    args = TrainingArguments(str(tmp_path / "model"), push_to_hub=True, hub_token=TOKEN, **options)
    trainer = Trainer(built.model, args, built.collator, built.rows, processing_class=built.processor)
    trainer.train()
    trained = family.outputs(family.pipeline(built))
    assert_same(family.outputs(family.load(REPO)), trained)  # the push from its checkpoint
    trainer.save_state()
    trainer.push_to_hub()
    assert "generated_from_trainer" in ModelCard.load(REPO).data.tags
    assert (tmp_path / "model" / "training_args.bin").exists()
    assert_nothing_private(hub.repository(REPO), tmp_path_factory)


@pytest.mark.parametrize("name", [name for name in FAMILIES if name != "event-tensor"])
def test_the_train_command_pushes_a_model_with_its_card(hub, cli, family, inputs_folder, tmp_path, tmp_path_factory):
    files = {word: path for word in family.command.split()[1:] if (path := inputs_folder / word).exists()}
    kind, *options = family.command.split()
    command = ["train", kind, *(files.get(word, word) for word in options), "--output-dir", tmp_path / "model"]
    quick = ["--max-steps", 1, "--bf16", False, "--save-total-limit", 2]
    metrics = json.loads(cli(*command, *quick, "--push-to-hub", "--hub-token", TOKEN))

    assert_same(family.outputs(family.load(REPO)), family.outputs(family.load(tmp_path / "model")))
    assert_nothing_private(hub.repository(REPO), tmp_path_factory)
    assert not any(TOKEN.encode() in path.read_bytes() for path in tmp_path.rglob("*.bin"))
    card = ModelCard.load(REPO)
    assert family.task in card.data.tags and f'model="{REPO}"' in card.text
    assert all(f"`{word}`" in card.text for word, path in files.items() if path.is_file())
    stated = {f"eval_{result.metric_type}": result.metric_value for result in card.data.eval_results}
    assert stated == pytest.approx({name: metrics[name] for name in stated}, abs=1e-4)
    assert stated.keys() & {"eval_accuracy", "eval_classification_f1"} or kind == "event-tensor"


def test_the_train_command_finds_a_wrong_token_before_it_trains(hub, cli, tmp_path):
    command = [
        "train",
        "pmi",
        "--train",
        tmp_path / "never-read.jsonl",
        "--output-dir",
        tmp_path / "a",
        "--push-to-hub",
    ]
    assert "the Hub refused it (401)" in cli(*command, "--hub-token", "hf_wrong", fails=True)
    assert "only the finished model" in cli(*command, "--hub-strategy", "checkpoint", fails=True)
    assert not hub.repositories and not (tmp_path / "a").exists()


@pytest.mark.parametrize("name", ["graphbert-retrieve", "ensemble", "tlnn"])
def test_a_pipeline_pushes_to_a_private_branch_that_loads_again_offline(hub, family, expected, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    family.pipeline().push_to_hub(REPO, private=True, token=TOKEN, revision="draft", tags=["news"])
    assert "config.json" not in hub.repository(REPO).files("main")
    assert b"- news" in hub.repository(REPO).files("draft")["README.md"]
    with pytest.raises(OSError):
        family.load(REPO, revision="draft")
    assert_same(family.outputs(family.load(REPO, revision="draft", token=TOKEN)), expected)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert_same(family.outputs(family.load(REPO, revision="draft")), expected)


@pytest.mark.parametrize("name", ["ensemble", "tlnn"])
def test_save_pretrained_pushes(hub, family, expected, tmp_path):
    family.pipeline().save_pretrained(str(tmp_path / "model"), push_to_hub=True)
    assert_same(family.outputs(family.load(REPO)), expected)
    assert "graphbert" in ModelCard.load(REPO).data.tags


def test_a_push_leaves_no_file_of_the_model_before(hub):
    model, tokenizer = tiny_triggers.tagger(backbone=True)
    for part in model, tokenizer, TLNNTokenizer.from_texts(["起火"]):
        part.push_to_hub(REPO)
    model.push_to_hub(REPO, max_shard_size="5KB")
    assert not hub.repository(REPO).files().keys() & {"lexicon.json", "pieces.json", "model.safetensors"}
    assert "model.safetensors.index.json" in hub.repository(REPO).files()


def test_a_push_renews_the_card_and_keeps_what_people_added(hub):
    def edit(change):
        HfApi().upload_file(path_or_fileobj=change(current()).encode(), path_in_repo="README.md", repo_id=REPO)

    def current():
        return hub.repository(REPO).files()["README.md"].decode()

    model = FAMILIES["sgnn"].build().model
    model.push_to_hub(REPO)
    edit(lambda card: card.replace("---\n", "---\nlicense: mit\n", 1))
    model.record_training("first.jsonl")
    model.push_to_hub(REPO)
    assert "license: mit" in current() and "first.jsonl" in current()

    edit(lambda card: card + "\nOur own words.\n")
    model.record_training("second.jsonl")
    with pytest.warns(UserWarning, match="keeps the model card"):
        model.push_to_hub(REPO)
    assert "Our own words." in current() and "second.jsonl" not in current()


def test_a_backbone_is_named_only_if_it_came_from_the_hub(hub, cli, inputs_folder, tmp_path, monkeypatch):
    AutoModel.from_pretrained(inputs_folder / "backbone").push_to_hub(f"{USER}/encoder")
    tiny.tokenizer().push_to_hub(f"{USER}/encoder")
    monkeypatch.chdir(inputs_folder.parent)
    for output, backbone in {"hub": f"{USER}/encoder", "local": f"{inputs_folder.name}/backbone"}.items():
        data = ["--train", inputs_folder / "chains.jsonl", "--max-steps", 1]
        cli("train", "graphbert", *data, "--backbone", backbone, "--output-dir", tmp_path / output)
    assert ModelCard.load(tmp_path / "hub" / "README.md").data.base_model == f"{USER}/encoder"
    assert not [path for path in (tmp_path / "local").iterdir() if inputs_folder.name.encode() in path.read_bytes()]


@pytest.mark.parametrize("status", [429, 503])
def test_a_failed_look_up_of_the_card_pushes_nothing(hub, monkeypatch, status):
    def refuse(handler, path):
        raise Refusal(status, "Busy")

    model = FAMILIES["pmi"].build().model
    for _ in range(2):  # The second look-up finds a generated card, which a client might remember.
        model.push_to_hub(REPO)
    HfApi().upload_file(path_or_fileobj=b"Our own words.", path_in_repo="README.md", repo_id=REPO)
    monkeypatch.setattr(Handler, "resolve", refuse)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    with pytest.raises(ConnectionError, match="nothing was pushed"):
        model.push_to_hub(REPO)
    assert hub.repository(REPO).files()["README.md"] == b"Our own words."


def test_a_push_without_a_network_gets_one_line(hub, cli, inputs_folder, tmp_path):
    hub.shutdown()
    hub.server_close()
    command = ["train", "pmi", "--train", inputs_folder / "chains.jsonl", "--output-dir", tmp_path / "a"]
    assert "cannot reach the Hub" in cli(*command, "--push-to-hub", fails=True)
    with pytest.raises(ConnectionError, match="cannot reach the Hub"):
        FAMILIES["pmi"].build().model.push_to_hub(REPO)
