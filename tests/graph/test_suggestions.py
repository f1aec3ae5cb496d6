import json

import numpy as np
import pytest
from transformers import pipeline

from datasets_scripts import DataError
from datasets_scripts.events import normalize_event
from graphbert.graph import EventGraph, suggestions
from graphbert.graph.suggestions import Suggester
from graphbert.models.graphbert.retrieval import LinkIndex
from tests import tiny


@pytest.fixture(scope="module")
def pipe():
    model, processor = tiny.graphbert()
    return pipeline("next-event", model=model, processor=processor)


def propose(graph, *context):
    return Suggester(graph).propose([normalize_event(event) for event in context])


def test_with_an_indifferent_model_the_counts_decide(graph):
    proposal = propose(graph, "Mia entered a cafe.", "She ordered tea.")
    best = Suggester(graph).rank(proposal, np.zeros(len(proposal.events)), top_k=1)[0]
    assert (best["event"], best["node"], best["fields"]["object"]) == ("X eat soup", "eat_subj", "soup")
    [edge] = best["evidence"]
    assert (edge["after"], edge["in_context"], edge["count"]) == ("X order", True, 3)
    assert edge["sentences"][0] == {"chain": "a", "first": "a: order soup.", "second": "a: eat soup."}


def test_the_model_reorders_and_chooses_the_wording(graph):
    proposal = propose(graph, "X juggle")
    logits = [20 * (event.get("object") == "beer") for event in proposal.events]
    ranking = Suggester(graph).rank(proposal, logits, top_k=None)
    assert ranking[0]["event"] == "X order beer"
    assert [edge["in_context"] for edge in ranking[0]["evidence"]] == [False]
    assert len(ranking) == graph.num_nodes


def test_thin_evidence_is_said_and_gets_no_confident_score(graph):
    for context, thin in ("X order beer", False), ("X juggle", True):
        proposal = propose(graph, context)
        logits = [20 * (event["predicate"] == "eat") for event in proposal.events]
        best = Suggester(graph).rank(proposal, logits, top_k=1)[0]
        assert (best["node"], best["thin_evidence"]) == ("eat_subj", thin)
        assert best["score"] == pytest.approx(0.1 if thin else 1, abs=1e-3)


def test_the_same_verb_in_another_place_is_no_suggestion(count):
    blast = {"subject": "battery", "predicate": "explode", "preposition": "in", "indirect_object": "hallway"}
    graph = count([{"id": "", "events": [blast, blast, {"subject": "fire", "predicate": "spread"}]}])
    assert [event["predicate"] for event in propose(graph, "A battery exploded in a garage").events] == ["spread"]


def test_links_bring_up_a_wording_that_counts_would_pass_over(graph, monkeypatch):
    monkeypatch.setattr(suggestions, "NODES", 0)
    suggester, context = Suggester(graph), [normalize_event("X juggle")]
    links = np.array([9.0 * (event["object"] == "beer") for event in suggester.common])
    assert "beer" not in [event.get("object") for event in suggester.propose(context).events]
    assert "beer" in [event.get("object") for event in suggester.propose(context, links=links).events]


def test_the_index_gives_the_models_own_links(pipe):
    context, events = [normalize_event("dig hole")], [normalize_event(step) for step in tiny.SCRIPTS[0].split(", ")]
    expected = pipe.model.base_model(**pipe.processor({"context": context, "candidates": events})).link_scores[0]
    assert LinkIndex(pipe.model, pipe.processor, events).links(context) == pytest.approx(expected.tolist(), abs=1e-4)


def test_a_rare_event_is_proposed_for_a_shared_word(graph, monkeypatch):
    monkeypatch.setattr(suggestions, "NODES", 1)
    assert "enter" not in [event["predicate"] for event in propose(graph, "He spotted a pub.").events]
    assert "enter" in [event["predicate"] for event in propose(graph, "He spotted two bars.").events]


def test_what_was_just_said_is_not_proposed(graph):
    objects = [event.get("object") for event in propose(graph, "X order soup").events if event["predicate"] == "order"]
    assert sorted(objects) == ["beer", "tea"]


