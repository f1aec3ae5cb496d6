import json
import zipfile

import pytest

from datasets_scripts import DataError, kind_of, load
from datasets_scripts import corpora as homes

TEXT = "工厂起火他去世"
FIRE, DEATH = (2, 4, "Disaster:Fire-Start"), (5, 7, "人生-死亡")
TRIGGERS = [FIRE, DEATH]
TOKENS = ["工厂", "起火", "他", "去", "世"]
RECORDS = {
    "ours": {"text": TEXT, "events": [{"start": s, "end": e, "type": t} for s, e, t in TRIGGERS]},
    "duee": {
        "text": TEXT,
        "event_list": [{"event_type": t, "trigger": TEXT[s:e], "trigger_start_index": s} for s, e, t in TRIGGERS],
    },
    "fewfc": {
        "content": TEXT,
        "events": [
            {
                "type": t,
                "mentions": [{"span": [0, 2], "role": "sub"}, {"word": TEXT[s:e], "span": [s, e], "role": "trigger"}],
            }
            for s, e, t in TRIGGERS
        ],
    },
    "casee": {
        "content": TEXT,
        "events": [{"type": t, "trigger": {"span": [s, e], "word": TEXT[s:e]}} for s, e, t in TRIGGERS],
    },
    "omnievent": {
        "text": TEXT,
        "events": [{"type": t, "triggers": [{"trigger_word": TEXT[s:e], "position": [s, e]}]} for s, e, t in TRIGGERS],
    },
    "oneie": {
        "tokens": TOKENS,
        "sentence": "unused",
        "event_mentions": [
            {"event_type": FIRE[2], "trigger": {"text": "起火", "start": 1, "end": 2}},
            {"event_type": DEATH[2], "trigger": {"text": "去 世", "start": 3, "end": 5}},
        ],
    },
    "eeqa": {"sentence": TOKENS, "s_start": 10, "event": [[[11, FIRE[2]], [10, 10, "Place"]], [[13, 14, DEATH[2]]]]},
}
CEC = f"""<?xml version="1.0" encoding="UTF-8"?>
<Body><Title>标题</Title><Content><Paragraph>
  <Sentence>
    <Event><Location>工厂</Location>
      <Denoter type="{FIRE[2]}"> 起火</Denoter>
      <Sentence><Event>他
        <Denoter type="{DEATH[2]}">去世</Denoter><Denoter type="action"/></Event></Sentence>
    </Event>
  </Sentence>
</Paragraph></Content></Body>"""


def read(path, **options):
    rows = load(path, **options)
    assert kind_of(rows) == "triggers"
    return [(row["text"], row["events"] and [tuple(event.values())[:3] for event in row["events"]]) for row in rows]


@pytest.fixture
def write(tmp_path):
    def save(content, name="data.txt", **options):
        (tmp_path / name).write_text(content, **{"encoding": "utf-8", **options})
        return tmp_path / name

    return save


@pytest.mark.parametrize("layout", RECORDS)
def test_json_layouts_give_the_same_row(write_jsonl, layout):
    assert read(write_jsonl([RECORDS[layout]])) == [(TEXT, TRIGGERS)]


@pytest.mark.parametrize("prefixes", ["BI", "BE"])
@pytest.mark.parametrize("line", ["{0} {2}", "{0}\t{1}\t{2}", "{0} {1} {2}"])
def test_columns_give_the_same_row(write, prefixes, line):
    tags = [
        "O",
        "O",
        *(f"{prefix}-{FIRE[2]}" for prefix in prefixes),
        "O",
        *(f"{prefix}-{DEATH[2]}" for prefix in prefixes),
    ]
    sentence = "\n".join(
        line.format(token, index, tag) for index, (token, tag) in enumerate(zip(TEXT, tags, strict=True))
    )
    path = write(f"sid:doc\n{sentence}\n\n\n{sentence}", encoding="utf-8-sig", newline="\r\n")
    assert read(path) == [(TEXT, TRIGGERS)] * 2
    assert load(path)["id"] == ["doc-0", "doc-1"]


@pytest.mark.parametrize(
    "tags",
    [
        "O B-a I-a I-a,B-b B-a,B-b",
        "O B-a I-a E-a,S-b S-a,S-b",
        "O B-a M-a E-a,S-b S-a,S-b",
        "O B-a I-a L-a,U-b U-a,U-b",
    ],
)
def test_tag_schemes_agree(write, tags):
    path = write(
        "\n".join(map(" ".join, zip(["He", "stepped", "right", "down", "quitting"], tags.split(), strict=True)))
    )
    assert read(path) == [
        ("He stepped right down quitting", [(3, 21, "a"), (17, 21, "b"), (22, 30, "a"), (22, 30, "b")])
    ]


def test_litbank_triggers_are_untyped_tokens(write):
    path = write('"\tO\nShe\tO\nstopped\tEVENT\ncrying\tEVENT\n', "book.tsv")
    assert read(path) == [('" She stopped crying', [(6, 13, "Event"), (14, 20, "Event")])]


