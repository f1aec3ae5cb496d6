import gzip
import json
import os
import pickle
import subprocess
import sys
from collections import Counter

import pytest

from datasets_scripts import DataError, kind_of, load, write_rows
from datasets_scripts.cloze import ClozeSettings, generate_questions
from datasets_scripts.events import event_text, normalize_event
from datasets_scripts.mcnc import MCNC, chains_of
from tests import tiny

ROWS = [
    {
        "id": "a",
        "context": ["Mia was hungry.", tiny.event("order soup")],
        "candidates": ["她吃了。", "She flew."],
        "label": 0,
    },
    {"id": "7", "context": ["It rained."], "candidates": ["a", "b", tiny.event("go", negated=True)], "label": 2},
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
CLOZE = (
    "InputStoryid,InputSentence1,InputSentence2,InputSentence3,InputSentence4,"
    "RandomFifthSentenceQuiz1,RandomFifthSentenceQuiz2,AnswerRightEnding\n"
    's1,Ola woke.,"She ran, fast.",She fell.,It hurt.,She laughed.,She cried.,2\n'
)


def loaded(path, content, **options):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load(path, **options).to_list()


def texts(events):
    return [event_text(event) for event in events]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bom.jsonl", "\ufeff" + LINES),
        ("crlf.jsonl", LINES.replace("\n", "  \r\n\r\n")),
        ("zipped.jsonl.gz", gzip.compress(LINES.encode())),
        ("array.json", json.dumps(ROWS, indent=2)),
        ("问题 [1]*.txt", LINES),
        ("loose.jsonl", LINES.replace('"id": "7"', '"note": 1, "ID": 7').replace('"label": 2', '"Label": "2"')),
    ],
)
def test_rows_as_people_save_them(tmp_path, name, content):
    rows = loaded(tmp_path / name, content)
    assert [(row["id"], texts(row["candidates"]), row["label"]) for row in rows] == [
        ("a", ["她吃了。", "She flew."], 0),
        ("7", ["a", "b", "X not go"], 2),
    ]


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz", "out.parquet"])
def test_written_rows_read_back_the_same(write_jsonl, tmp_path, name):
    rows = load(write_jsonl(ROWS))
    write_rows(rows, tmp_path / name)
    assert load(tmp_path / name).to_list() == rows.to_list()


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "out.jsonl").write_text("old")
    with pytest.raises(TypeError):
        write_rows([{"id": 1}, {"id": object()}], tmp_path / "out.jsonl")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.jsonl", "old")]


def test_a_corrected_label_shows_even_if_size_and_time_are_unchanged(write_jsonl):
    path = write_jsonl(ROWS)
    stamp = path.stat().st_mtime_ns
    assert load(path)["label"][:] == [0, 2]
    write_jsonl([ROWS[0] | {"label": 1}, ROWS[1]])
    os.utime(path, ns=(stamp, stamp))
    assert load(path)["label"][:] == [1, 2]


