import pandas as pd
import pytest

from datasets_scripts import load
from graphbert.extraction import Extractor

pytestmark = pytest.mark.usefixtures("parsers")

DOCUMENTS = [
    {
        "id": "a",
        "text": "Ann Reed left Leeds. She moved to Paris last Tuesday because she lost her job.",
        "date": "2024-03-14",
    },
    {"id": "b", "text": "Tom and Bill laughed.", "type": "memo", "pages": 2, "tags": ["x"]},
]


def test_a_row_for_each_event():
    rows = Extractor().to_table(DOCUMENTS).set_index("predicate")
    assert list(rows.index) == ["leave", "lose", "move", "laugh"]
    names = ["chain", "event", "subject", "subject_name", "place", "time", "event_date", "caused_by", "cues", "date"]
    expected = ["a", 2, "X", "Ann Reed", "to Paris", "last Tuesday", "2024-03-12", "1", "because", "2024-03-14"]
    assert list(rows.loc["move", names]) == expected
    assert list(rows.loc["laugh", ["subject_name", "meta_type", "pages", "tags"]]) == ["Tom; Bill", "memo", 2, '["x"]']


@pytest.mark.parametrize(("name", "read"), [("out.csv", pd.read_csv), ("events.parquet", pd.read_parquet)])
def test_the_command_writes_the_table(cli, write_jsonl, tmp_path, name, read):
    cli("extract", write_jsonl(DOCUMENTS), "--output", tmp_path / name)
    written, expected = read(tmp_path / name), Extractor().to_table(DOCUMENTS)
    assert list(written.columns) == list(expected.columns)
    for column in ("predicate", "subject_name", "negated", "start"):
        assert list(written[column]) == list(expected[column])


@pytest.mark.filterwarnings("ignore")
def test_the_table_reads_back_as_chains(cli, write_jsonl, tmp_path):
    cli("extract", write_jsonl(DOCUMENTS), "--output", tmp_path / "out.csv")
    assert [len(chain["events"]) for chain in load(tmp_path / "out.csv")] == [3, 1]


def test_no_events_give_the_columns_alone():
    table = Extractor().to_table(["Hello."])
    assert (len(table), "predicate" in table) == (0, True)
