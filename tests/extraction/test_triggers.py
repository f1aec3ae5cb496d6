import pytest

from datasets_scripts.events import event_text
from graphbert.extraction import Extractor

pytestmark = pytest.mark.usefixtures("parsers")


def extract(monkeypatch, text, *triggers):
    """With a detector that finds just these (word, type, score). The tutorial's test uses a trained one."""
    found = [
        {"start": text.index(word), "end": text.index(word) + len(word), "type": kind, "score": score}
        for word, kind, score in triggers
    ]
    monkeypatch.setattr(Extractor, "_detector", staticmethod(lambda texts: [found for _ in texts]))
    [chain] = Extractor(triggers="model")([text], on_error=pytest.fail)
    return [(event_text(event), event["type"]) for event in chain["events"]]


def test_triggers_pick_the_events_and_the_parse_gives_their_participants(monkeypatch):
    text = "工厂发生火灾。消防员赶到现场，迅速将大火扑灭，并救出两名老人。"
    triggers = [("扑灭", "Rescue", 0.9), ("扑灭", "Fire", 0.6), ("火灾", "Fire", 0.9), ("救", "Rescue", 0.8)]
    assert extract(monkeypatch, text, *triggers) == [
        ("工厂 火灾", "Fire"),
        ("X 扑灭 大火", "Rescue"),
        ("X 救 老人", "Rescue"),
    ]


@pytest.mark.parametrize(
    "text", ["工厂起火，未造成人员伤亡。", "工厂起火，目前尚无人员伤亡报告。", "工廠起火，無傷亡。"]
)
def test_a_trigger_is_negated_as_a_verb_is(monkeypatch, text):
    def detector(texts):
        return [
            [
                {"start": text.index(word), "end": text.index(word) + 2, "type": "Fire", "score": 1}
                for word in ("起火", "伤亡")
            ]
            for text in texts
        ]

    monkeypatch.setattr(Extractor, "_detector", staticmethod(detector))
    [chain] = Extractor(triggers="model")([text], on_error=pytest.fail)
    assert [(event["predicate"], event["negated"]) for event in chain["events"]] == [("起火", False), ("伤亡", True)]


def test_english_triggers_are_lemmas(monkeypatch):
    text = "Tom did not step down. Police arrested him after the attack."
    triggers = [("step down", "Quit", 1), ("arrested", "Arrest", 1), ("attack", "Attack", 1)]
    assert [words for words, _ in extract(monkeypatch, text, *triggers)] == [
        "X not step down",
        "attack",
        "police arrest X after attack",
    ]
