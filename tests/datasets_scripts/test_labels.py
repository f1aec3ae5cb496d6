"""A conversion keeps the labels of its input, or names those that it leaves out."""

import json
import warnings

import pytest

from datasets_scripts import DataError, load
from tests.datasets_scripts.samples import SAMPLES, conllu_line, save

TEXT = "Ann stole data"
THEFT = {"start": 4, "end": 9, "type": "Theft"}
THIEF = {"role": "Thief", "text": "Ann", "start": 0, "end": 3}
CASIE_EVENT = {
    "subtype": "Theft",
    "realis": "Actual",
    "nugget": {"startOffset": 5, "endOffset": 10, "text": "stole"},  # off by one, as some published ones are
    "argument": [{"startOffset": 0, "endOffset": 3, "text": "Ann", "role": {"type": "Thief"}}],
}
CASIE = {"content": TEXT, "cyberevent": {"hopper": [{"events": [CASIE_EVENT]}]}}
WITH_ARGUMENTS = {
    "casie": CASIE,
    "ours": {"text": TEXT, "events": [THEFT | {"arguments": [{"role": "Thief", "start": 0, "end": 3}]}, THEFT]},
    "duee": {
        "text": TEXT,
        "event_list": [
            {
                **{"event_type": "Theft", "trigger": "stole", "trigger_start_index": 4},
                "arguments": [{"role": "Thief", "argument": "Ann", "argument_start_index": 0}],
            }
        ],
    },
    "fewfc": {
        "content": TEXT,
        "events": [
            {"type": "Theft", "mentions": [{"role": "Thief", "span": [0, 3]}, {"role": "trigger", "span": [4, 9]}]}
        ],
    },
    "casee": {
        "content": TEXT,
        "events": [
            {"type": "Theft", "trigger": {"span": [4, 9]}, "args": {"Thief": [{"span": [0, 3], "word": "Ann"}]}}
        ],
    },
    "omnievent": {
        "text": TEXT,
        "events": [
            {
                "type": "Theft",
                "triggers": [
                    {"position": [4, 9], "arguments": [{"role": "Thief", "mentions": [{"position": [0, 3]}]}]}
                ],
            }
        ],
    },
    "oneie": {
        "tokens": TEXT.split(),
        "entity_mentions": [{"id": "e", "start": 0, "end": 1}],
        "event_mentions": [
            {
                "event_type": "Theft",
                "trigger": {"start": 1, "end": 2},
                "arguments": [{"entity_id": "e", "role": "Thief"}],
            }
        ],
    },
    "dygie": {"sentences": [TEXT.split()], "events": [[[[1, "Theft"], [0, 0, "Thief"]]]]},
}
CEC = """<Body><Title>粮仓起火</Title><ReportTime>2024年3月1日 09:12</ReportTime><Content>
<Sentence><Event eid="e1"><Time tid="t1">昨夜</Time><Object sid="s1,s2">粮仓</Object><Denoter>起火</Denoter></Event>
  <Event eid="e2"><Denoter>倒塌</Denoter></Event></Sentence>
<Sentence><Event eid="e4"><Denoter/></Event><Event eid="e3"><Denoter>重建</Denoter></Event></Sentence></Content>
<eRelation relType="Causal" cause_eid="e1" effect_eid="e2,e3"/>
<eRelation relType="Follow" aevent_eid="e3" bevent_eid="e2"/>
<eRelation relType="Follow" aevent_eid="e4" bevent_eid="e2"/>
<eRelation relType="Accompany" accompanya_eid="e1" accompanyb_eid="e2"/></Body>"""


@pytest.fixture
def convert(cli, tmp_path):
    """The rows that `convert` writes for a file, and its warnings."""

    def convert(content, name="a.jsonl", *options):
        path = save(tmp_path, name, (content if isinstance(content, str) else json.dumps(content)).encode())
        with warnings.catch_warnings(record=True, action="always") as caught:
            cli("convert", path, "--output", tmp_path / "out.jsonl", *options)
        lines = (tmp_path / "out.jsonl").read_text(encoding="utf-8").splitlines()
        return list(map(json.loads, lines)), " ".join(str(warning.message) for warning in caught)

    return convert


