import json

import pandas as pd
import pytest
from datasets import Dataset

from datasets_scripts import DataError, as_dataset, kind_of, load, write_rows
from datasets_scripts.documents import stream_documents
from datasets_scripts.event_index import factual_chains, index_events
from datasets_scripts.events import is_factual

ARGUMENTS = [{"role": "place", "text": "in Graz", "start": 15, "end": 22}]
FIRE = {"predicate": "burn", "role": "subj", "negated": False, "arguments": ARGUMENTS}
REBUILD = {"predicate": "rebuild", "role": "subj", "negated": False, "modality": "possible"}
CHAIN = {
    "id": "a",
    "events": [FIRE, REBUILD, {"text": "Will it reopen?", "modality": "questioned"}, "It rained."],
    "protagonist": "the mill",
    "links": [{"source": 0, "target": 1, "type": "cause", "cue": "so"}],
    "meta": {"date": "2024-03-01", "page": 3, "editor": None, "tags": ["火"]},
}
TRIGGERS = {
    "id": "a",
    "text": "The mill burnt in Graz.",
    "events": [{"start": 9, "end": 14, "type": "Fire", "arguments": ARGUMENTS}],
}


@pytest.mark.parametrize("row", [CHAIN, TRIGGERS], ids=["chain", "triggers"])
@pytest.mark.parametrize("name", ["out.jsonl.gz", "out.parquet"])
def test_every_field_survives_loading_and_writing(write_jsonl, tmp_path, row, name):
    write_rows(load(write_jsonl([row])), tmp_path / name)
    write_rows(load(tmp_path / name), tmp_path / "again.jsonl")
    assert json.loads((tmp_path / "again.jsonl").read_text(encoding="utf-8")) == row


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"events": [{"predicate": "go", "modality": "maybe"}]}, "modality is 'maybe'; use one of possible"),
        ({"events": [{"predicate": "go", "arguments": [{"text": "Mia"}]}]}, "an argument needs a role"),
        ({"links": [{"source": 0, "target": 4, "type": "cause"}]}, "joins 0 to 4 in a chain of 4"),
        ({"links": [{"source": 0, "target": 1, "type": "after"}]}, "use one of cause, before"),
        ({"meta": [1]}, "'meta' must be an object"),
    ],
)
def test_a_bad_field_is_refused(write_jsonl, change, message):
    with pytest.raises(DataError, match=f"line 1: .*{message}"):
        load(write_jsonl([CHAIN | change]))


def test_only_events_without_a_modality_are_factual():
    assert [is_factual(event) for event in CHAIN["events"]] == [True, False, False, True]
    chains = as_dataset([{"events": [REBUILD]}, CHAIN, {"events": [FIRE]}], "chains")
    kept = factual_chains(chains)["events"].to_pylist()
    assert [[event["predicate"] for event in events] for events in kept] == [[], ["burn", None], ["burn"]]


def test_events_that_differ_only_in_their_arguments_are_distinct():
    chains = as_dataset([{"events": [FIRE, FIRE | {"arguments": None}]}, {"events": [FIRE]}], "chains")
    events, (indexed,) = index_events([(chains, "events")])
    assert (indexed, [event["arguments"] for event in events]) == (
        [[0, 1], [0]],
        [[ARGUMENTS[0] | {"value": None}], None],
    )


@pytest.mark.parametrize(
    "hold",
    [list, iter, Dataset.from_list, pd.DataFrame, lambda rows: as_dataset(rows, "chains").to_pandas()],
    ids=["list", "iterator", "partial dataset", "frame", "frame of arrays"],
)
def test_rows_in_memory_become_what_load_gives(write_jsonl, hold):
    rows = [CHAIN | {"events": [FIRE, REBUILD], "meta": {"page": 3}}, {"id": "b", "events": [{"predicate": "go"}]}]
    assert as_dataset(hold(rows), "chains").to_list() == load(write_jsonl(rows)).to_list()


def test_no_rows_make_an_empty_dataset_and_a_bad_row_is_named():
    assert (len(empty := as_dataset([], "chains")), kind_of(empty)) == (0, "chains")
    with pytest.raises(DataError, match="row 1: 'events' must be a list"):
        as_dataset([CHAIN, {"id": "b"}], "chains")


def test_readers_refuse_what_they_do_not_know(write_jsonl):
    path = write_jsonl([CHAIN])
    for option in "splt", "key", "data_dir", "features":
        with pytest.raises(TypeError, match=f"no option '{option}' for chains; its options are split"):
            load(path, **{option: "x"})
    with pytest.raises(DataError, match="unknown kind of rows 'chain'"):
        load(path, "chain")
    with pytest.raises(DataError, match="split are for a path"):
        stream_documents(["Mia left."], split="train")
    assert load(path, cache_dir=str(path.parent / "cache")).num_rows == 1
