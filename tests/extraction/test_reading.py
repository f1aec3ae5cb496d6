"""What the default chains say. The sentences are model-written."""

import pytest

from datasets_scripts.events import event_text
from graphbert.extraction import Extractor, read_events

pytestmark = pytest.mark.usefixtures("parsers")


def chain_of(text, **meta):
    [chain] = Extractor()([{"text": text, **meta}], on_error=pytest.fail)
    return chain


def event_of(text, predicate, **meta):
    [event] = [event for event in chain_of(text, **meta)["events"] if event["predicate"] == predicate]
    return event


def told(text):
    return "; ".join(event_text({**event, "modality": None}) for event in read_events(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A barn burned down. Police closed the road. One horse died.", "barn burn down; police close road; horse die"),
        ("Boil water", "X boil water"),
        ("The shed caught fire.", "X catch fire"),
        ("order food", "X order food"),
        ("Rinse the cup. Dust with cocoa.", "X rinse cup; X dust with cocoa"),
        ("Bank cuts jobs", "X cut job"),
        ("Teacher Wins National Prize", "X win prize"),
        ("Tom was bitten by a dog", "dog bite X"),
        ("A dog bit X", "dog bite X"),
        ("X was arrested", "arrest X"),
        ("Mia thanked X", "someone thank X"),
        ("Mia was not hungry but she paid", "X not be hungry; X pay"),
        ("An explosion occurred in Leeds.", "explosion in leeds"),
        ("The FBI arrested Tom. He confessed.", "fbi arrest X; X confess"),
        ("Firefighters prevented the smoke from spreading.", "firefighter prevent X; X not spread"),
        ("After she left a clinic, Ann Reed flew home.", "X leave clinic; X fly home"),
        ("Helicopters ferried the injured to hospital.", "X ferry injured to hospital"),
        ("由于管道老化，燃气泄漏。", "X 老化; 燃气 泄漏"),
        ("小王没能付钱", "X 不 付钱"),
        ("小王不得不付钱", "X 付钱"),
        ("四川发生6级地震", "X 地震"),
        ("关闭电源", "X 关闭 电源"),
    ],
)
def test_events(text, expected):
    assert told(text) == expected


@pytest.mark.parametrize(
    ("text", "predicate", "negated", "modality"),
    [
        ("She was unable to board.", "board", True, None),
        ("He denied forging the letter.", "forge", True, None),
        ("Tom did not sing, nor did I dance.", "dance", True, None),
        ("No injuries were reported.", "injury", True, None),
        ("He not only sang but danced.", "sing", False, None),
        ("She managed to escape.", "escape", False, None),
        ("She did not manage to escape.", "escape", True, None),
        ("The union cancelled the strike.", "strike", True, None),
        ("He denied ignoring several warnings.", "warning", False, None),
        ("The crash did not cause a fire.", "fire", True, None),
        ("He still isn ’ t convinced.", "convince", True, None),
        ("The firm would not comment.", "comment", True, None),
        ("Acme may recall the cars.", "recall", False, "possible"),
        ("Police believe that he fled.", "flee", False, "possible"),
        ("If he won, he would buy a boat.", "win", False, "conditional"),
        ("If he won, he would buy a boat.", "buy", False, "conditional"),
        ("The council will close the pool and sell it.", "sell", False, "future"),
        ("They yearned to emigrate.", "emigrate", False, "intended"),
        ("Did she sign it?", "sign", False, "questioned"),
        ("他买不起汽车。", "买", True, None),
        ("事故未造成人员伤亡。", "伤亡", True, None),
        ("现场无人受伤。", "受伤", True, None),
        ("不久，他离开了北京。", "离开", False, None),
        ("未系安全带的司机受伤了。", "受伤", False, None),
        ("如果下雨，比赛就推迟。", "推迟", False, "conditional"),
        ("公司计划收购一家银行。", "收购", False, "intended"),
    ],
)
def test_factuality(text, predicate, negated, modality):
    event = event_of(text, predicate)
    assert (event["negated"], event["modality"]) == (negated, modality)


@pytest.mark.parametrize(
    ("text", "predicate", "expected"),
    [
        (
            "The FBI arrested two suspects and a driver in Miami on Monday.",
            "arrest",
            {"subject": ["The FBI"], "object": ["two suspects", "a driver"], "place": ["Miami"], "time": ["Monday"]},
        ),
        ("The site crashed for 47 minutes.", "crash", {"subject": ["The site"], "time": ["for 47 minutes"]}),
        ("Power was restored by 20:10.", "restore", {"object": ["Power"], "time": ["by 20:10"]}),
        (
            "FreshFields halted production and its chief executive, Tom Baker, resigned.",
            "resign",
            {"subject": ["its chief executive"]},
        ),
        ("昨天下午，成都市发生火灾。", "火灾", {"place": ["成都市"], "time": ["昨天下午"]}),
    ],
)
def test_arguments_are_as_written(text, predicate, expected):
    found = {}
    for argument in event_of(text, predicate)["arguments"]:
        assert text[argument["start"] : argument["end"]] == argument["text"]
        found.setdefault(argument["role"], []).append(argument["text"])
    assert found == expected


