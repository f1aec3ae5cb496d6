"""Questions whose distractors come from their own chain, e-CARE's layout, and what `evaluate` reports of each."""

import json

import pytest
from transformers import pipeline

from datasets_scripts import DataError, load
from datasets_scripts.cloze import ClozeSettings, generate_questions
from datasets_scripts.events import event_text
from tests import tiny

STEPS = ["enter cafe", "read menu", "order soup", "eat soup", "pay bill"]
CHAINS = tiny.chain_dataset([{"id": "a", "events": [tiny.event(step, text="As told.") for step in STEPS]}])


def test_each_kind_is_what_its_name_says():
    settings = ClozeSettings(6, min_context=2, cut="all", distractors="same-chain")
    question = list(generate_questions(CHAINS, settings))[1]
    assert list(map(event_text, question["context"])) == ["X read menu", "X order soup"]
    candidates = dict(zip(question["kinds"], question["candidates"], strict=True))
    assert {kind: event_text(event) for kind, event in candidates.items()} == {
        None: "X eat soup",
        "earlier": "X enter cafe",
        "later": "X pay bill",
        "repeat": "X order soup",
        "negated": "X not eat soup",
        "swapped": "soup eat X",
    }
    assert question["kinds"][question["label"]] is None
    assert (candidates["swapped"]["role"], candidates["negated"]["text"]) == ("obj", None)


def test_a_distractor_is_never_the_answer_said_elsewhere():
    chains = tiny.chain_dataset([{"id": "a", "events": ["Rest.", "Eat.", "rest.", "Rest."]}])
    (question,) = generate_questions(chains, ClozeSettings(distractors="same-chain"))
    assert sorted(map(event_text, question["candidates"])) == ["Eat.", "Rest."]
    with pytest.raises(DataError, match="with a distractor of the kind negated"):
        list(generate_questions(chains, ClozeSettings(distractors="negated")))


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_evaluate_reports_each_kind(cli, tmp_path, suffix):
    CHAINS.to_parquet(tmp_path / "chains.parquet")
    output = tmp_path / f"questions.{suffix}"
    cli("questions", tmp_path / "chains.parquet", "--output", output, "--distractors", "same-chain", "--cut", "all")
    model, processor = tiny.graphbert()
    rank = pipeline("next-event", model=model, processor=processor)
    rank.save_pretrained(tmp_path / "model")
    wins = {}
    for question in load(output):
        scores = [item["score"] for item in rank(question, sort=False)]
        for kind, score in zip(question["kinds"], scores, strict=True):
            wins.setdefault(f"accuracy_against_{kind}", []).append(scores[question["label"]] > score)
    del wins["accuracy_against_None"]
    metrics = json.loads(cli("evaluate", tmp_path / "model", output))
    assert len(wins) == 5
    assert {name: metrics[name] for name in wins} == pytest.approx({k: sum(v) / len(v) for k, v in wins.items()})


def test_e_care_keeps_what_each_question_asks_for(tmp_path):
    row = {"index": "dev-0", "premise": "It rained.", "ask-for": "effect", "label": 1}
    row |= {"hypothesis1": "The road was dry.", "hypothesis2": "The road was wet."}
    (path := tmp_path / "dev.jsonl").write_text(json.dumps(row) + "\n" + json.dumps(row | {"ask-for": "cause"}))
    first, second = load(path)
    assert (first["id"], first["ask_for"], second["ask_for"]) == ("dev-0", "effect", "cause")
    assert first["candidates"][first["label"]]["text"] == "The road was wet."
    path.write_text(json.dumps(row | {"ask-for": "reason"}))
    with pytest.raises(DataError, match="ask-for is 'reason'"):
        load(path)