def test_dygie_offsets_count_from_the_documents_start(write_jsonl):
    document = {
        "doc_key": "d",
        "sentences": [["Hi", "."], ["He", "stepped", "down"]],
        "events": [[], [[[3, 4, "End"]]]],
    }
    assert read(write_jsonl([document])) == [("Hi .", []), ("He stepped down", [(3, 15, "End")])]


def test_cec_loses_its_indentation_and_nesting(write):
    assert read(write(CEC, "a.xml")) == [(TEXT, TRIGGERS)]
    untyped = "<Body><Sentence>New York\n <Denoter>起火</Denoter></Sentence></Body>"
    assert read(write(untyped, "b.xml")) == [("New York起火", [(8, 10, "Event")])]
    assert read(write("<Body><Sentence>Zoe\u0308 Li</Sentence></Body>", "c.xml")) == [("Zoe\u0308 Li", [])]


def test_a_first_row_without_events_hides_none_of_the_rest(write_jsonl):
    assert read(write_jsonl([{"text": "平安"}, RECORDS["duee"]])) == [("平安", None), (TEXT, TRIGGERS)]


@pytest.mark.parametrize(
    ("events", "message"),
    [
        ([{"trigger": "起火", "trigger_start_index": 1, "event_type": "a"}], "'起火', but 1:3 holds '厂起'"),
        ([{"start": 6, "end": 8}], "6:8 of 7 characters"),
        ([{"start": 2, "end": 2}], "end is exclusive"),
        ([{"start": 1.5, "end": 3}], "whole number"),
        ([{"start": 1, "end": 3, "type": ["a", "b"]}], "repeat the span"),
        ([{"start": 1}], "found no 'end'"),
        ([{"type": "a", "mentions": []}], "role 'trigger'"),
        (["起火"], "expected a text, and events"),
    ],
)
def test_a_bad_trigger_is_refused_with_its_place(write_jsonl, events, message):
    with pytest.raises(DataError, match=f"rows.jsonl, line 2: .*{message}"):
        load(write_jsonl([RECORDS["ours"], {"text": TEXT, "events": events}]))


@pytest.mark.parametrize(
    ("line", "message"), [("火 E-a", "continues no trigger"), ("火 X-a", "the tag 'X-a'"), ("火", "its tag")]
)
def test_a_bad_column_line_is_refused(write, line, message):
    with pytest.raises(DataError, match=f"line 3: .*{message}"):
        load(write(f"工 O\n厂 O\n{line}\n"))


def test_a_corrected_label_shows(write):
    for kind in "ab":
        assert read(write(f"火 S-{kind}\n")) == [("火", [(0, 1, kind)])]


def test_corpora_load_by_name(served, monkeypatch):
    folder, url = served
    (folder / homes.FEWFC_HOME).mkdir(parents=True)
    for part in "base", "trans":
        (folder / homes.FEWFC_HOME / f"train_{part}.json").write_text(json.dumps(RECORDS["fewfc"]) + "\n")
    names = [f"{number}.xml" for number in range(12)]
    with zipfile.ZipFile(folder / "cec.zip", "w") as archive:
        for name in names:
            archive.writestr(f"CEC-Corpus-0/CEC/火灾/{name}", CEC)
    monkeypatch.setattr(homes, "GITHUB", url)
    monkeypatch.setattr(homes, "CEC_URL", f"{url}/cec.zip")
    assert read("fewfc", split="train") == read("fewfc", split="train", encoding="gbk") == [(TEXT, TRIGGERS)] * 2
    with pytest.raises(DataError, match="splits train, test, and no validation"):
        load("fewfc", split="validation")
    ids = [name for split in ("train", "validation", "test") for name in load("cec", split=split)["id"]]
    assert sorted(ids) == sorted(load("cec")["id"]) == sorted(f"{number}-0" for number in range(12))
    assert [sorted(load("cec", split=split)["id"]) for split in ("validation", "test")] == [
        ["4-0", "8-0"],
        ["1-0", "7-0"],
    ]


def test_casie_and_geneva_download_by_name(served, monkeypatch):
    folder, url = served
    (folder / homes.GENEVA_HOME).mkdir(parents=True)
    (folder / homes.GENEVA_HOME / "val.json").write_text(json.dumps(RECORDS["oneie"]) + "\n")
    with zipfile.ZipFile(folder / "casie.zip", "w") as archive:
        for name in "10003", "10000", "10001":
            archive.writestr(f"CASIE-0/data/annotation/{name}.json", json.dumps({"content": name, "cyberevent": {}}))
    monkeypatch.setattr(homes, "GITHUB", url)
    monkeypatch.setattr(homes, "CASIE_URL", f"{url}/casie.zip")
    assert read("geneva", split="validation") == [(TEXT, TRIGGERS)]
    assert (len(load("casie")), load("casie", split="validation")["id"]) == (3, ["10003"])


def test_the_real_corpora(corpora):
    assert {homes.casie_split(name) for name in load(corpora / "casie", split="test")["id"]} == {"test"}
    assert {homes.cec_split(file.name) for file in corpora.glob("cec/validation/*/*")} == {"validation"}
    assert len(load(corpora / "fewfc", split="validation")) == 899
    assert sum(map(len, load(corpora / "litbank-events")["events"][:])) == 7849