def test_the_builder_works_as_any_datasets_builder(write_jsonl):
    builder = MCNC(data_files={"train": str(write_jsonl(ROWS)), "test": str(write_jsonl(ROWS[:1], "test.jsonl"))})
    builder.download_and_prepare()
    assert builder.as_dataset().num_rows == {"train": 2, "test": 1}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"label": 3}, "label is 3; use the answer's index, from 0 to 2"),
        ({"label": -1}, "label is -1"),
        ({"label": True}, "label is True"),
        ({"label": 0.5}, "label is 0.5"),
        ({"candidates": ["one"], "label": 0}, "'candidates' has 1 events"),
        ({"context": []}, "'context' has 0 events"),
        ({"context": "It rained."}, "'context' must be a list"),
        ({"context": ["  "]}, "an event needs a predicate"),
        ({"context": [{"subject": "X"}]}, "an event needs a predicate"),
        ({"context": [{"predicate": "go", "role": "agent"}]}, "role is 'agent'"),
        ({"context": [{"predicate": "go", "negated": "maybe"}]}, "negated is 'maybe'"),
        ({"context": ["a" * 10_001]}, "an event's text has 10,001 characters"),
    ],
)
def test_a_bad_row_is_named_by_file_and_line(write_jsonl, change, message):
    with pytest.raises(DataError, match=f"rows.jsonl, line 2: {message}"):
        load(write_jsonl([ROWS[0], ROWS[1] | change]))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", LINES + '{"context": [', "line 3: not valid JSON"),
        ("a.jsonl", LINES + "[" * 100_000, "line 3: JSON nested too deeply"),
        ("a.jsonl", LINES.encode("gbk"), "--encoding"),
        ("a.jsonl", LINES.encode("utf-16"), "--encoding"),
        ("a.jsonl", "", "holds no rows"),
        ("a.jsonl", '{"question": 1}', "no known layout starts with the fields question"),
        ("a.jsonl.gz", gzip.compress(LINES.encode())[:-9], "cut short"),
        ("a.parquet", "PAR1", "not a whole Parquet file"),
        ("a.csv", CLOZE.replace('"', ""), "line 2: 9 cells under a header of 8"),
        ("a.csv", CLOZE.replace(",2\n", ",0\n"), "line 2: AnswerRightEnding is '0'"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_bad_file_names_the_cause(tmp_path, name, content, message):
    with pytest.raises(DataError, match=message):
        loaded(tmp_path / name, content)


def test_another_encoding_is_read_when_named(tmp_path):
    assert loaded(tmp_path / "a.jsonl", LINES.encode("gbk"), encoding="gbk") == loaded(tmp_path / "b.jsonl", LINES)


@pytest.mark.parametrize(
    "content",
    [
        CLOZE,
        "Story Cloze,,,\r\n\r\n" + CLOZE.upper()[:135] + CLOZE[135:] + ",,,,,,,\n",
        CLOZE.replace(",", ";").replace("ran;", "ran,"),
    ],
    ids=["clean", "titled", "semicolons"],
)
def test_story_cloze(tmp_path, content):
    (row,) = loaded(tmp_path / "cloze.csv", content)
    assert (row["id"], row["label"], texts(row["candidates"])) == ("s1", 1, ["She laughed.", "She cried."])
    assert texts(row["context"]) == ["Ola woke.", "She ran, fast.", "She fell.", "It hurt."]


@pytest.mark.parametrize("protocol", [0, 1, 2, 4])
def test_nyt_pickles(tmp_path, protocol):
    context = [
        ("pick+up", "pick+up", "subj", "judge", "case", None),
        ["talk", "talk", "prep_to", "jury", None, "judge"],
    ]
    choices = [("rule", "rule", "subj", "judge", None, None), ("elect", "elect", "obj", None, "judge", None)]
    (row,) = loaded(tmp_path / "corpus_index_dev.txt", pickle.dumps([(context, choices, 1)], protocol))
    assert texts(row["context"] + row["candidates"]) == ["X pick up case", "jury talk to X", "X rule", "elect X"]
    assert [event["role"] for event in row["context"] + row["candidates"]] == ["subj", "iobj", "subj", "obj"]
    assert row["label"] == 1


def test_a_pickle_from_python_2_may_hold_non_ascii_text(tmp_path):
    event = b"(S'saut\\xc3\\xa9'\nNS'subj'\nNNNt"
    (row,) = loaded(tmp_path / "dev", b"(lp0\n((" + event + b"l(" + event * 2 + b"lI1\nta.")
    assert texts(row["context"]) == ["X sauté"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pickle.dumps([Counter()]), "names collections.Counter"),
        (pickle.dumps([([("go",)], [], 0)]), "question 1: expected"),
        (pickle.dumps(list(range(99)))[:-5], "refused as a pickle"),
    ],
    ids=["class", "shape", "cut"],
)
def test_a_bad_pickle_is_refused(tmp_path, content, message):
    with pytest.raises(DataError, match=message):
        loaded(tmp_path / "dev", content)


