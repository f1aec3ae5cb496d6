import json
import random
import runpy
from pathlib import Path

import pytest
from transformers import (
    AutoConfig,
    AutoModel,
    AutoTokenizer,
    BertConfig,
    BertModel,
    BertTokenizer,
    TrainingArguments,
    pipeline,
)

from graphbert.cli import main
from graphbert.models.tlnn.recipe import RECIPES, VARIANTS
from graphbert.pipelines.event_detection import predict
from graphbert.training import settings

TRIGGERS = {"起火": "火灾", "失火": "火灾", "去世": "人生-死亡", "被捕": "Justice:Arrest-Jail"}
QUICK = ["--hidden-size", "16", "--max-steps", "2", "--disable-tqdm", "true"]


def sentence(rng):
    before = "".join(
        rng.choices(["昨夜", "工厂", "老王", "在城里", "据说", "他的朋友", "突然", "，"], k=rng.randint(2, 8))
    )
    word = rng.choice(list(TRIGGERS))
    events = [{"start": len(before), "end": len(before + word), "type": TRIGGERS[word]}]
    return {"text": before + word + rng.choice(["了。", "，大家都来了。"]), "events": events}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("triggers"), random.Random(0)
    for name, size in ("train", 100), ("validation", 20):
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(sentence(rng)) + "\n" for _ in range(size)))
    (folder / "senses.txt").write_text("火 2 1 火 1 发怒\n起火 1 1 着火\n失火 1 1 着火\n", encoding="utf-8")
    (folder / "words.txt").write_text("工厂\n去世\n", encoding="utf-8")
    return folder


def training(folder, output):
    lexicons = ["--lexicon", folder / "senses.txt", "--lexicon", folder / "words.txt"]
    return ["train", "tlnn", "--train", folder / "train.jsonl", *lexicons, "--output-dir", output]


@pytest.fixture(scope="module")
def model(folder):
    assert main([*training(folder, folder / "model"), "--validation", folder / "validation.jsonl"]) == 0
    return folder / "model"


def test_the_defaults_learn_from_100_sentences(cli, folder, model):
    metrics = json.loads(cli("evaluate", model, folder / "validation.jsonl"))
    assert metrics["classification_f1"] > 0.9
    assert set(metrics["by_type"]) == set(TRIGGERS.values())
    assert sum(part["gold"] for part in metrics["by_polysemy"].values()) == metrics["gold_triggers"] == 20
    assert len(AutoTokenizer.from_pretrained(model).lexicon) == 5
    assert AutoConfig.from_pretrained(model).split_sentences


def test_what_the_model_cannot_express_is_counted_aloud_and_missed(capsys, model, write_jsonl):
    events = [{"start": 4, "end": 6, "type": kind} for kind in ("火灾", "新类型")]
    assert main(["evaluate", model, write_jsonl([{"text": "昨夜工厂起火了。", "events": events}])]) == 0
    printed = capsys.readouterr()
    metrics = json.loads(printed.out)
    assert (metrics["inexpressible_triggers"], metrics["classification_recall"]) == (1, 0.5)
    assert "cannot express 1 of the 2" in printed.err


def test_predict_takes_plain_text_and_its_output_is_data(cli, model, tmp_path):
    (tmp_path / "news.txt").write_text("昨夜工厂起火了。\n\n老王突然去世了。\n", encoding="utf-8")
    printed = cli("predict", model, tmp_path / "news.txt")
    rows = [json.loads(line) for line in printed.splitlines()]
    assert [(row["id"], row["events"][0]["trigger"]) for row in rows] == [
        ("news.txt:1", "起火"),
        ("news.txt:3", "去世"),
    ]
    assert "no row has 'events'" in cli("evaluate", model, tmp_path / "news.txt", fails=True)

    (tmp_path / "found.jsonl").write_text(printed, encoding="utf-8")
    cli("convert", tmp_path / "found.jsonl", "--output", tmp_path / "found.parquet")
    assert json.loads(cli("evaluate", model, tmp_path / "found.parquet"))["classification_f1"] == 1


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_variant_trains_and_evaluates(cli, folder, tmp_path, variant):
    cli(*training(folder, tmp_path), "--variant", variant, *QUICK)
    assert AutoConfig.from_pretrained(tmp_path).use_lattice == (variant in ("tlnn", "no-senses"))
    assert json.loads(cli("evaluate", tmp_path, folder / "validation.jsonl"))["gold_triggers"] == 20


def test_vectors_come_from_a_file_or_from_raw_text(cli, folder, tmp_path):
    (tmp_path / "vectors.txt").write_text("2 3\n火#2 1 0 0\n起火 0 1 0\n", encoding="utf-8")
    (tmp_path / "raw.txt").write_text("工厂 起火 ， 火 很 大\n" * 50, encoding="utf-8")
    for option, size, names in ("vectors", 3, {"火#2", "起火"}), ("raw", 200, {"火#1", "火#2", "火", "起火", "工厂"}):
        flag = "--raw-text" if option == "raw" else "--vectors"
        cli(*training(folder, tmp_path / option), flag, tmp_path / f"{option}.txt", *QUICK)
        assert AutoConfig.from_pretrained(tmp_path / option).vector_size == size
        assert set(AutoTokenizer.from_pretrained(tmp_path / option).vocabularies["vectors"]) == {"[PAD]", *names}


