"""Rows and graphs go to the Hub as Parquet."""

import pytest
from datasets import load_dataset
from huggingface_hub import DatasetCard

from datasets_scripts import kind_of
from graphbert import DataError, EventGraph, load
from tests import tiny, tiny_triggers
from tests.hub_server import TOKEN, USER

REPO = f"{USER}/data"
ROWS = {
    "chains": tiny.script_chains(4),
    "questions": tiny.random_questions([(1, 2), (3, 4)]),
    "triggers": tiny_triggers.trigger_rows(4),
    "lexicon": [{"word": word, "senses": senses} for word, senses in tiny_triggers.LEXICON.items()],
}


@pytest.mark.parametrize("kind", ROWS)
def test_rows_come_back_through_plain_load_dataset(hub, write_jsonl, tmp_path, kind):
    rows = load(write_jsonl(ROWS[kind]), kind)
    rows.push_to_hub(REPO)
    again = load_dataset(REPO, split="train")
    assert again.to_list() == rows.to_list() and kind_of(again) == kind
    files = hub.repository(REPO, "dataset").files()
    assert {path.rpartition(".")[2] for path in files} == {"gitattributes", "md", "parquet"}
    assert not any(bytes(tmp_path) in content or TOKEN.encode() in content for content in files.values())


@pytest.fixture
def graph():
    chains = tiny.script_chains(8)
    chains[0]["events"] = [tiny.event("order soup", text="A private line."), tiny.event("eat soup", text="Another.")]
    return EventGraph.from_chains(tiny.chain_dataset(chains), sentences=2).fold({"devour": "eat"})


def steps(graph):
    return [graph.successors(node) for node in [*graph.nodes.to_pylist(), "X devour soup"]]


def test_a_graph_keeps_its_sentences_at_home_unless_asked(hub, graph):
    graph.push_to_hub("data", sentences=True)
    assert steps(EventGraph.load(REPO)) == steps(graph)
    assert "A private line." in load_dataset(REPO, "sentences", split="train")["first"]

    graph.push_to_hub("data")
    assert steps(EventGraph.load(REPO)) == [[step | {"sentences": []} for step in own] for own in steps(graph)]
    files = hub.repository(REPO, "dataset").files()
    assert "sentences.parquet" not in files and not any(b"private line" in content for content in files.values())


@pytest.mark.parametrize("sentences", [0, 2])
def test_a_graphs_card_has_a_snippet_that_runs(hub, sentences):
    graph = EventGraph.from_chains(tiny.chain_dataset(tiny.script_chains(8)), "event", sentences)
    graph.push_to_hub(REPO)
    names = {}
    exec(DatasetCard.load(REPO).text.split("```python")[1].split("```")[0], names)
    for again in names["graph"], EventGraph.from_edges(names["edges"], "event"):
        assert (again.key, again.nodes, (again.counts != graph.counts).nnz) == ("event", graph.nodes, 0)


def test_commands_take_a_graphs_id(hub, cli, graph):
    graph.push_to_hub(REPO, sentences=True)
    assert "A private line." in cli("query", REPO, "X order soup")
    with pytest.raises(DataError, match="none from the Hub"):
        EventGraph.load(f"{USER}/absent")
