import json
import multiprocessing
import os
from pathlib import Path

import pytest
from filelock import FileLock

from datasets_scripts import DataError, load
from graphbert.cli import main
from graphbert.extraction import Extractor, extract_to_file, extractor, read_events

pytestmark = pytest.mark.usefixtures("parsers")

TEXTS = [f"Mia ordered {dish}. She did not pay." for dish in ("soup", "tea", "fish", "rice", "wine", "cake", "bread")]


@pytest.fixture
def documents(write_jsonl, monkeypatch):
    monkeypatch.setattr(extractor, "BATCH_DOCUMENTS", 2)
    return write_jsonl([{"id": number, "text": text} for number, text in enumerate(TEXTS)], "documents.jsonl")


def dishes(path):
    return [chain["events"][0]["object"] for chain in load(path)]


def interrupt(documents, output, monkeypatch):
    """Stop a run in its third batch."""
    process = Extractor.process

    def stop_at_wine(self, batch):
        if "wine" in batch[0]["text"]:
            raise KeyboardInterrupt
        return process(self, batch)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Extractor, "process", stop_at_wine)
        extract_to_file(documents, output)
    assert not output.exists()


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz", "out.parquet"])
def test_each_output_type(cli, documents, tmp_path, name):
    cli("extract", documents, "--output", tmp_path / name)
    assert dishes(tmp_path / name) == ["soup", "tea", "fish", "rice", "wine", "cake", "bread"]
    event = load(tmp_path / name)[1]["events"][1]
    assert (event["document"], event["start"], event["end"], event["text"]) == ("1", 29, 32, "She did not pay.")
    assert {path.name for path in tmp_path.iterdir()} == {"documents.jsonl", name}


def test_an_interrupted_run_resumes(documents, tmp_path, monkeypatch):
    extract_to_file(documents, tmp_path / "whole.jsonl")
    interrupt(documents, tmp_path / "out.jsonl", monkeypatch)
    with (tmp_path / ".out.jsonl.unfinished/chains.jsonl").open("a") as file:
        file.write('{"id": "half a li')
    report = extract_to_file(documents, tmp_path / "out.jsonl")
    assert (report.resumed, report.documents, report.chains) == (4, 7, 7)
    assert (tmp_path / "out.jsonl").read_bytes() == (tmp_path / "whole.jsonl").read_bytes()


def test_changed_documents_or_settings_start_afresh(documents, tmp_path, monkeypatch):
    output = tmp_path / "out.jsonl"
    interrupt(documents, output, monkeypatch)
    documents.write_text(documents.read_text().replace("soup", "stew"))
    assert extract_to_file(documents, output).resumed == 0
    assert dishes(output) == ["stew", "tea", "fish", "rice", "wine", "cake", "bread"]
    output.unlink()
    interrupt(documents, output, monkeypatch)
    assert extract_to_file(documents, output, Extractor(chains="protagonist")).resumed == 0


def test_workers_give_the_same_file(documents, tmp_path):
    extract_to_file(documents, tmp_path / "one.jsonl")
    extract_to_file(documents, tmp_path / "two.jsonl", workers=2)
    assert (tmp_path / "one.jsonl").read_bytes() == (tmp_path / "two.jsonl").read_bytes()


def test_input_is_streamed(tmp_path, monkeypatch):
    monkeypatch.setattr(extractor, "BATCH_DOCUMENTS", 2)
    written = []

    def texts():
        for text in TEXTS:
            journal = tmp_path / ".out.jsonl.unfinished/chains.jsonl"
            written.append(journal.read_text().count("\n") if journal.exists() else 0)
            yield text

    extract_to_file(texts(), tmp_path / "out.jsonl")
    assert written == [0, 0, 2, 2, 4, 4, 6]


