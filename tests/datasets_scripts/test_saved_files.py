"""Every reader gives the clean file's result for a file as people save it, or else names the cause."""

import csv
import gzip
import io
import json
import os
import re
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from datasets_scripts import DataError, kind_of, load
from datasets_scripts.files import Source
from datasets_scripts.layouts import LAYOUTS, find_layout
from tests.datasets_scripts.samples import (
    SAMPLES,
    json_lines,
    read_synonym_pairs,
    read_vectors,
    rows_of,
    save,
    table,
)

TEXT_SAMPLES = [name for name, sample in SAMPLES.items() if sample.form != "binary"]


def ways_to_save(sample):
    """Each way's name, with the file's name and bytes. None of them changes the meaning."""
    name = sample.name
    ways = {
        "gzip": (f"{name}.gz", gzip.compress(sample.bytes)),
        "gzip without its suffix": (name, gzip.compress(sample.bytes)),
        "unzipped with the suffix": (f"{name}.gz", sample.bytes),
        "a non-ASCII path": (f"数据 [é]*/{name}", sample.bytes),
    }
    if sample.form == "binary":
        return ways
    text = sample.text
    texts = {
        "BOM": f"\ufeff{text}",
        "CRLF": text.replace("\n", "\r\n"),
        "no last line end": text.rstrip("\n"),
        "blank rows": "\n \n" + text.replace(*(["\n\n", "\n\n \n"] if sample.form == "blocks" else ["\n", "\n\n \n"])),
        "trailing spaces": text.replace("\n", "  \n"),
    }
    if sample.form in ("jsonl", "csv"):
        write, rows = json_lines if sample.form == "jsonl" else table, sample.content
        texts["header case"] = write([{f"{key.upper()} ": value for key, value in row.items()} for row in rows])
        texts["extra fields"] = write([{"note": "a", "word": "b", "context": "c", **row, "year": 2} for row in rows])
        if "word" in rows[0]:
            texts["extra fields"] = write([{"note": "a", **row} for row in rows])
    if sample.form == "jsonl":
        texts["array"] = json.dumps(rows)
        texts["indented array"] = json.dumps(rows, indent=2, ensure_ascii=False)
        texts["numbers as a spreadsheet has them"] = re.sub(r'("(start|label)": \d)(?!, "opens)', r"\1.0", text)
        texts["numeric ids"] = json_lines([rows[0] | {"id": 7}, rows[1] | {"id": 8.0}])
    if sample.form == "csv":
        texts["semicolons"], texts["tabs"] = table(rows, delimiter=";"), table(rows, delimiter="\t")
        texts["all quoted"] = table(rows, quoting=csv.QUOTE_ALL).replace("\n", " \n")
        texts["a title"] = f"Events\n\n{text}"
        texts["export details"] = f"Source,Our lab\nDate,2024\n,,\n{text},,\n"
    if sample.header:
        headed = f"{sample.header}\n{text}"
        texts["a header"], texts["header case"] = headed, f"{sample.header.upper()}\n{text}"
        texts["a title"] = f"My events, 2024\n\n{headed}"
        texts["semicolons"] = text.replace(sample.separator, ";")
        texts["a spreadsheet's copy"] = headed.replace(sample.separator, ",").replace("\n", ",\n")
    if sample.read is read_vectors:
        texts["tabs and spaces"] = text.replace(" 2", "\t2").replace(" -1", "  -1")
        if text[0].isdigit():
            texts["a title"] = f"Vectors of 2024\n{text}"
    ways |= {way: (name, content.encode()) for way, content in texts.items()}
    if sample.form == "csv":
        ways["Parquet"] = "rows.parquet", parquet(rows)
        ways["gzipped Parquet"] = "rows.parquet.gz", gzip.compress(parquet(rows))
    return ways


def parquet(rows):
    file = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), file)
    return file.getvalue()


def clean_result(sample, folder):
    result = sample.read(save(folder / "clean", sample.name, sample.bytes))
    assert len(result) == sample.count
    return result


