import csv
import sys

import networkx as nx
import pytest

from graphbert.graph import to_networkx, write_graphml


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_networkx(graph):
    network = to_networkx(graph)
    assert (len(network), len(network.edges)) == (graph.num_nodes, graph.num_edges)
    assert network.nodes["order_subj"] == {"label": "X order", "count": 5}
    assert network.edges["order_subj", "leave_subj"] == {
        "count": 1,
        "weight": 0.2,
        "sentences": "d: order tea. → d: leave.",
        "lift": pytest.approx((1 + 5) / (5 * 2 / 14 + 5)),
    }


def test_scenario_15_graphml(cli, hostile_graph, hostile_texts, tmp_path):
    hostile_graph.save(tmp_path / "graph")
    cli("export", tmp_path / "graph", "--output", tmp_path / "out.graphml")
    network = nx.read_graphml(tmp_path / "out.graphml")
    assert set(network) == set(hostile_texts)
    assert nx.utils.edges_equal(network.edges(data=True), to_networkx(hostile_graph).edges(data=True))


def test_control_characters_leave_graphml_readable(count, tmp_path):
    write_graphml(count([{"id": "", "events": ["bell\x07", "rang"]}]), tmp_path / "out.graphml")
    assert list(nx.read_graphml(tmp_path / "out.graphml").edges) == [("bell\\x07", "rang")]


def test_only_to_networkx_needs_the_extra(graph, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "networkx", None)
    write_graphml(graph, tmp_path / "out.graphml")
    with pytest.raises(ValueError, match=r"\.\[export\]"):
        to_networkx(graph)


def test_scenario_15_csv(cli, count, hostile_texts, tmp_path):
    count([{"id": "</script>", "events": [*hostile_texts, "+1", "-1", "@SUM(1)"]}]).save(tmp_path / "graph")
    cli("export", tmp_path / "graph", "--output", tmp_path / "tables")
    nodes, edges = table(tmp_path / "tables/nodes.csv"), table(tmp_path / "tables/edges.csv")
    labels = {node["id"]: node["label"] for node in nodes}
    assert (hostile_texts[1], "'=1+1") in [(labels[edge["source"]], labels[edge["target"]]) for edge in edges]
    assert "A&B <收购>" in labels.values()
    assert {"'+1", "'-1", "'@SUM(1)"} <= set(labels.values())
    assert not any(cell.startswith(tuple("=+-@")) for row in nodes + edges for cell in row.values())
    assert ".graphml" in cli("export", tmp_path / "graph", "--output", tmp_path / "out.gexf", fails=True)
