"""Arguments: from labels through the model to the pipeline, the scores and a continued model."""

import itertools
import random

import numpy as np
import pytest
import torch
from transformers import pipeline

import graphbert
from datasets_scripts import write_rows
from tests.tiny_triggers import tagger
from tlnn import DataCollatorForTLNN, backbone
from tlnn.data_collator import split_long_rows
from tlnn.factored_crf import FactoredCRF
from tlnn.metrics import argument_counts_by_text
from tlnn.ops import IGNORED
from tlnn.tagging import decode_spans, encode_arguments, legal_transitions
from tlnn.units import unit_offsets

NAMES = ["张三", "李四", "王五", "老赵"]


def clause(rng, offset, verb=None):
    """Two or three people. Whoever buys is both the buyer and the payer."""
    verb, (first, second, third) = verb or rng.choice(["收购", "起诉"]), rng.sample(NAMES, 3)
    subjects = [first, third] if rng.random() < 0.4 else [first]
    text = "和".join(subjects) + verb + second

    def at(words, **fields):
        return {"start": offset + text.index(words), "end": offset + text.index(words) + 2, **fields}

    own, other = (["买方", "付款方"], "标的") if verb == "收购" else (["原告"], "被告")
    arguments = [*(at(name, role=role) for name in subjects for role in own), at(second, role=other)]
    return text, at(verb, type=verb, arguments=arguments)


def made_rows(count, seed, verb=None):
    rng, rows = random.Random(seed), []
    for _ in range(count):
        first, one = clause(rng, 0, verb)
        second, other = clause(rng, len(first) + 1, verb)
        rows.append({"text": f"{first}，{second}。", "events": [one, other]})
    return rows


