"""What holds for any input. The examples are the same in every run; `GRAPHBERT_EXAMPLES=2000` searches for longer."""

import json
import os
import pickle
from functools import reduce

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from datasets_scripts import DataError, as_table, write_rows
from datasets_scripts.documents import full_text
from datasets_scripts.layouts.triggers import join_tokens
from datasets_scripts.output import compact
from graphbert import EventGraph
from graphbert.extraction.reading import load_parser
from tests import tiny
from tests.datasets_scripts.samples import SAMPLES, json_lines, rows_of, save
from tests.extras import require_parsers
from tlnn.tagging import decode_spans, encode_triggers, group_types, legal_transitions, tag_names
from tlnn.units import UNITS, fold, split_units

pytestmark = pytest.mark.filterwarnings("ignore:.*plain string", "ignore:overflow")
seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("GRAPHBERT_EXAMPLES", "30")),
    suppress_health_check=list(HealthCheck),
)

AWKWARD = "\u3000 \t\r\n\x85\u2028\x1c\xa0\u200d\ufeff\u0301😀𠮷İ㈱ßﬁ火起。a.\"'<&"
texts = st.text(st.sampled_from(AWKWARD) | st.characters(codec="utf-8", exclude_characters="\0"), max_size=30)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


@st.composite
def labelled_texts(draw):
    text = draw(texts.filter(bool))
    spans = draw(st.lists(st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)))
    triggers = sorted({(start, end, draw(st.sampled_from(["a", "人生-死亡"]))) for start, end in spans})
    return {"id": "0", "text": text, "events": [{"start": s, "end": e, "type": kind} for s, e, kind in triggers]}


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "a.parquet"])
@seeded
@given(labelled_texts())
def test_offsets_survive_a_file(folder, name, row):
    write_rows([row], folder / name)
    assert [(kind, compact(read)) for kind, read in rows_of(folder / name)] == [("triggers", row)]


@pytest.mark.parametrize("unit", UNITS)
@seeded
@given(texts)
def test_units_cover_the_text_at_their_offsets(unit, text):
    units, offsets = split_units(text, unit)
    assert units == [fold(text[start:end]) for start, end in offsets]
    assert "".join("".join(units).split()) == "".join(fold(text).split())


@seeded
@given(st.lists(texts.filter(bool), min_size=1))
def test_joined_tokens_stand_at_their_offsets(tokens):
    text, offsets = join_tokens(tokens)
    assert [text[start:end] for start, end in offsets] == tokens


@pytest.mark.parametrize("parser", ["en_core_web_sm", "zh_core_web_sm"])
@seeded
@given(st.lists(texts, min_size=1, max_size=3))
def test_parsed_words_stand_at_their_offsets(parser, sentences):
    require_parsers()
    [parse] = load_parser(parser)([sentences])
    text = full_text({"text": None, "sentences": sentences})
    assert parse.starts == sorted(parse.starts)
    for word, start, end in zip(parse.words, parse.starts, parse.ends, strict=True):
        assert 0 <= start < end <= len(text)
        # Cleaning may change a word, but never one of plain letters and digits.
        assert word == text[start:end] or not (text[start:end].isascii() and text[start:end].isalnum())


@pytest.mark.parametrize("unit", UNITS)
@seeded
@given(texts, st.data())
def test_spans_become_legal_tags_and_come_back(unit, text, data):
    _, offsets = split_units(f"火{text}", unit)
    triggers = []
    for kind in "abc":  # types overlap freely; one type's triggers only touch
        edges = sorted(data.draw(st.lists(st.integers(0, len(offsets)), max_size=6)))
        spans = [(first, stop) for first, stop in zip(edges[::2], edges[1::2], strict=False) if first < stop]
        triggers += [(int(offsets[first, 0]), int(offsets[stop - 1, 1]), kind) for first, stop in spans]
    groups = group_types([{"events": [{"start": s, "end": e, "type": kind} for s, e, kind in triggers]}])
    tags, left_out = encode_triggers(sorted(triggers), offsets, groups)
    found = []
    for group, chain in zip(groups, tags.T, strict=True):
        allowed, opens, closes = map(np.array, legal_transitions(group))
        assert opens[chain[0]] and closes[chain[-1]] and allowed[chain[:-1], chain[1:]].all()
        found += [(offsets[first, 0], offsets[stop - 1, 1], group[kind]) for first, stop, kind in decode_spans(chain)]
    assert (sorted(found), left_out) == (sorted(triggers), [])


