"""Input past a stated limit is refused, and so are pickles and XML that would swell or run code."""

import gzip
import json
import pickle
from pathlib import Path

import pytest

from datasets_scripts import DataError, files, load
from datasets_scripts.cloze import ClozeSettings
from datasets_scripts.documents import stream_documents
from datasets_scripts.events import MAX_EVENT_CHARACTERS, MAX_EVENTS
from datasets_scripts.layouts.documents import MAX_DOCUMENT_CHARACTERS
from datasets_scripts.values import MAX_NESTING
from graphbert import Extractor, NextEventPipeline
from tests import tiny
from tests.datasets_scripts.samples import CEC, NYT_EVENT, SAMPLES, conllu_line, rows_of, save
from tests.tiny_tensors import embedding_pipeline


def nested(depth):
    value = []
    for _ in range(depth - 1):
        value = [value]
    return value


def doubled(times):
    """A few objects, which written out would fill any disk."""
    value = ()
    for _ in range(times):
        value = (value, value)
    return value


AT_A_LIMIT = {
    "event": lambda over: ("a.jsonl", json.dumps({"events": ["a" * (MAX_EVENT_CHARACTERS + over)]})),
    "triple": lambda over: ("a.txt", f"a|{'b' * (MAX_EVENT_CHARACTERS + over)}|c"),
    "candidates": lambda over: ("a.jsonl", json.dumps({"context": ["a"], "candidates": ["b"] * (MAX_EVENTS + over)})),
    "text": lambda over: ("a.txt", "\ufeff" + "a" * (MAX_DOCUMENT_CHARACTERS + over)),
    "document": lambda over: ("a.csv", "text\n" + "a" * (MAX_DOCUMENT_CHARACTERS + over)),
    "CoNLL-U": lambda over: (
        "a.conllu",
        f"1\t{'a' * (MAX_DOCUMENT_CHARACTERS // 2 - 1)}\t_\t_\t_\t_\t0\t_\t_\t_\n\n" * (2 + over),
    ),
    "JSON": lambda over: ("a.jsonl", json.dumps({"events": ["a"], "extra": nested(MAX_NESTING - 1 + over)})),
    "JSON in a cell": lambda over: (
        "a.csv",
        f'text;events\na;[{{"start": 0, "end": 1, "extra": {nested(MAX_NESTING - 2 + over)}}}]',
    ),
    "XML": lambda over: (
        "a.xml",
        f"<Body>{'<Sentence>' * (MAX_NESTING - 1 + over)}火{'</Sentence>' * (MAX_NESTING - 1 + over)}</Body>",
    ),
    "mentions": lambda over: (
        "a.conllu",
        conllu_line(1, "a", 0, "Entity=" + "(1-person" * (MAX_NESTING + over))
        + conllu_line(2, "b", 1, "Entity=" + "1)" * (MAX_NESTING + over)),
    ),
}


@pytest.mark.parametrize("limit", AT_A_LIMIT)
def test_a_file_is_read_up_to_a_limit_and_refused_past_it(limit, cli, tmp_path):
    (name, within), (_, beyond) = map(AT_A_LIMIT[limit], (0, 1))
    assert len(load(save(tmp_path, name, within.encode()))) == 1
    message = cli("convert", save(tmp_path, name, beyond.encode()), "--output", tmp_path / "out.jsonl", fails=True)
    assert name in message and "limit" in message and len(message) < 300


