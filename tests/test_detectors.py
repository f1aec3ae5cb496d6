"""The ready `detector-en` and `detector-zh`."""

import json
from pathlib import Path

import pytest
from transformers import pipeline

import graphbert
from graphbert.extraction import Extractor
from graphbert.ready import detectors
from tests.extras import require_parsers


@pytest.fixture(scope="module")
def english():
    return graphbert.load_detector("en")


@pytest.fixture(scope="module")
def chinese():
    return graphbert.load_detector("zh")


def read(events):
    return {(one["trigger"], one["type"]): {(a["role"], a["text"]) for a in one["arguments"]} for one in events}


def test_english_has_framenets_roles_and_propbanks_for_the_other_types(english):
    found = read(english("A dog attacked the postman. Rebels kidnapped a nurse."))
    assert found["attacked", "Attack"] == {("Assailant", "A dog"), ("Victim", "the postman")}
    assert found["kidnapped", "Kidnapping"] == {("ARG0", "Rebels"), ("ARG1", "a nurse")}


def test_chinese_reads_a_sense_lattice_and_keeps_its_sets_apart(chinese):
    text = "华东建设中标了总价3.2亿元的地铁项目。"
    assert read(chinese(text, types="fewfc")) == {("中标", "中标"): {("sub", "华东建设"), ("amount", "3.2亿元")}}
    assert chinese.model.config.use_lattice and chinese.tokenizer.lexicon.sense_count("打") > 5
    assert chinese.tokenizer.lexicon.sememes() == []


@pytest.mark.parametrize(
    ("language", "text"), [("en", "工厂昨夜起火，两人受伤。"), ("zh", "A fire broke out in the old mill.")]
)
def test_each_refuses_the_other_language(english, chinese, language, text):
    with pytest.raises(ValueError, match="cannot read"):
        {"en": english, "zh": chinese}[language](text)


def test_each_card_names_every_type_and_all_ready_weights_fit_their_share(english, chinese):
    for language, pipe in ("en", english), ("zh", chinese):
        card = (detectors.DETECTORS[language].folder / "README.md").read_text(encoding="utf-8")
        assert [kind for kind in pipe.model.config.type_names if kind not in card] == []
    files = [file for file in Path(detectors.__file__).parent.glob("*/*") if file.parent.name != "__pycache__"]
    assert sum(file.stat().st_size for file in files) <= 40_000_000


def test_it_saves_as_an_ordinary_checkpoint(english, tmp_path):
    english.save_pretrained(tmp_path)
    text = "Hackers stole the passwords."
    assert pipeline("event-detection", model=str(tmp_path))(text) == english(text) != []


def test_it_is_scored_only_on_the_set_of_types_that_the_data_has(cli, english, write_jsonl):
    text = "Hackers stole the passwords, and police arrested them."
    assert {"Databreach", "Arrest"} <= {event["type"] for event in english(text)}
    rows = write_jsonl([{"text": text, "events": [{"start": 8, "end": 13, "type": "Databreach"}]}])
    assert json.loads(cli("evaluate", "detector-en", rows))["classification_f1"] == 1


def test_extraction_takes_it_and_adds_negation():
    require_parsers()
    [chain] = Extractor(triggers="detector-en")(["The army did not attack the town."])
    assert [(event["type"], event["negated"]) for event in chain["events"]] == [("Attack", True)]


def test_extraction_counts_overlapping_triggers_of_two_sets_once(english):
    require_parsers()
    text = "Hackers demanded a ransom."
    assert {event["trigger"] for event in english(text)} == {"demanded", "demanded a ransom"}
    assert [event["predicate"] for event in next(Extractor(triggers="detector-en")([text]))["events"]] == ["demand"]


def test_training_goes_on_from_it(tmp_path):
    rows = [{"text": "Acme recalled its cars.", "events": [{"start": 5, "end": 13, "type": "Recall"}]}]
    settings = {"max_steps": 1, "save_strategy": "no"}
    graphbert.train("tlnn", train=rows, backbone="detector-en", output_dir=tmp_path, **settings)
    config = json.loads((tmp_path / "config.json").read_bytes())
    assert (config["type_groups"], config["type_sets"], config["roles"]) == ([["Recall"]], {}, {})
