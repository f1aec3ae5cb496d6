import copy
import json
import shutil
import subprocess
import sys

import pytest
import torch
from datasets import Dataset
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import (
    AutoModel,
    AutoModelForTokenClassification,
    AutoTokenizer,
    BertConfig,
    BertModel,
    PreTrainedTokenizerFast,
    Trainer,
    TrainingArguments,
    pipeline,
)

from tlnn import TLNNForTokenClassification, TLNNModel, compute_trigger_metrics
from tlnn.dropout import Dropout

MIXED = [
    {"text": "火", "events": [{"start": 0, "end": 1, "type": "火灾"}]},
    {"text": "他昨夜了", "events": []},
    {"text": "", "events": []},
    {"text": "打火机起火打起收购火" * 4, "events": [{"start": 3, "end": 5, "type": "火灾"}]},
]
KINDS = {
    "lattice": {},
    "shortcut": {"shortcut": True},
    "type prior": {"type_prior": 0.5},
    "empty lexicon": {"lexicon": []},
    "no senses": {"tokenizer_options": {"use_senses": False}},
    "plain": {"lexicon": None},
    "bigram": {"lexicon": None, "tokenizer_options": {"feature": "bigram"}},
    "segment": {"lexicon": None, "tokenizer_options": {"feature": "segment"}},
    "word cnn": {"lexicon": None, "tokenizer_options": {"unit": "segment", "feature": "characters"}},
    "word lstm": {
        "lexicon": None,
        "tokenizer_options": {"unit": "segment", "feature": "characters"},
        "feature_encoder": "lstm",
    },
}


def gradients(model, batch):
    loss = model(**batch).loss * len(batch["input_ids"])
    return list(torch.autograd.grad(loss, list(model.parameters()), materialize_grads=True))


def arguments(folder, **options):
    return TrainingArguments(str(folder), use_cpu=True, disable_tqdm=True, **{"save_strategy": "no", **options})


@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_sentence_scores_the_same_alone_and_batched(build, kind, side):
    model, collator = build(**KINDS[kind])
    collator.tokenizer.padding_side = side
    batch = collator(MIXED)
    together = model.eval()(**batch)
    for row, logits, tags, mask in zip(
        MIXED, together.logits, together.tags, batch["attention_mask"].bool(), strict=True
    ):
        alone = model(**collator([row]))
        torch.testing.assert_close(logits[mask], alone.logits[0])
        assert tags[mask].tolist() == alone.tags[0].tolist()
    summed = [sum(parts) for parts in zip(*(gradients(model, collator([row])) for row in MIXED), strict=True)]
    torch.testing.assert_close(gradients(model, batch), summed, rtol=1e-4, atol=1e-4)
    assert kind == "empty lexicon" or all(gradient.any() for gradient in summed)


def test_senses_of_characters_and_of_words_reach_both_directions(build):
    model, collator = build()

    def hidden():
        return model.tlnn(**collator.tokenizer("他火他起火他", return_tensors="pt")).last_hidden_state[0]

    for word, first, last in ("火", 1, 4), ("起火", 4, 3):
        before = hidden()
        collator.tokenizer.add_words({word: [["死"], ["买"]]})
        forwards, backwards = (hidden() != before).view(6, 2, -1).any(2).T.tolist()
        assert forwards == [position >= first for position in range(6)]
        assert backwards == [position <= last for position in range(6)]


def test_adversarial_noise_raises_the_training_loss_only(build, rows):
    (plain, collator), (noisy, _) = build(), build(adversarial_noise=0.1)
    batch = collator(rows[:8])
    assert noisy(**batch).loss > plain(**batch).loss + 0.01
    assert noisy.eval()(**batch).loss == plain(**batch).loss


@pytest.mark.parametrize(("setting", "left"), [("unit_dropout", {"起火"}), ("match_dropout", {"起", "火"})])
def test_training_hides_units_with_their_senses_or_whole_words(build, setting, left):
    model, collator = build(**{setting: 2.0})
    inputs = collator.tokenizer("起火", return_tensors="pt")
    edges = model.tlnn.embed(**inputs, feature_ids=None).edges
    assert {"起火"[first : last + 1] for first, last, _ in edges} == left


def test_an_ignored_row_adds_nothing(build):
    model, collator = build()
    collator.tokenizer.padding_side = "left"
    batch = collator([MIXED[1], MIXED[3]])
    batch["labels"][1] = -100
    torch.testing.assert_close(gradients(model, batch), gradients(model, collator([MIXED[1]])))
    batch["labels"][:] = -100
    assert model(**batch).loss == 0


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
@pytest.mark.parametrize("weights", [torch.float32, torch.bfloat16])
def test_bf16_loss_of_500_characters_is_near_the_exact_one(build, weights, device):
    model, collator = build(shortcut=True, type_prior=0.5)
    batch = collator([{"text": "打火机起火" * 100, "events": [{"start": 3, "end": 5, "type": "火灾"}]}])
    exact = model(**batch).loss.item()
    with torch.autocast(device, torch.bfloat16, enabled=weights == torch.float32):
        loss = model.to(device, weights)(**{name: tensor.to(device) for name, tensor in batch.items()}).loss
    loss.backward()
    assert loss.item() == pytest.approx(exact, rel=0.02)
    assert all(weight.grad.isfinite().all() for weight in model.parameters())


