"""Tables of text: stray quotes, events by the row, and the text's column."""

import pandas as pd
import pytest

from datasets_scripts import DataError, load, read_table
from datasets_scripts.documents import stream_documents
from datasets_scripts.events import event_text
from tests.datasets_scripts.samples import save

EVENTS = """{0}subject,predicate,object,preposition,indirect object,role,negated,modality,text
{1}X,pay,,for,soup,subj,TRUE,,"She did not pay,
sadly."
{2}police,talk,,to,X,iobj,0,possible,
{3}it,rain,,,,,,,
"""


def streamed(tmp_path, name, content, **options):
    items = stream_documents(save(tmp_path, name, content.encode()), **options)
    return [str(item).split(": ")[0][-6:] if isinstance(item, DataError) else item["text"] for item in items]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ('b,"Mia left\nc,Tom came\nd,It rained\n', ["line 2", "Tom came", "It rained"]),
        ('b,"Mia left\nc,Tom came\nd,"It\nrained"\ne,""\n', ["line 2", "Tom came", "It\nrained", ""]),
        ('b,"Stop," Tom said\nc,He is 6" tall\n', ["line 2", 'He is 6" tall']),
        ('b,"Mia left\nc,Tom",x\nd,It rained\n', ["line 2", "line 3", "It rained"]),
    ],
)
def test_a_stray_quote_spoils_only_its_own_row(tmp_path, rows, expected):
    assert streamed(tmp_path, "a.csv", f"id,text\n{rows}") == expected
    with pytest.raises(DataError, match="line 2: a stray quotation mark"):
        load(tmp_path / "a.csv")


@pytest.mark.parametrize(
    "texts", [['"Stop," Tom said', "Mia left"], ['"Mia left', "Tom came"], ['"Stop now.', "Go home.", 'Sleep."']]
)
def test_between_tabs_quotes_are_the_texts_own(tmp_path, texts):
    assert streamed(tmp_path, "a.tsv", "id\ttext\n" + "".join(f"a\t{text}\n" for text in texts)) == texts


def test_a_spreadsheets_quoted_cell_between_tabs(tmp_path):
    assert streamed(tmp_path, "a.tsv", 'id\ttext\na\t"""Stop,""\nTom said"\n') == ['"Stop,"\nTom said']


@pytest.mark.parametrize(
    "columns",
    [
        ("chain_id,", "a,", "a,", "b,"),
        ("Document,", "a,", ",", "b,"),
        ("id,", "a,", "a,", "b,"),
        ("id,story,", "1,a,", "2,a,", "3,b,"),
        ("doc,protagonist,", "d,Mia,", "d,Mia,", "d,sky,"),
        ("", "", "", ",,,,,,,,\n"),
    ],
)
def test_a_table_of_events_keeps_every_field_and_its_chains_apart(tmp_path, columns):
    chains = read_table(save(tmp_path, "a.csv", EVENTS.format(*columns).encode()))["events"].to_pylist()
    assert [list(map(event_text, chain)) for chain in chains] == [
        ["X not pay for soup", "police talk to X"],
        ["it rain"],
    ]
    assert [(event["role"], event["modality"]) for event in chains[0]] == [("subj", None), ("iobj", "possible")]
    assert chains[0][0]["text"] == "She did not pay,\nsadly."


def test_a_chains_rows_need_not_be_adjacent(write_jsonl):
    rows = [{"chain": chain, "predicate": verb} for chain, verb in [(1, "go"), (2, "eat"), (1, "stay")]]
    chains = load(write_jsonl(rows))
    assert [(row["id"], list(map(event_text, row["events"]))) for row in chains] == [
        ("1", ["go", "stay"]),
        ("2", ["eat"]),
    ]


def test_the_texts_field_can_be_named_and_the_others_are_meta(tmp_path, cli):
    path = save(tmp_path, "a.csv", b"Headline,Body,Date,Text\nFire,The mill burnt.,2024-03-01,x\n")
    frame = pd.read_csv(path, parse_dates=["Date"]).assign(page=float("nan"))
    cli("convert", path, "--text-field", "body", "--output", tmp_path / "out.jsonl")
    for [document] in stream_documents(path, text_field="Body"), stream_documents(tmp_path / "out.jsonl"):
        assert document["text"] == "The mill burnt."
        assert document["meta"] == {"headline": "Fire", "date": "2024-03-01", "other_text": "x"}
    [document] = stream_documents(frame, text_field="Body")
    assert (document["text"], document["meta"]["date"]) == ("The mill burnt.", "2024-03-01T00:00:00")
    assert load(path, text_field="headline")["text"][:] == ["Fire"]
    [error] = stream_documents(frame, text_field="bdy")
    assert "no field 'bdy' among headline, body" in str(error)