@pytest.mark.parametrize("name", ["chains", "documents-csv", "conll", "words", "glove"])
def test_a_line_has_a_limit(name, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE_CHARACTERS", 1000)
    sample = SAMPLES[name]
    with pytest.raises(DataError, match="limit of 1,000 characters a line"):
        sample.read(save(tmp_path, sample.name, sample.bytes + b"a" * 1001))


@pytest.mark.parametrize(
    ("name", "content"), [("a.json", b'[{"events": ["a"]}]'), ("a.xml", CEC.encode()), ("dev", SAMPLES["nyt"].bytes)]
)
def test_a_file_that_is_read_whole_may_not_swell_when_unpacked(name, content, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 10_000)
    padded = content + b" " * 1_000_000
    assert rows_of(save(tmp_path, name, padded))
    with pytest.raises(DataError, match="unpacks to over the limit"):
        rows_of(save(tmp_path, f"{name}.gz", gzip.compress(padded)))


@pytest.mark.parametrize(
    ("event", "message"),
    [
        ("a" * (MAX_EVENT_CHARACTERS + 1), "the limit is 10,000"),
        ({"predicate": "go", "object": nested(100_000)}, "must be text"),
        ({"predicate": "go", "negated": doubled(100)}, "use true or false"),
        (doubled(100), "an event is a string or an object"),
    ],
    ids=["long", "deep", "doubled field", "doubled"],
)
def test_the_pipelines_refuse_the_same(event, message):
    model, processor = tiny.next_event_model("pmi")
    pipe = NextEventPipeline(model, processor=processor, device="cpu")
    with pytest.raises(DataError, match=f"question 0: .*{message}"):
        pipe({"context": [event], "candidates": ["a", "b"]})
    with pytest.raises(DataError, match=f"event 0: .*{message}"):
        embedding_pipeline()([event])
    with pytest.raises(DataError, match="the limit is 100,000"):
        pipe({"context": ["a"], "candidates": ["b"] * (MAX_EVENTS + 1)})


def test_arguments_and_documents_in_memory_have_the_same_limits(cli):
    choices = ("--candidate", "a", "--candidate", "b")
    assert "the limit is 10,000" in cli("next", "a" * (MAX_EVENT_CHARACTERS + 1), *choices, fails=True)
    assert "nested too deeply" in cli("next", '{"predicate": ' + "[" * 100_000, *choices, fails=True)
    with pytest.raises(DataError, match="the limit is 100,000"):
        ClozeSettings(num_candidates=MAX_EVENTS + 1)
    errors = []
    assert not list(Extractor()(["a" * (MAX_DOCUMENT_CHARACTERS + 1), {"text": nested(100_000)}], errors.append))
    assert "the limit is 5,000,000" in str(errors[0]) and "must be text" in str(errors[1])


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_a_pickle_that_names_anything_is_refused_and_not_run(protocol, tmp_path):
    with pytest.raises(DataError, match="could run code"):
        load(save(tmp_path, "dev", pickle.dumps([Touch(tmp_path / "ran")], protocol)))
    assert not (tmp_path / "ran").exists()


DEEP_TUPLE = b")" + b"\x85" * 100_000
DOUBLED_TUPLE = pickle.dumps(doubled(100), 2)[2:-1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pickle.dumps([([NYT_EVENT] * 1000, [NYT_EVENT] * 2, 0)] * 1000), "repeats itself"),
        (pickle.dumps([([("a" * 10_000, *NYT_EVENT[1:])] * 10_000, [NYT_EVENT] * 2, 0)]), "repeats itself"),
        (pickle.dumps([([("go", "go", "subj", None, doubled(100), None)], [], 0)]), "question 1: expected"),
        (pickle.dumps([([NYT_EVENT], [NYT_EVENT] * 2, doubled(100))]), "question 1: label is"),
        (b"\x80\x02" + DEEP_TUPLE + b".", "question 1: expected"),
        (b"\x80\x02}" + DEEP_TUPLE + b"Ns.", "more than lists"),  # as a key
        (b"\x80\x04\x8f(" + DOUBLED_TUPLE + b"\x90.", "more than lists"),  # in a set
        (b"\x80\x02\x82\x01.", "more than lists"),  # a class by its number
        (b"\x80\x02]r\xff\xff\xff\x7f.", "damaged"),  # remembered in place two thousand million
        (b"\x80\x04\x8d\xff\xff\xff\xff\xff\xff\xff\x0fab.", "cut short"),  # a text of that length
        (b"(lp0\n(lp2147483647\n.", "damaged"),
        (b"\x80\x04\x95\x02" + bytes(7) + b"\x8c\x01}.", "damaged"),  # a text across two frames
    ],
    ids=range(12),
)
def test_a_pickle_that_would_swell_is_refused(content, message, tmp_path):
    with pytest.raises(DataError, match=message):
        load(save(tmp_path, "dev", content))


LAUGHS = '<!ENTITY e0 "哈">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize(
    "doctype",
    [
        f"[{LAUGHS}]",
        '[<!ENTITY e9 SYSTEM "secret.txt">]',
        '[<!ENTITY % p SYSTEM "secret.txt"> %p;]',
        'SYSTEM "secret.txt"',
    ],
    ids=["laughs", "external", "parameter", "subset"],
)
def test_xml_with_entities_is_refused(doctype, tmp_path):
    save(tmp_path, "secret.txt", b'<!ENTITY e9 "secret">')
    path = save(tmp_path, "a.xml", f"\n<!DOCTYPE Body {doctype}><Body><Sentence>火&e9;</Sentence></Body>".encode())
    for kind in "triggers", "chains":
        with pytest.raises(DataError, match="line 2: refused: a DOCTYPE"):
            load(path, kind)
    [error] = stream_documents(path)
    assert "refused" in str(error)


def test_ordinary_xml_escapes_are_read(tmp_path):
    path = save(tmp_path, "a.xml", b"<!DOCTYPE Body><Body><Sentence>A&amp;B&#28779;<![CDATA[<]]></Sentence></Body>")
    assert load(path)["text"][:] == ["A&B火<"]
