import json
import random
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from datasets import Dataset

from datasets_scripts.event_graph import EventGraphEdges
from graphbert import DataError, EventGraph
from tests import tiny


def graph_of(chains, key="predicate"):
    return EventGraph.from_chains(tiny.chain_dataset([{"id": "", "events": events} for events in chains]), key)


def test_look_ups_equal_a_plain_count_with_or_without_a_chain():
    rng = random.Random(0)
    chains = [rng.choices("abcdefg", k=rng.randrange(7)) for _ in range(40)]
    graph, asked = graph_of(chains), [*"abcdefga", "unseen"]
    nodes = graph.node_ids(asked)[None]
    for left_out in [None, *(index for index, chain in enumerate(chains) if chain)]:
        counts = Counter(pair for index, chain in enumerate(chains) if index != left_out for pair in pairwise(chain))
        without = None if left_out is None else np.append(graph.node_ids(chains[left_out]), -1)[None]
        weights = [[counts[i, j] / max(1, sum(counts[i, k] for k in "abcdefg")) for j in asked] for i in asked]
        np.testing.assert_allclose(graph.adjacency(nodes, without)[0], weights, rtol=1e-6)
        shares = [sum(counts[i, j] for i in "abcdefg") / graph.counts.sum() for j in asked]
        np.testing.assert_allclose(graph.frequencies(nodes, without)[0], shares, rtol=1e-6)


def test_node_keys():
    talk = {"subject": "someone", "predicate": "talk", "preposition": "to", "indirect_object": "X"}
    chain = [tiny.event("eat soup"), tiny.event("eat pie"), tiny.event("eat pie", negated=True), talk]
    assert graph_of([chain]).nodes.to_pylist() == ["eat_subj", "not eat_subj", "talk_prep_to"]
    assert graph_of([chain], "event").nodes.to_pylist() == [
        "X|eat|pie||",
        "X|eat|soup||",
        "X|not eat|pie||",
        "someone|talk||to|X",
    ]


@pytest.mark.parametrize("holder", [list, iter, Dataset.from_list])
def test_chains_may_be_rows_that_lack_fields(holder):
    rows = [{"events": [{"predicate": "order", "object": "soup"}, {"predicate": "eat", "object": "soup"}]}]
    (step,) = EventGraph.from_chains(holder(rows), sentences=1).successors("order_subj")
    assert (step["node"], step["sentences"][0]["second"]) == ("eat_subj", "eat soup")


def test_a_bad_row_is_named():
    with pytest.raises(DataError, match="needs a predicate"):
        EventGraph.from_chains([{"events": [{"subject": "X"}]}])


def test_only_what_happened_or_did_not_is_counted_unless_asked(cli, write_jsonl, tmp_path):
    events = [tiny.event("find fault"), tiny.event("recall car", modality="possible"), tiny.event("pay", negated=True)]
    chains = write_jsonl([{"id": "a", "events": events}])
    cli("graph", chains, "--output", tmp_path / "facts")
    cli("graph", chains, "--modal", "--output", tmp_path / "all")
    facts, everything = EventGraph.load(tmp_path / "facts"), EventGraph.load(tmp_path / "all")
    assert facts.nodes.to_pylist() == ["find_subj", "not pay_subj"]
    assert facts.successors("X find")[0]["sentences"][0]["second"] == "X not pay"
    assert [step["node"] for step in everything.path("X find", "X not pay")] == ["recall_subj", "not pay_subj"]


def test_successors_come_likeliest_first_and_no_edge_crosses_chains():
    graph = graph_of([["a", "b"], ["a", "c"], ["a", "c"]])
    assert [(step["node"], step["count"], step["weight"]) for step in graph.successors("a")] == [
        ("c", 2, 2 / 3),
        ("b", 1, 1 / 3),
    ]
    assert graph.successors("b") == graph.successors("unseen") == []


def test_the_builders_table_the_graph_and_its_saved_copy_agree(write_jsonl, tmp_path):
    chains = tiny.script_chains()
    graph = EventGraph.from_chains(tiny.chain_dataset(chains), "event")
    graph.save(tmp_path / "graph")
    edges = EventGraphEdges.from_files([write_jsonl(chains)], key="event")
    for other in (EventGraph.from_edges(edges, "event"), EventGraph.load(tmp_path / "graph")):
        assert (other.key, other.nodes, (other.counts != graph.counts).nnz) == ("event", graph.nodes, 0)
    with pytest.raises(DataError, match="already exists"):
        graph.save(tmp_path / "graph")


def test_a_damaged_or_newer_graph_is_refused(tmp_path):
    graph_of([["a", "b"]]).save(tmp_path)
    (tmp_path / "edges.parquet").write_bytes((tmp_path / "edges.parquet").read_bytes()[:-20])
    with pytest.raises(DataError, match="cannot open this graph"):
        EventGraph.load(tmp_path)
    (tmp_path / "graph.json").write_text(json.dumps({"format_version": 99, "key": "predicate"}))
    with pytest.raises(DataError, match="newer graphbert"):
        EventGraph.load(tmp_path)


def test_li_et_als_two_files(cli, tmp_path):
    files = [tmp_path / "data2.csv", tmp_path / "encoding_with_args.csv"]
    files[0].write_text("1 2 0.75\r\n1 3 0.25\r\n")
    files[1].write_text("1 pick+up_subj\n2 talk_prep_to\n3 rule_subj\n4 judge\n")
    cli("graph", *files, "--output", tmp_path / "graph")
    steps = EventGraph.load(tmp_path / "graph").successors({"predicate": "pick up"})
    assert [(step["node"], step["weight"]) for step in steps] == [("talk_prep_to", 0.75), ("rule_subj", 0.25)]
    files[0].write_text("1 2 0.75\n1 9 0.25\n")
    assert "data2.csv, line 2: expected two ids" in cli("graph", *files, "--output", tmp_path / "other", fails=True)