@pytest.mark.parametrize("layout", WITH_ARGUMENTS)
def test_every_layout_keeps_a_triggers_arguments(convert, layout):
    [row], _ = convert(WITH_ARGUMENTS[layout])
    assert (row["text"], row["events"]) == (TEXT, [THEFT | {"arguments": [THIEF]}])


@pytest.mark.parametrize(
    "labels",
    [
        {"label": [[4, 9, "Theft"]]},
        {"labels": [[4, 9, "Theft"]]},
        {"entities": [{"id": 1, "label": "Theft", "start_offset": 4, "end_offset": 9}], "relations": []},
    ],
)
def test_doccanos_spans_are_triggers_though_the_first_text_has_none(convert, labels):
    rows, warned = convert(
        "\n".join(json.dumps({"text": TEXT, **one}) for one in ({name: [] for name in labels}, labels))
    )
    assert ([row["events"] for row in rows], warned) == ([[], [THEFT]], "")


def test_labels_in_no_known_layout_are_kept_as_meta(convert):
    [row], _ = convert({"text": TEXT, "label": ["crime"], "spans": [THEFT]})
    assert row["meta"] == {"label": ["crime"], "spans": [THEFT]}


@pytest.mark.parametrize(
    ("content", "name", "left_out"),
    [
        (json.dumps(CASIE, indent=1), "7.json", "'cyberevent.hopper.events.realis' (1)"),
        ({"text": TEXT, "events": [THEFT | {"polarity": "no"}]}, "a.jsonl", "'events.polarity' (1)"),
        ({"text": TEXT, "label": [[4, 9, "a"]], "Comments": ["b"]}, "a.jsonl", "'comments' (1)"),
        ({"context": ["a"], "candidates": ["b", "c"], "answer": 1}, "a.jsonl", "'answer' (1)"),
        ({"events": [{"predicate": "go", "tense": "past"}] * 2}, "a.jsonl", "'events.tense' (2)"),
        ({"sentences": ["Ann left."], "mood": "sad"}, "a.jsonl", "'mood' (1)"),
        ("subject,predicate,tense\nX,go,past\n", "a.csv", "the column 'tense' (1)"),
        ("Ann NNP O\nleft VBD B-a\n", "a.txt", "between a token and its tag (2)"),
        (conllu_line(1, "go", 0, "Frame=Motion"), "a.conllu", "MISC's Frame (1)"),
        (CEC, "a.xml", "links between events"),
    ],
    ids=range(10),
)
def test_what_rows_cannot_hold_is_named(convert, content, name, left_out):
    assert left_out in convert(content, name)[1]


@pytest.mark.parametrize("name", ["questions", "chains", "stories-csv", "story-cloze", "triggers", "duee", "fewfc"])
def test_a_file_that_is_read_whole_gets_no_warning(convert, name):
    assert convert(SAMPLES[name].text, SAMPLES[name].name)[1] == ""


def test_cec_chains_keep_causes_order_and_arguments(convert):
    [chain], warned = convert(CEC, "a.xml", "--format", "cec-chains")
    assert [tuple(link.values()) for link in chain["links"]] == [(0, 1, "cause"), (0, 2, "cause"), (1, 2, "before")]
    assert (chain["protagonist"], chain["meta"]) == ("粮仓", {"title": "粮仓起火", "date": "2024-03-01"})
    arguments = [[(one["role"], one["text"]) for one in event["arguments"]] for event in chain["events"]]
    assert arguments == [[("time", "昨夜"), ("subject", "粮仓")], [("subject", "粮仓")], []]
    assert (
        "Accompany links (1)" in warned and "Follow links to events that are missing or have no trigger (1)" in warned
    )


def test_an_argument_whose_offsets_hold_other_words_is_refused(write_jsonl):
    with pytest.raises(DataError, match="line 1: the argument is 'Ann', but 1:3 holds 'nn'"):
        load(write_jsonl([{"text": TEXT, "events": [THEFT | {"arguments": [THIEF | {"start": 1}]}]}]))