def test_bf16_decodes_a_batch_in_which_a_chain_finds_nothing(checkpoint):
    model = TLNNForTokenClassification.from_pretrained(checkpoint, min_score=0.4)
    inputs = AutoTokenizer.from_pretrained(checkpoint)("工厂起火", return_tensors="pt")
    with torch.autocast("cpu", torch.bfloat16):
        assert sorted((model(**inputs).tags[0] > 0).sum(0).tolist()) == [0, 2]


@pytest.mark.cuda
@pytest.mark.parametrize("kind", KINDS)
def test_cuda_agrees_with_the_cpu(build, kind):
    model, collator = build(**KINDS[kind], adversarial_noise=0.1)
    batch, moved = collator(MIXED), copy.deepcopy(model).cuda()
    found = gradients(moved, {name: tensor.cuda() for name, tensor in batch.items()})
    torch.testing.assert_close([one.cpu() for one in found], gradients(model, batch), rtol=1e-2, atol=1e-2)


def test_a_trainer_checkpoint_moves_and_loads_in_a_new_process(build, rows, tmp_path):
    model, collator = build()
    data = Dataset.from_list(rows).map(collator.encode)
    args = arguments(tmp_path / "run", max_steps=40, learning_rate=0.05, save_strategy="steps", save_steps=40)
    trainer = Trainer(model, args, collator, data, data, collator.tokenizer, compute_metrics=compute_trigger_metrics)
    trainer.train()
    assert trainer.evaluate()["eval_classification_f1"] > 0.9
    expected = pipeline("event-detection", model=model, tokenizer=collator.tokenizer, device="cpu")("工厂起火了")
    assert expected

    moved = shutil.move(tmp_path / "run" / "checkpoint-40", tmp_path / "moved")
    pipeline("event-detection", model=str(moved), device="cpu").save_pretrained(tmp_path / "again")
    shutil.rmtree(moved)
    code = (
        "import json, sys, tlnn, transformers;"
        "print(json.dumps(transformers.pipeline('event-detection', model=sys.argv[1], device='cpu')('工厂起火了')))"
    )
    printed = subprocess.run([sys.executable, "-c", code, tmp_path / "again"], capture_output=True, check=True).stdout
    assert json.loads(printed) == [{**found, "score": pytest.approx(found["score"])} for found in expected]


@pytest.mark.parametrize("kind", KINDS)
def test_auto_classes_restore_every_weight(build, tmp_path, kind):
    model, collator = build(**KINDS[kind])
    for weight in model.crfs.parameters():
        torch.nn.init.constant_(weight, 7)
    model.save_pretrained(tmp_path)
    collator.tokenizer.save_pretrained(tmp_path)
    loaded = AutoModelForTokenClassification.from_pretrained(tmp_path)
    assert (loaded.crfs[0].transitions == 7).all()
    torch.testing.assert_close(loaded.state_dict(), model.state_dict())

    headless, text = AutoModel.from_pretrained(tmp_path), MIXED[3]["text"]
    assert type(headless) is TLNNModel
    found = headless(**AutoTokenizer.from_pretrained(tmp_path)(text, return_tensors="pt"))
    torch.testing.assert_close(found[0], model.tlnn(**collator.tokenizer(text, return_tensors="pt"))[0])


def test_a_backbone_supplies_vectors_and_travels_with_the_model(build, tmp_path):
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *"打火机起他x"]
    backend = Tokenizer(models.WordPiece(dict(zip(pieces, range(99), strict=False)), unk_token="[UNK]"))
    backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    backend.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    encoder = BertModel(BertConfig(vocab_size=len(pieces), max_position_embeddings=16, **sizes)).eval()
    encoder.save_pretrained(tmp_path / "bert")
    _, collator = build(
        tokenizer_options={"backbone": PreTrainedTokenizerFast(tokenizer_object=backend)}, feature_encoder=None
    )
    model = TLNNForTokenClassification.from_backbone(str(tmp_path / "bert"), collator.config).eval()

    feature_ids = collator.tokenizer("起火X厂", return_tensors="pt")["feature_ids"][0]
    expected = encoder(torch.tensor([[2, 7, 5, 9, 1, 3]]))[0][0, 1:-1]
    torch.testing.assert_close(model.tlnn.embeddings.feature(feature_ids, torch.tensor([4])), expected)

    shutil.rmtree(tmp_path / "bert")
    model.save_pretrained(tmp_path)
    collator.tokenizer.save_pretrained(tmp_path)
    loaded, tokenizer = TLNNForTokenClassification.from_pretrained(tmp_path), AutoTokenizer.from_pretrained(tmp_path)
    together = loaded(**tokenizer([row["text"] for row in MIXED], padding=True, return_tensors="pt")).logits
    for row, logits in zip(MIXED, together, strict=True):  # the last is longer than the encoder's positions
        torch.testing.assert_close(logits[: len(row["text"])], model(**collator([row])).logits[0])


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_keeps_the_mean(rate):
    torch.manual_seed(0)
    dropped = Dropout(rate)(torch.ones(333, 301))
    assert (dropped == 0).float().mean().item() == pytest.approx(rate, abs=0.01)
    assert dropped.mean().item() == pytest.approx(1, abs=0.02)
