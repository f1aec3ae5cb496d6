"""What a saved graph holds of the user's text, and how its files behave."""

import os
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from graphbert import DataError, EventGraph
from graphbert.models.graph_inputs import load_graph, save_graph
from tests.tiny import event

ARGUMENTS = [{"role": "object", "text": "the secret soup", "start": 8, "end": 23}]
CHAIN = {
    "id": "secret.txt",
    "events": [event("order soup", text="Ordered the secret soup.", arguments=ARGUMENTS), event("eat", text="Secret.")],
    "meta": {"source": "a secret"},
}
STORY = {"id": "a", "events": ["Mia told a secret.", "Tom kept the secret."]}


def stored(folder):
    readers = {".parquet": pq.read_table, ".arrow": lambda path: pa.ipc.open_file(path).read_all()}
    files = [path for path in folder.rglob("*") if path.is_file()]
    return str(
        [readers[path.suffix](path).to_pylist() if path.suffix in readers else path.read_text() for path in files]
    ).lower()


def test_sentences_0_leaves_no_text_of_chains_or_of_merged_graphs(cli, write_jsonl, tmp_path):
    chains, full = write_jsonl([CHAIN]), tmp_path / "full"
    cli("graph", chains, "--output", full)
    assert "secret" in stored(full)
    for number, inputs in enumerate([[chains], [full], [full, chains]]):
        cli("graph", *inputs, "--sentences", 0, "--output", bare := tmp_path / str(number))
        assert "secret" not in stored(bare) and "soup" not in stored(bare)
        assert EventGraph.load(bare).successors("X order")[0]["count"] == len(inputs)


def test_a_saved_graph_keeps_its_sentences_unless_fewer_are_asked_for(cli, write_jsonl, tmp_path):
    cli("graph", write_jsonl([{**CHAIN, "id": name} for name in "abcde"]), "--sentences", 5, "--output", tmp_path / "5")
    for options, chains in ([], "abcde"), (["--sentences", 2], "ab"):
        cli("graph", tmp_path / "5", *options, "--output", tmp_path / chains)
        (step,) = EventGraph.load(tmp_path / chains).successors("X order")
        assert [pair["chain"] for pair in step["sentences"]] == list(chains)


@pytest.mark.parametrize("events", [STORY["events"], ["See meal_prep_list for the secret.", event("eat")]])
def test_sentences_0_is_refused_where_sentences_are_the_keys(cli, write_jsonl, tmp_path, events):
    story = write_jsonl([{"id": "a", "events": events}])
    cli("graph", story, "--output", tmp_path / "full")
    for source in story, tmp_path / "full":
        assert "key of its own node" in cli("graph", source, "--sentences", 0, "--output", tmp_path / "0", fails=True)
    assert not (tmp_path / "0").exists()


def test_such_a_graph_is_not_pushed_unasked(hub):
    graph = EventGraph.from_chains([STORY])
    with pytest.raises(DataError, match="sentences=True"):
        graph.push_to_hub("stories")
    assert graph.push_to_hub("stories", sentences=True)


@pytest.mark.parametrize("key", ["predicate", "event"])
def test_a_checkpoints_graph_holds_no_sentence_and_gives_the_same_nodes(tmp_path, key):
    graph, events = (
        EventGraph.from_chains([STORY, CHAIN], key, sentences=3),
        [*STORY["events"], *CHAIN["events"], "No."],
    )
    for _ in range(2):
        expected = graph.node_ids(events).tolist()
        save_graph(graph, tmp_path)
        graph = load_graph(tmp_path)
        assert "secret" not in stored(tmp_path)
        assert graph.node_ids(events).tolist() == expected and sorted(expected) == [-1, 0, 1, 2, 3]


@pytest.fixture
def write_everything(cli, write_jsonl, tmp_path):
    def write():
        graph, out = tmp_path / "out/graph", tmp_path / "out"
        cli("graph", write_jsonl([CHAIN]), "--output", graph)
        loaded = EventGraph.load(graph)
        cli("graph", graph, "--output", out / "again")
        cli("export", graph, "--output", out / "tables")
        for _ in range(2):
            cli("export", graph, "--output", out / "graph.graphml")
            cli("explore", graph, "--output", out / "page.html")
            save_graph(loaded, out)
            loaded = load_graph(out)
        return list(out.rglob("*"))

    return write


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
@pytest.mark.parametrize("umask", [0o022, 0o077])
def test_files_follow_the_umask(write_everything, umask):
    before = os.umask(umask)
    try:
        paths = write_everything()
    finally:
        os.umask(before)
    assert {(path.is_dir(), path.stat().st_mode & 0o777) for path in paths} == {
        (True, 0o777 & ~umask),
        (False, 0o666 & ~umask),
    }


@pytest.mark.skipif(not psutil.LINUX, reason="lists memory maps")
def test_no_open_or_mapped_file_is_renamed_or_replaced(write_everything, monkeypatch):
    """Windows refuses both."""
    replace, renamed = os.replace, []

    def as_on_windows(source, target):
        held = [Path(file.path) for file in (*psutil.Process().open_files(), *psutil.Process().memory_maps())]
        assert not [path for path in held if path.is_relative_to(source) or path.is_relative_to(target)]
        renamed.append(Path(target).name)
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    write_everything()
    assert {"graph", "tables", "page.html", "edges.parquet"} <= set(renamed)
