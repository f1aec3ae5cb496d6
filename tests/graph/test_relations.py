"""Typed edges, light verbs and the ranking."""

import json

import networkx as nx
import pytest

from graphbert import EventGraph
from graphbert.graph import UNKNOWN
from tests.tiny import event


def edges(graph):
    keys = [key.removesuffix("_subj") for key in graph.nodes.to_pylist()]
    return {f"{keys[i]}>{keys[j]}": count for (i, j), count in graph.counts.todok().items()}


def chain(steps, *links, name="a"):
    events = [event(step.rstrip("?"), text=f"{step}.", modality="possible" if "?" in step else None) for step in steps]
    return {"id": name, "events": events, "links": [{"source": i, "target": j, "type": kind} for i, j, kind in links]}


REPORTS = [
    chain(["leak", "burst?", "smell", "explode", "injure"], (0, 3, "cause"), (3, 4, "cause"), (1, 4, "cause")),
    chain(["flee", "explode", "call", "injure"], (1, 0, "cause"), (1, 3, "cause"), (1, 3, "before"), name="b"),
]


def test_links_give_cause_edges_and_correct_the_sequence():
    graph = EventGraph.from_chains(REPORTS, sentences=3)
    assert edges(graph.along("cause")) == {"leak>explode": 1, "explode>injure": 2, "explode>flee": 1}
    assert edges(graph) == {
        "leak>smell": 1,
        "smell>explode": 1,
        "explode>injure": 2,
        "explode>call": 1,
        "call>injure": 1,
    }
    (cause,) = graph.along("cause").predecessors("X explode")
    assert cause["sentences"] == [{"chain": "a", "first": "leak.", "second": "explode."}]
    assert [step["node"] for step in graph.along("cause").path("X leak", "X flee")] == ["explode_subj", "flee_subj"]
    assert "burst>injure" in edges(EventGraph.from_chains(REPORTS, modal=True).along("cause"))
    adjacent = EventGraph.from_chains(REPORTS, links=False)
    assert (edges(adjacent)["flee>explode"], edges(adjacent)["explode>injure"]) == (1, 1)


def test_cause_edges_survive_merging_folding_pruning_and_saving(tmp_path, hub):
    first, second = (EventGraph.from_chains([report], sentences=3) for report in REPORTS)
    graph = first.merge(second).fold({"injure": "hurt"}).prune(2)
    graph.save(tmp_path / "graph")
    pushed = graph.push_to_hub("reports", sentences=True).repo_url.repo_id
    for source in tmp_path / "graph", pushed:
        causes = EventGraph.load(source).along("cause")
        assert edges(causes) == {"explode>hurt": 2}
        assert [pair["chain"] for pair in causes.successors("X explode")[0]["sentences"]] == ["a", "b"]
        assert len(causes.examples.sentences) == 4


def test_commands_take_either_relation(cli, write_jsonl, tmp_path):
    cli("graph", write_jsonl(REPORTS), "--output", graph := tmp_path / "graph")
    assert json.loads(cli("query", graph, "X explode", "--before", "--json"))["node"] == "smell_subj"
    assert (
        json.loads(cli("query", graph, "X explode", "--before", "--json", "--relation", "cause"))["node"] == "leak_subj"
    )
    cli("export", graph, "--relation", "cause", "--output", tmp_path / "causes.graphml")
    assert (
        nx.read_graphml(tmp_path / "causes.graphml").edges["leak_subj", "explode_subj"]["sentences"]
        == "leak. → explode."
    )


@pytest.fixture
def day():
    steps = ["take shower", "take it", "have dinner", "eat dinner", "have 20:10", "进行 抢救"]
    others = [event("go", preposition="to", indirect_object="bed"), {"predicate": "take", "object": "X"}]
    return [{"events": [*map(event, steps), *others, event("take bus", negated=True)]}]


def test_a_light_verb_is_keyed_with_its_object(day):
    graph = EventGraph.from_chains(day)
    assert {graph.nodes[node].as_py(): graph.describe(node) for node in range(graph.num_nodes)} == {
        "take:shower_subj": "X take shower",
        "take_subj": "X take",
        "take_obj": "take X",
        "not take:bus_subj": "X not take bus",
        "have:dinner_subj": "X have dinner",
        "have_subj": "X have",
        "eat_subj": "X eat",
        "go:to:bed_subj": "X go to bed",
        "进行:抢救_subj": "X 进行 抢救",
    }
    for text in "X take long shower", "take shower", "take:shower_subj":
        assert graph.describe(graph.find(text)) == "X take shower"
    assert graph.find("X take umbrella") == graph.find(event("take umbrella")) == UNKNOWN
    assert "take:shower_subj" not in EventGraph.from_chains(day, "predicate").nodes.to_pylist()


def test_a_light_verbs_phrase_can_be_a_synonym(day):
    graph = EventGraph.from_chains(day).fold({"have dinner": "eat", "进行 抢救": "抢救"})
    assert graph.find(event("have dinner")) == graph.find("X have dinner") == graph.find("eat_subj") != UNKNOWN
    assert {"have_subj", "抢救_subj"} < set(graph.nodes.to_pylist())


def test_successors_are_ranked_by_lift_with_small_counts_discounted():
    pairs = {("order", "say"): 12, ("order", "wait"): 8, ("order", "juggle"): 1, ("order", "order"): 9}
    pairs |= {(f"verb{number}", "say"): 10 for number in range(20)}
    graph = EventGraph.from_chains([{"events": list(pair)} for pair, count in pairs.items() for _ in range(count)])
    assert [step["node"] for step in graph.successors("order")] == ["wait", "juggle", "say", "order"]
    assert [step["node"] for step in graph.successors("order", rank="count")] == ["say", "order", "wait", "juggle"]


def test_a_verb_that_tells_nothing_by_itself_ranks_last_by_lift():
    chains = [{"events": [{"predicate": "knock"}, {"predicate": after}]} for after in ["decide"] * 9 + ["enter"]]
    graph = EventGraph.from_chains(chains)
    assert [step["event"] for step in graph.successors("knock")] == ["X enter", "X decide"]
    assert [step["event"] for step in graph.successors("knock", rank="count")] == ["X decide", "X enter"]