def test_a_mixed_folder_with_bad_documents(tmp_path, capsys):
    folder = tmp_path / "in"
    (folder / "deep").mkdir(parents=True)
    (folder / "a.txt").write_text(TEXTS[0], encoding="utf-8-sig")
    (folder / "b.txt").write_bytes(b"caf\xe9")
    (folder / "c.csv").write_text(f"ID;Text\nc1;{TEXTS[1]}\nc2;too;many\nc3;{TEXTS[2]}\n")
    (folder / "d.jsonl").write_text('{"text": oops}\n' + json.dumps({"text": TEXTS[3]}))
    (folder / "deep/e.txt").write_text("小王走进餐厅，点了面", encoding="utf-8")
    (folder / "f.pdf").write_bytes(b"%PDF")
    for _ in range(2):  # the second run finds its own output among the inputs
        assert main(["extract", folder, "--output", folder / "out.jsonl"]) == 1
        assert list(load(folder / "out.jsonl")["id"]) == ["a.txt", "c1", "c3", "d.jsonl:0", "deep/e.txt"]
        printed = capsys.readouterr().err
        for expected in ("b.txt: not utf-8", "c.csv, line 3", "d.jsonl, line 1", "f.pdf", "4 skipped as bad"):
            assert expected in printed


def test_a_strict_run_stops_at_a_bad_document(cli, write_jsonl, tmp_path):
    documents = write_jsonl([{"text": TEXTS[0]}, {"text": 7}])
    assert "line 2" in cli("extract", documents, "--output", tmp_path / "out.jsonl", "--strict", fails=True)
    assert list(tmp_path.iterdir()) == [documents]


def test_mistakes_get_one_line_and_leave_nothing(cli, documents, tmp_path, write_jsonl):
    output, bad = tmp_path / "out.jsonl", write_jsonl([{"body": "x"}], "bad.jsonl")
    assert "no such file" in cli("extract", tmp_path / "absent", "--output", output, fails=True)
    assert ".jsonl" in cli("extract", documents, "--output", tmp_path / "out.xls", fails=True)
    assert "is the input" in cli("extract", documents, "--output", documents, fails=True)
    assert "spacy download" in cli("extract", documents, "--output", output, "--parser", "en_absent", fails=True)
    assert "no model there" in cli("extract", documents, "--output", output, "--triggers", tmp_path, fails=True)
    assert "no document could be read" in cli("extract", bad, "--output", output, fails=True)
    assert {path.name for path in tmp_path.iterdir()} == {"documents.jsonl", "bad.jsonl"}


def test_a_run_without_a_chain_leaves_the_earlier_output(cli, documents, write_jsonl, tmp_path):
    cli("extract", documents, "--output", output := tmp_path / "out.jsonl")
    assert "no chain was found" in cli("extract", write_jsonl([{"text": "Hello."}]), "--output", output, fails=True)
    assert len(dishes(output)) == 7


@pytest.mark.parametrize("name", ["documents.jsonl", "notes.csv"])
def test_no_input_in_a_folder_is_replaced(cli, documents, tmp_path, name):
    (tmp_path / "notes.csv").write_text(f"text\n{TEXTS[0]}\n")
    before = (tmp_path / name).read_bytes()
    assert "one of the inputs" in cli("extract", tmp_path, "--output", tmp_path / name, fails=True)
    assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_work_is_kept_while_another_program_holds_the_output(documents, tmp_path, monkeypatch, name):
    """Windows refuses to rename over an open file."""
    replace = Path.replace

    def held(self, target):
        if Path(target).name == name:
            raise PermissionError(13, "Access is denied", str(target))
        return replace(self, target)

    with monkeypatch.context() as patch, pytest.raises((OSError, DataError)):
        patch.setattr(Path, "replace", held)
        extract_to_file(documents, tmp_path / name)
    assert extract_to_file(documents, tmp_path / name).resumed == 7
    assert len(dishes(tmp_path / name)) == 7


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_process_forked_after_use_extracts_too():
    expected = read_events(TEXTS[0])
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(read_events, [TEXTS[0]]).get(timeout=60) == expected


def test_the_text_field_is_named(cli, write_jsonl, tmp_path):
    documents = write_jsonl([{"story": TEXTS[0], "source": "wire"}])
    cli("extract", documents, "--output", tmp_path / "out.jsonl", "--text-field", "story")
    assert json.loads((tmp_path / "out.jsonl").read_text())["meta"] == {"source": "wire"}


def test_two_runs_cannot_share_an_output(documents, tmp_path):
    with FileLock(tmp_path / ".out.jsonl.unfinished/lock"), pytest.raises(DataError, match="another run"):
        extract_to_file(documents, tmp_path / "out.jsonl")
