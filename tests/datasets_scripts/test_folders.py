"""Which of a folder's files are read, and which may be written."""

import json
import warnings

import pytest

from datasets_scripts import DataError, load, read_table
from datasets_scripts.documents import stream_documents
from tests import tiny
from tests.datasets_scripts.samples import save


@pytest.fixture
def read(tmp_path):
    """The names of the files that are read from a folder of these, each with one chain."""

    def read(names, split=None):
        for name in names.split():
            save(tmp_path, name, json.dumps({"id": name, "events": ["a"]}).encode())
        return " ".join(read_table(tmp_path, "chains", split=split)["id"].to_pylist())

    return read


@pytest.mark.parametrize(
    ("names", "split", "expected"),
    [
        ("cafe.jsonl driving-test.jsonl train-ride.jsonl", "train", None),
        ("cafe.jsonl test-drive.jsonl train-ride.jsonl", None, None),
        ("license/a.jsonl license-renewal.jsonl readme.jsonl", None, None),
        ("extra.jsonl train.jsonl", "train", None),
        ("extra.jsonl test.jsonl train.jsonl", "all", None),
        ("validation.jsonl", None, None),
        ("more/train-2.jsonl test.jsonl train.jsonl", "train", "more/train-2.jsonl train.jsonl"),
        ("more/train_b.jsonl.gz test.jsonl train.jsonl", "train", "more/train_b.jsonl.gz train.jsonl"),
        ("news_dev.jsonl news_test_final.jsonl", "validation", "news_dev.jsonl"),
        ("test/train-ride.jsonl train/driving-test.jsonl", "test", "test/train-ride.jsonl"),
        ("train-rides/test.jsonl train-rides/train.jsonl", "test", "train-rides/test.jsonl"),
    ],
)
def test_no_file_is_passed_over_for_a_word_in_its_name(read, names, split, expected):
    with warnings.catch_warnings(action="error"):
        assert read(names, split) == (expected or names)


@pytest.mark.parametrize(
    ("names", "passed_over"),
    [
        ("train.jsonl test.jsonl extra.jsonl", "extra.jsonl: no split is named"),
        ("train.jsonl test.jsonl official/train_base.json", "train_base.json: taken for another copy"),
        ("wiki_train.jsonl news_test.jsonl", "news_test.jsonl: named for another split"),
    ],
)
def test_a_file_that_is_passed_over_in_doubt_is_named(read, names, passed_over):
    with pytest.warns(UserWarning, match=passed_over):
        assert read(names, "train") == names.split()[0]


@pytest.mark.parametrize(
    ("names", "split", "message"),
    [
        ("train.jsonl test.jsonl extra.jsonl", None, "holds the splits train, test; choose one"),
        ("news_train.jsonl news_test.jsonl extra.jsonl", None, "holds the splits train, test; choose one"),
        ("train.jsonl", "test", "only the split train, and no test"),
        ("train.jsonl other.jsonl", "validation", "only the split train, and no validation"),
        ("news_train.jsonl", "validation", "only the split train"),
        ("train/a.jsonl", "dev", "only the split train"),
        ("test.jsonl", "train", "only the split test, and no train"),
        ("a.jsonl", "tset", "unknown split 'tset'"),
    ],
)
def test_one_split_is_never_given_for_another(read, names, split, message):
    with pytest.raises(DataError, match=message):
        read(names, split)


def test_a_file_of_another_kind_hides_no_split(read, tmp_path):
    save(tmp_path, "notes.txt", b"Collected in May.")
    with pytest.raises(DataError, match="only the split train"):
        read("news_train.jsonl", "test")


def test_a_named_file_is_read_unless_it_is_no_test_data(write_jsonl):
    path = write_jsonl([{"events": ["a"]}], "train.jsonl")
    assert len(read_table(path, split="validation")) == 1
    with pytest.raises(DataError, match="named for the split train, not test"):
        read_table(path, split="test")


def test_only_licences_and_readmes_are_no_documents(tmp_path):
    kept = ["LICENSE-renewal.txt", "license-renewal.txt", "linked/a.txt", "readme-first-day.txt"]
    for name in *kept[:2], kept[3], "LICENSE", "LICENSE-MIT.txt", "licence.txt", "README.zh.md", "readme.md", ".a.txt":
        save(tmp_path / "in", name, b"Mia left.")
    (tmp_path / "in/linked").symlink_to(save(tmp_path / "elsewhere", "a.txt", b"Tom came.").parent)
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "in")
    assert [document["id"] for document in stream_documents(tmp_path / "in")] == kept
    assert load(tmp_path / "in")["id"][:] == kept


@pytest.mark.parametrize("command", ["convert", "questions", "extract"])
def test_a_command_never_replaces_its_input(command, cli, write_jsonl, tmp_path, monkeypatch):
    rows = [{"sentences": [f"Mia woke at {hour}.", f"She left at {hour}."]} for hour in range(9)]
    path = write_jsonl(rows, "in/a.jsonl")
    before = path.read_bytes()
    (tmp_path / "link").symlink_to(path.parent)
    monkeypatch.setenv("GRAPHBERT_DATA", str(tmp_path))
    for data, output in (path.parent, path), ("in", path), (path, tmp_path / "link/a.jsonl"):
        assert "input" in cli(command, data, "--output", output, fails=True)
    assert path.read_bytes() == before


def test_repeating_a_command_into_its_input_folder_doubles_nothing(cli, write_jsonl):
    folder = write_jsonl(tiny.script_chains(20), "in/a.jsonl").parent
    for _ in range(2):
        cli("questions", folder, "--output", folder / "questions.jsonl")
    assert len(read_table(folder / "questions.jsonl")) == 20
    (folder / "questions.jsonl").unlink()
    cli("convert", folder, "--output", folder / "all.jsonl")
    assert "one of the inputs" in cli("convert", folder, "--output", folder / "all.jsonl", fails=True)
    assert len(read_table(folder / "all.jsonl")) == 20