@pytest.fixture(scope="module")
def backbone(folder):
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"工厂昨夜起火"]
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1, "num_hidden_layers": 6}
    BertModel(BertConfig(vocab_size=len(tokens), **sizes)).save_pretrained(folder / "bert")
    BertTokenizer(vocab={token: index for index, token in enumerate(tokens)}).save_pretrained(folder / "bert")
    return folder / "bert"


@pytest.mark.parametrize(("flags", "frozen"), [([], 3), (["--frozen-layers", "0"], 0)])
def test_a_backbone_learns_faster_the_higher_the_layer(cli, folder, backbone, tmp_path, flags, frozen):
    one_step = ["--max-steps", 1, "--warmup-steps", 0, "--weight-decay", 0, "--backbone-learning-rate", 0.01]
    cli(*training(folder, tmp_path), "--backbone", backbone, *flags, *QUICK, *one_step)
    encoders = AutoModel.from_pretrained(tmp_path).embeddings.feature.encoder, AutoModel.from_pretrained(backbone)
    after, before = ([part.LayerNorm.bias for part in (one.embeddings, *layer_ends(one))] for one in encoders)
    # Adam's first step moves a weight by its rate.
    moves = [(new - old).abs().max().item() for new, old in zip(after, before, strict=True)]
    assert moves == pytest.approx([0] * frozen + [0.01 * 0.85 ** (6 - depth) for depth in range(frozen, 7)], rel=0.02)


def layer_ends(encoder):
    return [layer.output for layer in encoder.encoder.layer]


def test_more_frozen_layers_than_the_backbone_has_are_refused(cli, folder, backbone, tmp_path):
    assert "use 0 to 6" in cli(*training(folder, tmp_path), "--backbone", backbone, "--frozen-layers", 7, fails=True)


def test_english_is_tagged_by_words_with_no_download(cli, tmp_path):
    lines = "".join(f"{name} O\nstepped B-End\ndown I-End\ntoday O\n\n" for name in ("He", "She", "Kim", "Lee"))
    (tmp_path / "train.conll").write_text(lines * 8)
    cli("train", "tlnn", "--train", tmp_path / "train.conll", "--output-dir", tmp_path / "model")
    (tmp_path / "news.txt").write_text("Kim stepped  down today")
    events = json.loads(cli("predict", tmp_path / "model", tmp_path / "news.txt"))["events"]
    assert [(event["trigger"], event["type"]) for event in events] == [("stepped  down", "End")]

    detect = pipeline("event-detection", model=str(tmp_path / "model"))
    sentences = ["Kim stepped down today. ", "Lee stepped down! ", "She stepped down today."]
    alone = [event["score"] for found in detect(sentences) for event in found]
    assert len(alone) == 3
    assert [event["score"] for event in detect("".join(sentences))] == pytest.approx(alone, abs=1e-6)


def test_the_example_script(folder, tmp_path, monkeypatch, capsys):
    files = [folder / "train.jsonl", folder / "validation.jsonl", tmp_path, folder / "senses.txt"]
    monkeypatch.setattr("sys.argv", ["train_tlnn.py", *map(str, files)])
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "train_tlnn.py"))
    assert "'trigger': '起火', 'type': '火灾', 'start': 4, 'end': 6" in capsys.readouterr().out


def test_training_without_a_trigger_is_refused(cli, write_jsonl, tmp_path):
    data = write_jsonl([{"text": "平安", "events": []}])
    assert "no trigger" in cli("train", "tlnn", "--train", data, "--output-dir", tmp_path / "model", fails=True)
    assert not (tmp_path / "model").exists()


def test_predict_refuses_another_language_and_prints_nothing(cli, model, tmp_path):
    (tmp_path / "news.txt").write_text("The factory caught fire last night.\n")
    assert "cannot read 'The factory" in cli("predict", model, tmp_path / "news.txt", fails=True)


def test_predict_gives_its_first_row_before_it_has_scored_the_last(model, write_jsonl, monkeypatch):
    pipe, scored = pipeline("event-detection", model=str(model), batch_size=1), []
    monkeypatch.setattr(pipe, "size_of", lambda window: scored.append(window) or 0)
    first = next(predict(pipe, str(write_jsonl([{"text": "工厂起火了。"}] * 200))))
    assert first["events"][0]["trigger"] == "起火" and len(scored) < 100


@pytest.mark.parametrize(
    ("given", "use_cpu"), [({}, True), ({"backbone": "detector-en"}, False), ({"use_cpu": False}, False)]
)
def test_training_takes_the_gpu_unasked_only_with_a_backbone(monkeypatch, given, use_cpu):
    monkeypatch.setattr("torch.accelerator.is_available", lambda: True)
    monkeypatch.setattr(TrainingArguments, "__post_init__", lambda self: None)  # It would look for the GPU.
    assert settings.resolve(RECIPES["tlnn"], {"train": "data", "output_dir": "model", **given})[1].use_cpu == use_cpu