def test_a_folder_is_read_by_kind_and_split(write_jsonl, tmp_path):
    write_jsonl(ROWS, "corpus/questions.train.jsonl")
    write_jsonl(ROWS[:1], "corpus/questions.dev.jsonl")
    write_jsonl(tiny.script_chains(3), "corpus/chains.train.jsonl")
    folder = tmp_path / "corpus"
    assert len(load(folder, "questions", split="validation")) == 1
    assert kind_of(load(folder, "chains", split="train")) == "chains"
    with pytest.raises(DataError, match="choose one with --split"):
        load(folder, "questions")
    with pytest.raises(DataError, match="holds questions, where chains are needed"):
        load(folder, "chains", split="validation")


def test_generated_questions_are_seeded_and_never_repeat_the_answer():
    chains = tiny.chain_dataset(tiny.script_chains(200))
    first, again, other = (
        list(generate_questions(chains, ClozeSettings(max_context=2, seed=seed))) for seed in (1, 1, 2)
    )
    assert first == again != other
    for question, chain in zip(first, chains, strict=True):
        assert [*question["context"], question["candidates"][question["label"]]] == chain["events"][-3:]
        assert len(set(texts(question["candidates"]))) == 5
    assert min(Counter(question["label"] for question in first)[label] for label in range(5)) > 25
    assert chains_of(tiny.question_dataset(first))["events"][:] == [events[-3:] for events in chains["events"]]


def test_sentences_and_fields_are_not_each_others_distractors():
    stories = [{"id": "s", "events": [f"Start {i}.", f"End {i}."]} for i in range(20)]
    for question in generate_questions(tiny.chain_dataset(tiny.script_chains() + stories), ClozeSettings()):
        assert {event["predicate"] is None for event in question["candidates"]} == {question["id"] == "s"}


def test_questions_hold_only_factual_events_unless_asked(cli, write_jsonl, tmp_path):
    chains = [{"events": [f"go {i}", f"eat {i}", {"predicate": f"pay{i}", "modality": "intended"}]} for i in range(9)]
    for options, answer in ([], "eat 0"), (["--modal"], "pay0"):
        cli("questions", write_jsonl(chains), "--output", tmp_path / "out.jsonl", *options)
        question = load(tmp_path / "out.jsonl")[0]
        assert texts(question["candidates"])[question["label"]] == answer


def test_too_few_events_for_the_candidates_is_an_error():
    with pytest.raises(DataError, match="too few different events for 5 candidates"):
        list(generate_questions(tiny.chain_dataset([{"id": "a", "events": ["a", "b", "c"]}]), ClozeSettings()))


def test_granroth_wilding_and_clarks_rules():
    common = [tiny.event(f"common{i}") for i in range(10)]
    chains = [
        {
            "id": str(i),
            "events": [*common, *(tiny.event(f"{verb}{i} friend{i}") for verb in ("meet", "call", "meet", "thank"))],
        }
        for i in range(8)
    ]
    questions = list(generate_questions(tiny.chain_dataset(chains), ClozeSettings(rules="granroth-wilding")))
    assert len(questions) == 8
    for i, question in enumerate(questions):
        assert [event["predicate"] for event in question["context"]] == [f"meet{i}", f"call{i}"]
        assert question["candidates"][question["label"]]["predicate"] == f"thank{i}"
        assert len({event["predicate"] for event in question["candidates"]}) == 5
        assert {event["object"] for event in question["candidates"]} == {f"friend{i}"}


def test_a_missing_role_comes_from_the_protagonists_place():
    assert normalize_event({"subject": "police", "predicate": "arrest", "object": "X"})["role"] == "obj"


def test_reading_imports_no_heavy_library(write_jsonl, tmp_path):
    script = "import sys, datasets_scripts.cloze, datasets_scripts as d; "
    script += "d.write_rows(d.read_table(sys.argv[1]), sys.argv[2]); "
    script += "print(*{'torch', 'graphbert', 'tlnn', 'datasets'} & set(sys.modules))"
    command = [sys.executable, "-c", script, write_jsonl(ROWS), tmp_path / "out.parquet"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip() == ""


def test_the_real_corpora_load_whole(corpora):
    assert len(load(corpora / "roc-mcnc", "questions", split="validation")) == 2095
    assert len(load(corpora / "story-cloze", split="validation")) == 1871
    assert len(load(corpora / "rocstories", "chains", split="validation")) == 3294