def pairs(events):
    return {(e["start"], e["type"], a["role"], a["start"], a["end"]) for e in events for a in e["arguments"]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arguments") / "model"
    settings = {"hidden_size": 16, "dropout": 0.0, "adversarial_noise": 0, "type_prior": 0, "learning_rate": 0.015}
    metrics = graphbert.train(
        "tlnn",
        **{"train": made_rows(96, 0), "validation": made_rows(8, 1), "output_dir": folder, "lexicon": "none"},
        **{"num_train_epochs": 14, "eval_strategy": "no", "save_strategy": "no", **settings},
    )
    assert metrics["eval_argument_on_gold_triggers_f1"] == metrics["eval_mean_f1"] == 1
    return folder


@pytest.fixture(scope="module")
def detect(folder):
    return pipeline("event-detection", model=str(folder))


def test_each_trigger_gets_its_own_fillers_and_a_span_may_have_two_roles(detect):
    rows = made_rows(12, 2)
    for row, events in zip(rows, detect(rows), strict=True):
        assert pairs(events) == pairs(row["events"])
        for argument in (argument for event in events for argument in event["arguments"]):
            assert argument["text"] == row["text"][argument["start"] : argument["end"]]
            assert 0.4 <= argument["score"] <= 1


def test_the_sentence_is_encoded_once_and_a_long_text_keeps_its_offsets(detect, monkeypatch):
    rows, calls = made_rows(60, 3), []
    text, encode = "".join(row["text"] for row in rows), detect.model.tlnn.encode
    monkeypatch.setattr(detect.model.tlnn, "encode", lambda batch: calls.append(len(batch.lengths)) or encode(batch))
    monkeypatch.setattr("tlnn.arguments.UNITS_AT_ONCE", 100)
    found = [argument for event in detect(text) for argument in event["arguments"]]
    assert calls == [60]
    assert len(found) == sum(len(pairs(row["events"])) for row in rows)
    assert all(text[one["start"] : one["end"]] == one["text"] in NAMES for one in found)


def test_the_options_leave_out_arguments_or_types(detect):
    text = "张三收购李四，王五起诉老赵。"
    assert [sorted(event) for event in detect(text, arguments=False)] == [
        ["end", "score", "start", "trigger", "type"]
    ] * 2
    assert [event["trigger"] for event in detect(text, types="起诉")] == ["起诉"]
    assert detect(["", "。"]) == [[], []]
    with pytest.raises(ValueError, match="no type '火灾'; it has 收购, 起诉"):
        detect(text, types=["火灾"])


def test_evaluate_scores_arguments_end_to_end_and_on_gold_triggers(detect, tmp_path):
    rows = made_rows(10, 4)
    write_rows(rows, tmp_path / "rows.jsonl")
    detect.model.config.min_score = 1.1  # so that it finds no trigger itself
    try:
        metrics = graphbert.evaluate_model(detect, tmp_path / "rows.jsonl")
    finally:
        detect.model.config.min_score = 0.4
    assert (metrics["argument_f1"], metrics["argument_on_gold_triggers_f1"]) == (0, 1)
    assert graphbert.evaluate_model(detect, tmp_path / "rows.jsonl")["intervals"]["argument_f1"] == [1, 1]


def test_an_argument_needs_its_own_trigger_and_an_unlabelled_event_is_not_scored():
    def event(start, *roles):
        arguments = [{"start": 0, "end": 1, "role": role} for role in roles] if roles else None
        return {"start": start, "end": start + 1, "type": "A", "arguments": arguments}

    counts = argument_counts_by_text([[event(2, "r", "s"), event(7, "t")]], [[event(3, "r"), event(7)]])
    assert counts.tolist() == [[[0, 2, 1], [1, 2, 1]]]


def test_an_argument_that_no_tag_can_hold_is_not_learned_as_absent():
    spans = [(0, 7, "r"), (0, 7, "s"), (4, 7, "r"), (14, 16, "r"), (18, 21, "new")]
    arguments = [dict(zip(("start", "end", "role"), span, strict=True)) for span in spans]
    events = [{"start": 8, "end": 13, "type": "A", "arguments": arguments}, {"start": 18, "end": 21, "type": "A"}]
    triggers, encoded = encode_arguments(events, unit_offsets("Big Ann stole the key", "word"), ["A"], ["r", "s"])
    assert triggers.tolist() == [[2, 3, 0]]
    assert encoded[:, 1:].tolist() == [[0, 2, 0], [0, 2, 1], [1, 2, IGNORED], [3, 4, IGNORED], [4, 5, IGNORED]]


def test_a_long_row_is_cut_with_its_arguments():
    rng = random.Random(0)
    (first, one), (second, other) = clause(rng, 0), clause(rng, 20)
    text = first.ljust(19, "啊") + "。" + second
    pieces = list(split_long_rows([{"text": text, "events": [one, other]}], 21, "character"))
    assert [piece["text"] for piece in pieces] == [text[:20], second]
    assert pairs(pieces[1]["events"]) == {
        (a - 20, kind, role, b - 20, c - 20) for a, kind, role, b, c in pairs([other])
    }


def test_a_row_of_another_corpus_is_no_negative(detect):
    collator, row = DataCollatorForTLNN(detect.tokenizer, detect.model.config), made_rows(1, 5)[0]
    whole, partial = (collator.encode(row | {"types": types})["labels"] for types in (["收购", "起诉"], ["收购"]))
    assert (whole == 0).any()
    assert partial.tolist() == np.where(whole == 0, IGNORED, whole).tolist()


def test_training_goes_on_from_a_detector_with_new_types_and_units(folder, tmp_path):
    rows = made_rows(8, 6, verb="控告")
    settings = {"train": rows, "backbone": folder, "dropout": 0.0, "adversarial_noise": 0, "save_strategy": "no"}
    graphbert.train("tlnn", output_dir=tmp_path / "new", num_train_epochs=25, learning_rate=0.01, **settings)
    continued = pipeline("event-detection", model=str(tmp_path / "new"))
    assert continued.model.config.roles == {"控告": ["原告", "被告"]}
    assert "控" in continued.tokenizer.get_vocab()
    [row] = made_rows(1, 7, verb="控告")
    assert pairs(continued(row)) == pairs(row["events"])
    with pytest.raises(ValueError, match="--hidden-size is fixed by the detector"):
        graphbert.train("tlnn", output_dir=tmp_path / "other", hidden_size=8, **settings)


def test_without_a_step_a_continued_detector_is_the_old_one(folder, detect, tmp_path):
    settings = {"max_steps": 1, "learning_rate": 0.0, "type_prior": 0, "save_strategy": "no"}
    graphbert.train("tlnn", train=made_rows(8, 0), backbone=folder, output_dir=tmp_path / "same", **settings)
    rows = made_rows(3, 8)
    assert pipeline("event-detection", model=str(tmp_path / "same"))(rows) == detect(rows)


def test_the_factored_crf_gives_each_one_unit_span_the_probability_that_enumeration_does():
    torch.manual_seed(0)
    emissions, lengths, crf = torch.randn(3, 9, dtype=torch.float64), np.array([3]), FactoredCRF()
    emissions[:, [1, 2, 3, 5, 6, 7]] = -50  # Only O and the two S tags are left, which makes it the full CRF.
    allowed, opens, closes = legal_transitions(["A", "B"])
    paths = [
        path
        for path in itertools.product(range(9), repeat=3)
        if opens[path[0]] and closes[path[-1]] and all(allowed[a][b] for a, b in itertools.pairwise(path))
    ]
    chances = torch.stack([emissions[range(3), path].sum() for path in paths]).softmax(0)
    assert crf(emissions, lengths, torch.tensor([4, 0, 8])).item() == pytest.approx(
        -chances[paths.index((4, 0, 8))].log()
    )
    tags = torch.tensor([8, 0, 0])
    expected = sum(chance for path, chance in zip(paths, chances, strict=True) if path[0] == 8)
    assert crf.span_probabilities(emissions, lengths, tags, decode_spans(tags.numpy())).item() == pytest.approx(
        expected
    )


def test_the_units_of_a_factored_span_vote_on_its_type():
    emissions = torch.zeros(3, 9)
    emissions[0, [1, 5]], emissions[1, [3, 7]], emissions[2, 0] = torch.tensor([9.0, 8]), torch.tensor([2.0, 9]), 9
    assert FactoredCRF().decode(emissions, np.array([3])).tolist() == [5, 7, 0]


def test_a_batch_that_the_encoder_reads_in_parts_gives_the_same_gradients(monkeypatch):
    model, tokenizer = tagger(backbone=True)
    model.eval()
    batch = DataCollatorForTLNN(tokenizer, model.config)(
        [{"text": "工厂昨夜起火"[:size], "events": []} for size in (2, 6, 4)]
    )
    weights = list(model.tlnn.embeddings.feature.parameters())
    whole = torch.autograd.grad(model(**batch).loss, weights)
    monkeypatch.setattr(backbone, "TOKENS_AT_ONCE", 9)
    monkeypatch.setattr(backbone, "TOKENS_KEPT", 5)
    torch.testing.assert_close(torch.autograd.grad(model(**batch).loss, weights), whole, atol=1e-4, rtol=1e-4)