@pytest.mark.parametrize(
    ("text", "date"),
    [
        ("The mine closed last Tuesday.", "2024-03-12"),
        ("The mine closed on Thursday.", "2024-03-14"),
        ("The mine closed last Thursday.", "2024-03-07"),
        ("The mine will close on Monday.", "2024-03-18"),
        ("The mine closed on March 14.", "2024-03-14"),
        ("The mine closed in November.", "2023-11"),
        ("The mine closed two days ago.", "2024-03-12"),
        ("The mine closed for 47 minutes.", None),
        ("工厂上周二关闭了。", "2024-03-05"),
        ("工厂于29日关闭。", "2024-02-29"),
        ("工厂去年五月关闭了。", "2023-05"),
    ],
)
def test_dates_count_from_the_documents(text, date):
    event = event_of(text, "close" if text.isascii() else "关闭", date="2024-03-14")  # a Thursday
    assert [argument["value"] for argument in event["arguments"] if argument["role"] == "time"] == [date]


def test_no_date_is_guessed_without_the_documents():
    assert event_of("The mine closed last Tuesday.", "close")["arguments"][-1]["value"] is None


@pytest.mark.parametrize(
    ("text", "order", "links"),
    [
        (
            "It recalled its spinach after an outbreak sickened 54.",
            "outbreak sicken recall",
            ["0 cause 1", "1 before 2"],
        ),
        ("The camp was abandoned because of a storm.", "storm abandon", ["0 cause 1"]),
        ("The drought led to a famine.", "drought famine", ["0 cause 1"]),
        ("It rained, so we left.", "rain leave", ["0 cause 1"]),
        ("Ann resigned. She had lost the vote.", "lose vote resign", ["0 before 2"]),
        ("He retired in 1990. He joined the firm in 1950.", "join retire", []),
        ("The leak may have caused the explosion.", "leak cause explosion", []),
        ("短路导致火灾。", "短路 火灾", ["0 cause 1"]),
        ("他今天辞职了。此前他输掉了房子。", "输掉 辞职", ["0 before 1"]),
    ],
)
def test_order_and_links(text, order, links):
    chain = chain_of(text)
    assert " ".join(event["predicate"] for event in chain["events"]) == order
    assert [f"{link['source']} {link['type']} {link['target']}" for link in chain["links"] or []] == links
    assert all(link["cue"] in text for link in chain["links"] or [])


@pytest.mark.parametrize(
    ("text", "protagonist"),
    [
        ("The contractor dug a trench. He hit a pipe. He apologised.", "contractor"),
        ("Acme Corp bought a mill. The company hired staff. It raised wages.", "Acme Corp"),
        ("Nina and Paul rented a van. They drove north. They camped.", "Nina and Paul"),
        ("A man robbed a shop. The suspect dropped a glove. He fled.", "man"),
    ],
)
def test_coreference(text, protagonist):
    chain = chain_of(text)
    assert (chain["protagonist"], [event["subject"] for event in chain["events"]]) == (protagonist, ["X"] * 3)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Ann wasn’t invited. She complained.", ["invited", "complained"]),
        ("Ann was not in-\nvited. She\ncomplained.", ["in-\nvited", "complained"]),
        (
            "# Notes\n- Ann was **not** [invited](https://example.org/a).\n- She _complained_.",
            ["invited", "complained"],
        ),
        ("Ann wasn&#39;t invited.[1] She complained.² https://example.org/ann-left", ["invited", "complained"]),
        ("<p>Ann was <b>not</b> in\xadvited.</p><p>She\xa0com\u200bplained.</p>", ["in\xadvited", "com\u200bplained"]),
    ],
)
def test_text_as_it_comes(text, words):
    events = chain_of(text)["events"]
    assert [event_text(event) for event in events] == ["not invite X", "X complain"]
    assert [text[event["start"] : event["end"]] for event in events] == words


def test_people_of_one_head_noun_are_kept_apart():
    assert told("事故未造成人员死亡。消防人员赶到现场，扑灭了大火。").startswith("事故; 人员 不 死亡; X 赶到")


def test_a_headline_ends_at_its_line():
    assert told("Old bridge collapses\nThe council met.") == "bridge collapse; council meet"


def test_traditional_chinese_is_read_as_simplified():
    text = "銀行關閉了分行。"
    event = event_of(text, "关闭")
    assert (text[event["start"] : event["end"]], event["arguments"][0]["text"]) == ("關閉", "銀行")


def test_in_front_of_a_door_is_no_time():
    assert not chain_of("一辆货车行驶至学校门前，撞上了护栏。")["links"]
