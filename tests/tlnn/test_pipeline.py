import json
import statistics

import pandas as pd
import pytest
from datasets import Dataset
from transformers import pipeline

from tests.contract.families import assert_same
from tests.tiny import scramble
from tests.tiny_triggers import tagger
from tlnn import TLNNConfig, TLNNForTokenClassification, TLNNTokenizer
from tlnn.pipeline import windows
from tlnn.units import window_length


def spans(events):
    return sorted((event["start"], event["end"], event["type"]) for event in events)


def test_blank_texts_have_no_events(detect):
    assert detect("") == detect("   ") == detect([]) == []
    assert [len(events) for events in detect(["", "工厂起火", "   "])] == [0, 1, 0]


def test_it_finds_what_it_learned_in_input_order(detect, rows):
    for inputs in [row["text"] for row in rows], Dataset.from_list(rows), iter(rows):
        assert list(map(spans, detect(inputs, batch_size=3))) == [spans(row["events"]) for row in rows]


def test_one_span_keeps_two_types(detect):
    found = detect("他收购了工厂")
    assert [(event["trigger"], event["type"]) for event in found] == [("收购", "收购"), ("收购", "股权转让")]
    assert all(
        list(event) == ["trigger", "type", "start", "end", "score"] and 0.5 < event["score"] <= 1 for event in found
    )


def test_min_score_drops_the_same_triggers_from_the_pipeline_and_the_tags(detect, rows):
    found = detect(rows)
    least = detect.model.config.min_score = statistics.mean(event["score"] for own in found for event in own)
    expected = [[event for event in own if event["score"] >= least] for own in found]
    assert detect(rows) == expected != detect(rows, min_score=0) == found
    tags = detect.model(**detect.tokenizer([row["text"] for row in rows], padding=True, return_tensors="pt")).tags
    assert (tags > 0).sum() == sum(len(event["trigger"]) for own in expected for event in own)


@pytest.mark.parametrize("shift", [-2, -1, 0])
def test_triggers_at_window_edges_are_found_once(detect, shift):
    text = list("城里" * 1500)
    cut = windows("".join(text), window_length("character"))
    starts = [cut[1].core.start + shift, cut[2].offset + shift, cut[3].offset + len(cut[3].text) + shift, 2998]
    for start in starts:
        text[start : start + 2] = "起火"
    assert spans(detect("".join(text))) == [(start, start + 2, "火灾") for start in starts]


def test_offsets_survive_awkward_characters(detect):
    text = "\u3000😀他𠮷的İ了㈱\r\n工厂起火，工厂起火\ud800"
    found = [event for event in detect(text) if event["trigger"] == "起火"]
    assert [event["start"] for event in found] == [text.index("起火"), text.rindex("起火")]
    assert all(text[event["start"] : event["end"]] == event["trigger"] for event in detect(text))


@pytest.mark.parametrize("bad", [None, 3, ["起火", None], {"content": "起火"}, "起火".encode()])
def test_what_is_no_text_is_refused(detect, bad):
    with pytest.raises(ValueError, match="expected a text"):
        detect(bad)


def test_a_text_over_the_limit_is_refused(detect):
    with pytest.raises(ValueError, match="limit of 50,000,000"):
        detect("x" * 50_000_001)


@pytest.mark.cuda
def test_cuda_finds_the_same(checkpoint, detect, rows):
    found = pipeline("event-detection", model=str(checkpoint), device="cuda")(rows)
    assert found == [[{**one, "score": pytest.approx(one["score"], abs=1e-3)} for one in own] for own in detect(rows)]


def test_split_sentences_are_read_as_if_alone(detect):
    sentences = ["工厂起火。。”\r\n", "城里" * 400 + "他去世了。", "他收购了工厂"]
    expected = [
        event
        | {
            "start": event["start"] + start,
            "end": event["end"] + start,
            "score": pytest.approx(event["score"], abs=1e-5),
        }
        for start, found in zip((0, 9, 814), detect(sentences), strict=True)
        for event in found
    ]
    assert len(expected) >= 4 and detect("".join(sentences)) != expected
    detect.model.config.split_sentences = True
    assert detect(["", "".join(sentences)]) == [[], expected]


def test_a_column_of_texts_is_read_in_order(detect):
    texts = ["他去世了", "城里", "工厂起火"]
    assert detect(pd.Series(texts, index=[7, 3, 5])) == detect(texts)
    with pytest.raises(ValueError, match="input 1: expected a text"):
        detect(pd.Series(["工厂起火", None]))


@pytest.mark.parametrize(
    ("backbone", "asked", "taken"), [(False, None, "cpu"), (False, 0, "cuda"), (True, None, "cuda")]
)
def test_only_a_backbone_takes_the_gpu_unasked(monkeypatch, backbone, asked, taken):
    model, tokenizer = tagger(backbone)
    monkeypatch.setattr("transformers.pipelines.base.is_torch_cuda_available", lambda: True)
    monkeypatch.setattr(model, "to", lambda device: model)
    assert pipeline("event-detection", model=model, tokenizer=tokenizer, device=asked).device.type == taken


@pytest.mark.parametrize("task", ["token-classification", "ner"])
def test_the_stock_pipeline_names_the_right_task(checkpoint, task):
    with pytest.raises(ValueError, match='"event-detection"'):
        pipeline(task, model=str(checkpoint))("工厂起火")


def test_an_english_checkpoint_of_format_2_reads_paragraphs_whole_until_it_is_told_its_unit(tmp_path):
    sentences = ["The mill burned. ", "It fell."]
    tokenizer = TLNNTokenizer.from_texts(sentences)
    model = scramble(TLNNForTokenClassification(TLNNConfig.for_tokenizer(tokenizer, hidden_size=4)))
    detect = pipeline("event-detection", model=model, tokenizer=tokenizer)
    detect.save_pretrained(tmp_path)
    whole = detect("".join(sentences))
    model.config.split_sentences = True
    by_sentence = detect("".join(sentences))
    assert whole != by_sentence

    stored = json.loads((tmp_path / "config.json").read_bytes()) | {"format_version": 2, "split_sentences": True}
    del stored["unit"], stored["check_language"]
    for upgrade, expected in ({}, whole), ({"unit": "word"}, by_sentence):
        (tmp_path / "config.json").write_text(json.dumps(stored | upgrade))
        pipeline("event-detection", model=str(tmp_path)).save_pretrained(tmp_path / "again")
        for folder in tmp_path, tmp_path / "again":
            assert_same(pipeline("event-detection", model=str(folder))("".join(sentences)), expected)
