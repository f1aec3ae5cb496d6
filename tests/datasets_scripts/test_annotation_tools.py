"""doccano, Label Studio and brat: what they save is read, and what we write comes back whole."""

import json
from xml.etree import ElementTree

import pytest

from datasets_scripts import DataError, as_table, load, read_table, write_annotations
from graphbert.cli import main

TEXT = "🔥 Ann and Bo stole\r\nthe key on 𠮷日."


def span(words, **fields):
    return {"start": TEXT.index(words), "end": TEXT.index(words) + len(words), **fields}


ARGUMENTS = [
    span("Ann", role="ARG0"),
    span("Bo", role="ARG0"),
    span("Bo", role="Seen by: 2"),
    span("stole\r\nthe key", role="Act"),
]
EVENTS = [
    span("stole", type="Life:Petty theft", arguments=ARGUMENTS),
    span("stole", type="Take", arguments=[]),
    span("key", type="锁", arguments=[span("𠮷日", role="时间")]),
]
ROWS = [{"id": "../news.txt:1", "text": TEXT, "events": EVENTS}, {"id": "b", "text": "Calm.", "events": []}]
OUTPUTS = {"doccano": "a.jsonl", "label-studio": "a.json", "brat": "collection"}


def events_in(path):
    return [
        [
            (
                row["text"][event["start"] : event["end"]],
                event["type"],
                [(one["role"], one["text"]) for one in event["arguments"] or ()],
            )
            for event in row["events"]
        ]
        for row in read_table(path, "triggers").to_pylist()
    ]


@pytest.mark.parametrize("tool", OUTPUTS)
def test_what_is_written_is_read_back_whole(tmp_path, tool):
    assert write_annotations(ROWS, tmp_path / OUTPUTS[tool], tool) == 2
    assert read_table(tmp_path / OUTPUTS[tool]).to_pylist() == as_table(ROWS, "triggers").to_pylist()
    assert [path.name for path in tmp_path.iterdir()] == [OUTPUTS[tool]]


def test_doccano_counts_as_a_browser_does_and_takes_plain_spans_without_arguments(tmp_path):
    write_annotations([{"text": TEXT, "events": [span("Ann", type="A")]}], tmp_path / "a.jsonl", "doccano")
    assert json.loads((tmp_path / "a.jsonl").read_bytes())["label"] == [[3, 6, "A"]]
    assert events_in(tmp_path / "a.jsonl") == [[("Ann", "A", [])]]


def test_a_label_that_relations_only_lead_to_is_no_event_even_where_it_is_unlinked(tmp_path):
    person, theft = (
        {"id": a, "start_offset": a, "end_offset": b, "label": label}
        for a, b, label in ((0, 3, "PER"), (4, 9, "Theft"))
    )
    lines = [
        {"text": "Ann slept", "entities": [person], "relations": []},
        {"text": "Ann stole", "entities": [person, theft], "relations": [{"from_id": 4, "to_id": 0, "type": "Thief"}]},
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert events_in(tmp_path / "a.jsonl") == [[], [("stole", "Theft", [("Thief", "Ann")])]]


def exported(*annotations):
    return [{"id": 7, "data": {"text": "🔥 Ann stole"}, "predictions": [3], "annotations": list(annotations)}]


def marked(key, start, end, words, label):
    return {"id": key, "type": "labels", "value": {"start": start, "end": end, "text": words, "labels": [label]}}


def test_label_studios_export_gives_the_ground_truth_with_either_kind_of_offset(tmp_path):
    relation = {"type": "relation", "from_id": "a", "to_id": "b", "direction": "left", "labels": ["Thief"]}
    truth = {
        "ground_truth": True,
        "result": [marked("a", 2, 5, "Ann", "PER"), marked("b", 7, 12, "stole", "Theft"), relation],
    }
    (tmp_path / "a.json").write_text(json.dumps(exported({"result": []}, truth)))
    assert events_in(tmp_path / "a.json") == [[("stole", "Theft", [("Thief", "Ann")])]]


@pytest.mark.parametrize(
    ("annotations", "problem"),
    [
        ([{"result": [], "was_cancelled": True}], "skipped or not annotated"),
        ([{"result": []}, {"result": []}], "2 annotations"),
        ([{"result": [marked("a", 0, 3, "Ann", "PER")]}], "holds"),
        (
            [{"result": [marked("a", 2, 5, "Ann", "PER"), {"type": "relation", "from_id": "a", "to_id": "a"}]}],
            "no label",
        ),
    ],
)
def test_a_doubtful_label_studio_task_is_refused(tmp_path, annotations, problem):
    (tmp_path / "a.json").write_text(json.dumps(exported(*annotations)))
    with pytest.raises(DataError, match=f"item 1.*{problem}"):
        read_table(tmp_path / "a.json")


def test_convert_prints_the_interface_that_label_studio_needs(tmp_path, capsys):
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, ROWS)))
    assert not main(
        ["convert", str(tmp_path / "in.jsonl"), "--to", "label-studio", "--output", str(tmp_path / "a.json")]
    )
    view = ElementTree.fromstring(capsys.readouterr().out)
    assert {one.get("value") for one in view.iter("Label")} == {"Argument", "Life:Petty theft", "Take", "锁"}
    assert {one.get("value") for one in view.iter("Relation")} == {"ARG0", "Seen by: 2", "Act", "时间"}


def test_brats_nested_events_and_numbered_roles_are_read_and_the_cache_follows_the_text(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"Look:\r\nAnn and Bo saw it burn")  # annotated before it got these line ends
    lines = ["T1\tPER 6 9\tAnn", "T2\tPER 14 16\tBo", "T3\tSee 17 20\tsaw", "T4\tFire 24 28\tburn", "E1\tFire:T4 "]
    (tmp_path / "a.ann").write_text("\n".join([*lines, "E2\tSee:T3 Who:T1 Who2:T2 What:E1", "A1\tNegated E1"]))
    assert events_in(tmp_path) == [
        [("saw", "See", [("Who", "Ann"), ("Who", "Bo"), ("What", "burn")]), ("burn", "Fire", [])]
    ]
    assert len(load(tmp_path, "triggers")) == 1
    (tmp_path / "a.txt").write_text("Ann and Bo saw it burn")
    with pytest.raises(DataError, match=r"a\.ann, line 1.*other words"):
        load(tmp_path, "triggers")


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        ([ROWS[1], ROWS[1] | {"id": "B"}], "repeated"),
        ([{"text": TEXT, "events": [span("key", type="A", arguments=[{"role": "r", "text": "x"}])]}], "no offsets"),
    ],
)
def test_what_a_tool_cannot_hold_is_refused_and_nothing_is_written(tmp_path, rows, problem):
    with pytest.raises(DataError, match=problem):
        write_annotations(rows, tmp_path / "out", "brat")
    assert not list(tmp_path.iterdir())