@pytest.mark.parametrize("sentences", [0, 2])
@pytest.mark.parametrize("key", ["predicate", "event"])
def test_the_pipeline_answers_with_no_context_event_in_the_graph(pipe, count, chains, key, sentences):
    graph = count(chains, key, sentences)
    first, second = pipe([{"context": ["dig hole"]}, {"context": ["pack bag", "board train"]}], graph=graph, top_k=5)
    assert len(first) == 5
    assert all(item["event"].startswith("X ") and not {"_", "|"} & set(item["event"]) for item in first)
    assert [item["score"] for item in first] != pytest.approx([item["score"] for item in second])
    alone = pipe({"context": ["dig hole"]}, graph=graph, top_k=5)
    assert [item["score"] for item in alone] == pytest.approx([item["score"] for item in first], abs=1e-5)


def test_given_candidates_are_ranked_as_without_a_graph(pipe, graph):
    question = {"context": ["dig hole"], "candidates": ["rest", "plant seed", "pay bill"]}
    given, suggested = pipe([question, {"context": ["dig hole"]}], graph=graph, top_k=2)
    assert given == [{**item, "score": pytest.approx(item["score"], abs=1e-5)} for item in pipe(question, top_k=2)]
    assert "evidence" in suggested[0]


def test_tiny_graphs(pipe, count):
    loop = count([{"id": "", "events": ["Feel sick", "Feel sick"]}])
    assert [(item["event"], item["score"]) for item in pipe({"context": ["rest"]}, graph=loop)] == [("Feel sick", 0.1)]
    with pytest.raises(DataError, match="no edges"):
        pipe({"context": ["rest"]}, graph=loop.prune(2))
    with pytest.raises(DataError, match="question 0: 'context' has 0 events"):
        pipe({"context": []}, graph=loop)


def test_the_command(cli, pipe, graph, tmp_path):
    pipe.save_pretrained(tmp_path / "model")
    graph.save(tmp_path / "graph")
    ask = ["next", "X enter cafe", json.dumps(tiny.event("order soup")), "--model", tmp_path / "model"]
    printed = cli(*ask, "--graph", tmp_path / "graph")
    assert "seen 3× after 'X order'\n            a: order soup. → a: eat soup.  [a]" in printed
    loaded = pipeline("next-event", model=tmp_path / "model", graph=tmp_path / "graph")
    expected = loaded({"context": ["X enter cafe", tiny.event("order soup")]})
    assert [json.loads(line) for line in cli(*ask, "--graph", tmp_path / "graph", "--json").splitlines()] == expected
    ranked = cli(*ask, "--candidate", "X eat soup", "--candidate", '{"predicate": "dig"}').splitlines()
    assert sorted(line[8:] for line in ranked) == ["X eat soup", "dig"]
    assert "--candidate twice" in cli(*ask, "--candidate", "X eat soup", fails=True)
    assert "not valid JSON" in cli("next", "{oops", "--graph", tmp_path / "graph", fails=True)
    assert "no graph there" in cli(*ask, "--graph", tmp_path, fails=True)


def test_in_a_small_graph_an_events_one_successor_leads():
    chains = [["fail", "leak", "call", "arrive"], ["alarm", "call", "arrive", "call", "leave"]]
    graph = EventGraph.from_chains([{"events": [{"predicate": word} for word in own]} for own in chains])
    prior = Suggester(graph).prior([graph.find({"predicate": "fail"})])
    assert prior[graph.find({"predicate": "leak"})] > 0.9


def test_a_synonym_of_the_contexts_event_is_not_suggested():
    chains = [{"events": [{"predicate": word} for word in ("blaze", "spread", "blaze", "fire", "evacuate")]}]
    suggester = Suggester(EventGraph.from_chains(chains, sentences=1).fold({"fire": ["blaze"]}))
    proposed = suggester.propose([normalize_event({"predicate": "fire"})]).events
    assert {event["predicate"] for event in proposed} == {"spread", "evacuate"}
