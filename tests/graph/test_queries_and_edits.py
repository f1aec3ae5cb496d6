import json
import math
import random
import shutil

import networkx as nx
import numpy as np
import pytest

from datasets_scripts import DataError
from graphbert.graph import UNKNOWN, EventGraph, to_networkx
from graphbert.graph.synonyms import combine_synonyms
from tests.tiny import event


def contents(graph):
    return graph.nodes.to_pylist(), graph.counts.toarray().tolist(), graph.examples.events, graph.examples.sentences


def counts(steps):
    return {step["event"]: step["count"] for step in steps}


def test_successors_and_predecessors_carry_counts_and_sentences(graph):
    assert graph.successors("order_subj", top_k=1) == [
        {
            "node": "eat_subj",
            "event": "X eat",
            "count": 3,
            "weight": 0.6,
            "sentences": [
                {"chain": "a", "first": "a: order soup.", "second": "a: eat soup."},
                {"chain": "b", "first": "b: order beer.", "second": "b: eat nuts."},
            ],
            "share": 0.6,
            "lift": pytest.approx((3 + 5) / (5 * 3 / 14 + 5)),
            "matched": "order_subj",
        }
    ]
    before = graph.predecessors(event("leave"))
    assert {step["event"]: (step["weight"], step["share"]) for step in before} == {
        "X order": (0.2, 0.5),
        "X pay": (1.0, 0.5),
    }
    assert graph.successors("X juggle") == graph.predecessors("X juggle") == graph.path("X juggle", "X eat") == []


def test_an_unknown_event_is_not_mistaken_for_another_verb_of_its_sentence(graph):
    assert graph.find(event("juggle", text="She juggled and paid.")) == UNKNOWN


def test_chains_without_sentences_are_quoted_as_events(count):
    graph = count([{"id": "a", "events": [event("eat soup"), event("pay", negated=True), event("付", negated=True)]}])
    assert [step["sentences"][0]["second"] for step in graph.path("eat_subj", "not 付_subj")] == [
        "X not pay",
        "X 不 付",
    ]


def test_the_likeliest_path_is_not_the_shortest(graph):
    assert [step["event"] for step in graph.path("X order", "X leave")] == ["X eat", "X pay", "X leave"]
    assert graph.path("X leave", "X order") == []


def test_paths_match_enumeration(count):
    rng = random.Random(0)
    graph = count([{"id": "", "events": rng.choices("abcdefg", k=3)} for _ in range(15)])
    network = to_networkx(graph)
    for end in "bcdefg":
        products = [
            math.prod(network.edges[edge]["weight"] for edge in path)
            for path in nx.all_simple_edge_paths(network, "a", end)
        ]
        assert math.prod(step["weight"] for step in graph.path("a", end)) == pytest.approx(max(products))


@pytest.mark.parametrize("key", ["predicate", "event"])
def test_merged_shards_equal_the_whole(count, chains, key):
    merged = count(chains[:1], key).merge(count(chains[1:3], key), count(chains[3:], key))
    assert contents(merged) == contents(count(chains, key))


def test_graphs_of_different_keys_do_not_merge(count, chains):
    with pytest.raises(DataError, match="different node keys"):
        count(chains).merge(count(chains, "event"))


def test_pruning(graph):
    pruned = graph.prune(2)
    assert pruned.nodes.to_pylist() == ["eat_subj", "enter_subj", "order_subj", "pay_subj"]
    (step,), whole = pruned.successors("X order"), graph.successors("X order")[0]
    assert (step["count"], step["sentences"], step["weight"]) == (3, whole["sentences"], 1.0)
    assert len(pruned.examples.sentences) == 6
    assert graph.prune(99).num_nodes == 0


def test_folding_keeps_negated_events_apart(graph, count, chains):
    folded = graph.fold({"eat": ["devour"], "settle": "pay"})
    assert counts(folded.successors("X order")) == {"X eat": 4, "X leave": 1}
    assert counts(folded.successors(event("devour"))) == {"X pay": 2, "X not pay": 2}
    assert folded.find("Mia devoured it") == folded.find("eat_subj") != UNKNOWN
    assert counts(folded.merge(count(chains[4:])).successors("X eat")) == {"X pay": 2, "X not pay": 3}
    whole = count(chains, "event").fold({"devour": "eat"})
    assert counts(whole.successors(event("order soup"))) == {"X eat soup": 3}


@pytest.mark.parametrize(
    ("synonyms", "message"),
    [({"a": "b", "b": "a"}, "circle"), ({"a": "b", "c": ["a"]}, "both 'b' and 'c'"), ({"a": 3}, "give a word")],
)
def test_bad_synonyms(graph, synonyms, message):
    with pytest.raises(DataError, match=message):
        graph.fold(synonyms)


def test_synonyms_lead_to_the_last_word_in_any_order():
    steps = [{f"word{number}": f"word{number + 1}"} for number in range(5000)]
    assert combine_synonyms(steps) == combine_synonyms(steps[::-1]) == {f"word{n}": "word5000" for n in range(5000)}


def test_a_large_question_has_the_weights_of_small_ones(graph):
    ids = np.random.default_rng(0).integers(-1, graph.num_nodes, (2, 300))
    expected = graph.adjacency(ids, without=np.zeros((2, 1), int))  # leaves out no edge, but looks up each pair
    assert expected.any() and np.array_equal(graph.adjacency(ids), expected)


def test_examples_and_synonyms_are_saved(graph, tmp_path):
    folded = graph.fold({"devour": "eat"})
    folded.save(tmp_path / "graph")
    loaded = EventGraph.load(tmp_path / "graph")
    assert contents(loaded) == contents(folded)
    assert loaded.synonyms == {"devour": "eat"}
    shutil.copytree(tmp_path / "graph", tmp_path / "cut")
    (tmp_path / "cut/sentences.arrow").write_bytes(b"ARROW1")
    with pytest.raises(DataError, match="cannot open this graph"):
        EventGraph.load(tmp_path / "cut")


def test_commands_add_to_a_graph_and_query_it(cli, chains, write_jsonl, tmp_path):
    old, new, synonyms = tmp_path / "old", tmp_path / "new", tmp_path / "synonyms.csv"
    synonyms.write_text("source,target\ndevour,eat\n")
    cli("graph", write_jsonl(chains[:2], "a.jsonl"), "--output", old)
    cli("graph", old, write_jsonl(chains[2:], "b.jsonl"), "--synonyms", synonyms, "--min-count", 2, "--output", new)
    printed = cli("query", new, "Mia ordered soup")
    assert printed.startswith("100.0%  X eat  (4×, lift 1.3)\n")
    assert "a: order soup. → a: eat soup.  [a]" in printed
    assert json.loads(cli("query", new, "X order", "--before", "--json"))["event"] == "X enter"
    assert len(cli("query", new, "X enter", "--to", "X pay", "--json").splitlines()) == 3
    assert cli("query", new, '{"predicate": "order"}') == printed
    assert "not in the graph" in cli("query", new, "X juggle", fails=True)
    assert "keyed by phrase" in cli("graph", old, "--key", "event", "--output", tmp_path / "other", fails=True)