# brat takes two files, and has its samples in test_annotation_tools.py.
@pytest.mark.parametrize(
    "layout", [layout for layout in LAYOUTS if layout.name != "brat"], ids=lambda layout: layout.name
)
def test_every_layout_has_a_sample_that_it_reads(layout, tmp_path):
    sample = next(sample for sample in SAMPLES.values() if sample.layout == layout.name)
    source = Source(save(tmp_path, sample.name, sample.bytes))
    assert find_layout(source, [layout.kind]).read == layout.read


@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_as_people_save_it_gives_the_clean_result(name, tmp_path):
    sample = SAMPLES[name]
    clean = clean_result(sample, tmp_path)
    for number, (way, file) in enumerate(ways_to_save(sample).items()):
        assert sample.read(save(tmp_path / str(number), *file)) == clean, way


@pytest.mark.parametrize("name", TEXT_SAMPLES)
def test_another_encoding_must_be_named(name, tmp_path):
    sample = SAMPLES[name]
    clean = clean_result(sample, tmp_path)
    for encoding, mark in ("gbk", ""), ("utf-16", ""), ("utf-16-le", ""), ("utf-16-be", ""), ("utf-16-le", "\ufeff"):
        path = save(tmp_path, sample.name, (mark + sample.text).encode(encoding))
        assert sample.read(path, encoding) == clean, encoding
        if path.read_bytes() != sample.bytes:
            with pytest.raises(DataError, match="--encoding"):
                sample.read(path)
    # With no byte above 127, UTF-16 is also valid UTF-8.
    with pytest.raises(DataError, match="--encoding"):
        sample.read(save(tmp_path, sample.name, sample.text.encode("ascii", "replace").decode().encode("utf-16-le")))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "My events\na|b|c\nd|e|f\n", "line 1: found 1 fields .* start a title or comment with #"),
        ("a.txt", "a|b|c|d|e\nf|g|h|i|j\n", "fields between bars"),
        ("a.txt", "火\tB\tfire\n灾\tI\tfire\n", "between tabs"),
        ("a.txt", "we,pack,bag\n" * 3, "as many commas each"),
        ("a.txt", "cat 0.5 0.25\ndog 0.1 0.75\n", "word vectors"),
        ("a.txt", "id,text\n1,She left.\n", "does not end with .csv"),
        ("a.txt", "<rss>\n<item>She left.</item>\n</rss>", "markup"),
        ("a.txt", "```json\n" + '{"events": ["a"]}\n' * 3 + "```\n", "line 1: not valid JSON .*```json"),
        ("a.csv", "case,subject,predicate,object\n1,a,b,c\n1,a,b,c\n2,d,e,f\n", "'case' may tell chains apart"),
        ("a.csv", "id,text,Text\n1,a,b\n", "two columns are named 'text'"),
        ("a.csv", "Ann left.,Tom came.\n", "no header row"),
        ("a.csv", "id,text\n", "holds no rows"),
        ("a.xlsx", "PK\3\4\0\0", "is an Excel workbook; save it as CSV"),
        ("a.csv", "PK\3\4\0\0", "is a zip archive or an Office file"),
        ("a.txt", "%PDF-1.4\nplain ASCII\n", "is a PDF"),
        ("a.rtf", "{\\rtf1 She left.}", "is an RTF file"),
        ("a.docx", "She left.", "not a whole Word file"),
        ("a.pdf", "%PDF-1.4\n", "not a whole PDF"),
        ("a.jsonl", '{"events": ["\\ud83d"]}', "line 1: .* half of a character"),
    ],
)
def test_an_ambiguous_file_names_the_cause(name, content, message, tmp_path):
    with pytest.raises(DataError, match=message):
        load(save(tmp_path, name, content.encode()))


@pytest.mark.parametrize(
    ("read", "name", "content", "message"),
    [
        (read_vectors, "a.txt", "My vectors\ncat 0.5 0.25\n", "line 1: expected a word and 1 numbers"),
        (read_vectors, "a.txt", "cat 0.5\ndog 0.5 0.25\n", "line 2: expected a word and 1 numbers"),
        (read_vectors, "a.txt", "cat;0.5;0.25\n", "line 1: .* with spaces"),
        (read_synonym_pairs, "a.csv", "source,replacement\npurchase,buy\n", "name them source and target"),
        (read_synonym_pairs, "a.csv", "source,target\npurchase,buy\nacquire,\n", "line 3: 'acquire' maps to ''"),
        (SAMPLES["nyt-tokens"].read, "encoding_with_args.csv", "0 go_subj\n0 eat_subj\n", "line 2: the id 0 is both"),
    ],
)
def test_the_other_readers_name_the_cause(read, name, content, message, tmp_path):
    with pytest.raises(DataError, match=message):
        read(save(tmp_path, name, content.encode()))