@seeded
@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(1, 3), st.sampled_from(["a", "人生-死亡", "J:A-J"])), max_size=6)
)
def test_a_models_tags_are_read_back_from_columns(folder, steps):
    triggers, end = [], 0
    for gap, length, kind in steps:
        triggers.append((end + gap, end := end + gap + length, kind))
    types = ["a", "人生-死亡", "J:A-J"]
    tags, _ = encode_triggers(triggers, split_units("火" * (end + 1), "character")[1], [types])
    columns = "".join(f"火 {tag_names(types)[tag]}\n" for tag in tags[:, 0])
    [(_, row)] = rows_of(save(folder, "columns.txt", columns.encode()))
    assert [tuple(event.values())[:3] for event in row["events"]] == triggers


words = st.sampled_from(["go", "eat", "devour", "not go", "吃"])
events = words | st.fixed_dictionaries(
    {"predicate": words},
    optional={"subject": st.just("X"), "object": st.sampled_from(["X", "soup", "a|b"]), "negated": st.booleans()},
)


def contents(graph):
    tables = (graph.examples.events, graph.examples.sentences)
    return (
        graph.nodes.to_pylist(),
        graph.counts.toarray().tolist(),
        graph.synonyms,
        [table.to_pylist() for table in tables],
    )


@pytest.mark.parametrize("key", ["predicate", "event"])
@seeded
@given(st.lists(st.lists(st.lists(events, max_size=5), min_size=1, max_size=3), min_size=2, max_size=4), st.data())
def test_merging_graphs_is_order_free(key, shards, data):
    shards = [[{"id": f"{s}.{c}", "events": chain} for c, chain in enumerate(shard)] for s, shard in enumerate(shards)]
    whole, *graphs = (
        EventGraph.from_chains(tiny.chain_dataset(chains), key, sentences=2)
        for chains in ([chain for shard in shards for chain in shard], *shards)
    )
    if data.draw(st.booleans()):
        whole, graphs[0] = whole.fold({"devour": "eat"}), graphs[0].fold({"devour": "eat"})
    first, *rest = data.draw(st.permutations(graphs))
    assert contents(first.merge(*rest)) == contents(reduce(EventGraph.merge, rest, first)) == contents(whole)


def read_or_refuse(sample, path):
    """Anything but our own error fails. Rows must pass their kind's check again, unchanged."""
    try:
        results = sample.read(path)
    except DataError as error:
        assert str(path.parent) in str(error) and len(str(error)) < 600
        return
    for result in results:
        if isinstance(result, tuple) and isinstance(row := result[1], dict):
            assert as_table([row], result[0]).to_pylist() == [row]


PIECES = [
    *b'\0\xff\r\n\t "|,;-#<>[]{}()0'.replace(b"", b"/").split(b"/"),
    "²٣\x85".encode(),
    b"9" * 5000,
    b"\\ud800",
    b"1e999",
]


@pytest.mark.parametrize("name", SAMPLES)
@seeded
@given(st.data())
def test_damaged_bytes_give_valid_rows_or_our_error(folder, name, data):
    sample = SAMPLES[name]
    content = bytearray(sample.bytes)
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.sampled_from(range(len(content) + 1)))
        length = data.draw(st.sampled_from([0, 0, 1, 1, 3, 12, len(content)]))
        content[start : start + length] = data.draw(st.sampled_from(PIECES) | st.binary(max_size=2))
    read_or_refuse(sample, save(folder, sample.name, content))


ODD_VALUES = [None, True, 0, -1, 1.5, 10**30, 10**400, float("nan"), float("inf"), "", " ", "1", "\0", "\ud800", [], {}]
ODD_VALUES += [[None], [[]], [[[1, 0]]], ["\ud800"], [{}], {"a": 1}, "[", "9" * 5000]


def variations(value):
    """The value with one part removed, or replaced by something odd."""
    yield from ODD_VALUES
    if isinstance(value, dict):
        for key, member in value.items():
            yield {name: other for name, other in value.items() if name != key}
            yield from ({**value, key: varied} for varied in variations(member))
    elif isinstance(value, list | tuple):
        for index, member in enumerate(value):
            yield [*value[:index], *value[index + 1 :]]
            yield from ([*value[:index], varied, *value[index + 1 :]] for varied in variations(member))


@pytest.mark.parametrize(
    "name", [name for name, sample in SAMPLES.items() if sample.form in ("jsonl", "json") or name == "nyt"]
)
@seeded
@given(st.data())
def test_damaged_structure_gives_valid_rows_or_our_error(folder, name, data):
    sample = SAMPLES[name]
    structure = pickle.loads(sample.content) if sample.form == "binary" else sample.content
    varied = data.draw(st.sampled_from(list(variations(structure))))
    if sample.form == "binary":
        content = pickle.dumps(varied)
    else:
        text = json_lines(varied) if sample.form == "jsonl" and isinstance(varied, list) else json.dumps(varied)
        content = text.encode(errors="backslashreplace")
    read_or_refuse(sample, save(folder, sample.name, content))