def test_prose_is_a_document_whatever_its_punctuation(tmp_path):
    path = save(tmp_path, "a.txt", b"Ann came; Tom left; it rained.\n\tThe bill was 4.50\nThey sat | ate.\n")
    assert kind_of(load(path)) == "documents"


def test_a_table_of_events_is_read_by_its_header(tmp_path):
    headed = save(tmp_path, "a.csv", b'Verb,Note,Object,Subject,Sentence\neat,,soup,we,"We ate, slowly."\n')
    assert rows_of(headed) == rows_of(save(tmp_path, "a.txt", b"we|eat|soup|We ate, slowly.\n"))
    for separator in ",\t":
        headless = save(tmp_path, "b.txt", separator.join(["we", "eat", "soup", '"We ate, slowly."']).encode())
        assert [("chains", row) for row in load(headless, format="triples")] == rows_of(headed)


def test_a_chain_may_carry_its_text(tmp_path):
    rows = SAMPLES["chains"].content
    with_text = json_lines([row | {"text": "她吃了。"} for row in rows]).encode()
    assert rows_of(save(tmp_path, "a.jsonl", with_text)) == clean_result(SAMPLES["chains"], tmp_path)


@pytest.mark.parametrize("name", ["stories", "stories-csv", "triggers"])
def test_any_rows_with_text_load_as_documents(name, tmp_path):
    sample = SAMPLES[name]
    documents = load(save(tmp_path, sample.name, sample.bytes), "documents")
    assert (kind_of(documents), documents["id"][:]) == ("documents", ["7", "8"])


def test_a_folders_other_files_stay_out_of_its_rows(tmp_path):
    for name in "stories", "triggers":
        save(tmp_path, f"{name}.jsonl", SAMPLES[name].bytes)
    vectors = save(tmp_path, "glove.txt", b"cat 0.5 0.25\n")
    with pytest.warns(UserWarning, match="passed over .*glove"):
        assert len(load(tmp_path, "chains")) == 2
    vectors.unlink()
    assert [len(events) for events in load(tmp_path, "triggers")["events"]] == [1, 1]
    assert load(tmp_path / "stories.jsonl", "triggers")["text"][0] == "她来了。 She left."


@pytest.mark.skipif(sys.platform != "linux", reason="other systems' file names are always text")
@pytest.mark.parametrize("name", ["cec", "cec-chains", "conll", "lines"])
def test_a_file_whose_name_is_not_utf8(name, tmp_path):
    sample = SAMPLES[name]
    path = save(tmp_path, os.fsdecode("火灾".encode("gbk")) + sample.name, sample.bytes)
    assert len(load(path, format=sample.layout)) == sample.count


@pytest.mark.parametrize(
    "command",
    [
        "graph chains --synonyms synonyms --output out",
        "graph nyt-tokens nyt-edges --output out",
        "questions triples --num-candidates 2 --output out.jsonl",
        "extract conllu --strict --output out.jsonl",
        "train tlnn --train conll --validation triggers --lexicon words --vectors glove --max-steps 1 --output-dir out",
        "train sgnn --train triples --chains triples --vectors word2vec --max-steps 1 --output-dir out",
    ],
)
def test_the_encoding_reaches_each_of_a_commands_files(command, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name, *words = command.split()
    files = {
        word: save(tmp_path / word, one.name, one.text.encode("utf-16"))
        for word, one in SAMPLES.items()
        if word in words
    }
    arguments = [name, *(files.get(word, word) for word in words)]
    assert "--encoding" in cli(*arguments, fails=True)
    cli(*arguments, "--encoding", "utf-16")


@pytest.mark.parametrize("encoding", ["klingon", "hex"])
def test_an_unknown_encoding_is_refused(encoding, write_jsonl):
    with pytest.raises(DataError, match="unknown encoding"):
        load(write_jsonl(SAMPLES["chains"].content), encoding=encoding)
