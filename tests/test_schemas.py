"""Words lie at known angles, and events are averages, so each rule's distance can be worked out by hand."""

import json

import pytest

from graphbert import DataError, EventSearch, grow_schema
from tests.tiny_tensors import angled_vectors, embedding_pipeline

VECTORS = angled_vectors(
    verbs={"catch": 0, "grab": 20, "charge": 70, "accuse": 80, "jail": -70, "have": 140},
    people={"police": 0, "cops": 15, "judge": 60},
    suspects={"robber": 0, "thief": 15, "fish": 90, "disease": 180},
)
PIPE = embedding_pipeline(VECTORS, composition="average")
SEED = "police|catch|robber"
RULES = {"alpha": 0.4, "beta": 0.1, "gamma": 0.3}


def search(*chains):
    return EventSearch(PIPE, [{"id": f"c{index}", "events": chain} for index, chain in enumerate(chains)])


def grown(*events, seed=SEED, **changes):
    schema = grow_schema(search(list(events)), seed, **(RULES | changes))
    members = sorted((member for member in schema.events if member.source), key=lambda member: member.source.distance)
    added = ["|".join(member.event.get(slot, "") for slot in ("subject", "predicate", "object")) for member in members]
    return added, [rule for _, rule in schema.rejected]


def test_the_predicate_rule():
    # "grab" is 0.06 from "catch", and "charge" 0.66.
    assert grown("police|charge|robber") == (["police|charge|robber"], [])
    assert grown("police|grab|robber") == ([], ["predicate"])
    assert grown("police|grab|robber", alpha=0.05) == (["police|grab|robber"], [])
    assert grown("police|accuse|robber", "police|charge|robber") == (["police|charge|robber"], ["predicate"])


def test_the_entity_rule():
    # "thief" is 0.03 from "robber", and "judge" 0.5 from "police".
    assert grown("judge|charge|thief", gamma=2) == (["judge|charge|robber"], [])
    assert grown("judge|charge|thief", gamma=2, beta=0.02) == ([], ["entity"])
    assert grown("judge|charge|fish", gamma=2) == ([], ["entity"])


def test_the_coherence_rule():
    # The distance is (0.66 + the arguments' distances) / 3: 0.22 with "robber", 0.89 with "disease".
    assert grown("police|charge|robber", gamma=0.23) == (["police|charge|robber"], [])
    assert grown("police|charge|robber", gamma=0.21) == ([], ["coherence"])
    assert grown("police|charge|disease") == ([], ["coherence"])


def test_coherence_is_the_rewritten_events_mean_distance_to_the_whole_schema():
    assert grown("cops|charge|thief", gamma=0.23) == (["police|charge|robber"], [])
    # "jail" is 0.22 from the seed and 0.59 from "charge".
    events = ["police|charge|robber", "cops|jail|robber"]
    assert grown(*events, gamma=0.39) == (["police|charge|robber"], ["coherence"])
    assert grown(*events, gamma=0.42) == (["police|charge|robber", "police|jail|robber"], [])


def test_an_added_event_brings_new_entities_and_none_fills_two_slots():
    events = ["judge|charge|robber", "judge|jail|fish"]
    assert grown(*events, gamma=2)[0] == events
    assert grown("cops|charge|police", gamma=2)[0] == ["cops|charge|police"]


@pytest.mark.filterwarnings("ignore:no vector")
def test_unknown_words_match_only_themselves():
    assert grown("judge|charge|yeti", seed="police|catch|zebra", gamma=2) == ([], ["entity"])
    assert grown("judge|charge|zebra", seed="police|catch|zebra", gamma=2)[0] == ["judge|charge|zebra"]


def test_limits_on_the_neighbours():
    events = ["police|charge|robber", "cops|jail|thief", "cops|jail|thief", "police|have|robber"]
    assert len(grown(*events, gamma=2)[0]) == 2
    assert len(grown(*events, gamma=2, light_verbs=True)[0]) == 3
    assert grown(*events, gamma=2, min_count=2)[0] == ["police|jail|robber"]
    assert grown(*events, gamma=2, k=1)[0] == grown(*events, gamma=2, max_size=2)[0] == ["police|charge|robber"]


def test_search_counts_an_event_once_and_settles_ties_by_corpus_order():
    grab = {"subject": "cops", "predicate": "grab", "object": "thief"}
    index = search(
        [], ["police|jail|robber", grab | {"text": "One."}], [grab | {"text": "Two."}, "police|charge|robber"]
    )
    found = index.nearest(SEED, k=10)
    assert [(item.event["predicate"], item.count, item.chains) for item in found] == [
        ("grab", 2, ["c1", "c2"]),
        ("jail", 1, ["c1"]),
        ("charge", 1, ["c2"]),
    ]
    assert found[1].distance == pytest.approx(0.658 / 3, abs=1e-3)
    assert index.nearest(SEED, k=2) == found[:2]


def test_a_plain_string_and_its_fields_are_one_event():
    index = search(
        ["police have robber", "police|have|robber", {"subject": "police", "predicate": "have", "object": "robber"}]
    )
    assert [item.count for item in index.nearest(SEED)] == [3]
    assert index.nearest(SEED, light_verbs=False) == []


CATCH, CHARGE, JAIL = SEED, "police|charge|robber", "police|jail|robber"


@pytest.mark.parametrize(
    ("chains", "order"),
    [
        ([[JAIL, CATCH, CHARGE]], "jail catch charge"),
        ([[CHARGE, JAIL], [JAIL, CATCH]], "charge jail catch"),
        ([[CATCH, CHARGE, JAIL], [JAIL, CHARGE, CATCH], [JAIL, CHARGE, CATCH]], "jail charge catch"),
        # No chain holds the seed, so "grab" speaks for it, but the events themselves outweigh any likeness.
        ([[CHARGE, "cops|grab|thief", JAIL]], "charge catch jail"),
        ([[JAIL, CHARGE, CATCH], *[["cops|grab|thief", "cops|accuse|thief"]] * 5], "jail charge catch"),
    ],
)
def test_a_schema_is_in_the_chains_order(chains, order):
    schema = grow_schema(search(*chains), SEED, gamma=2)
    assert [member.event["predicate"] for member in schema.events] == order.split()


def test_modality_tells_corpus_events_apart():
    event = {"subject": "police", "predicate": "catch", "object": "robber"}
    found = search([event, event | {"modality": "intended"}]).nearest(SEED)
    assert [str(item).split(" (dist")[0] for item in found] == ["police catch robber", "police catch robber (intended)"]


def test_a_saved_search_gives_the_same_and_refuses_what_it_cannot_trust(tmp_path):
    index, folder = search([], [JAIL, CATCH, CHARGE], [JAIL]), tmp_path / "index"
    index.save(folder)
    assert grow_schema(EventSearch.load(PIPE, folder), SEED, gamma=2) == grow_schema(index, SEED, gamma=2)
    with pytest.raises(DataError, match="not empty"):
        index.save(folder)
    with pytest.raises(DataError, match="another model"):
        EventSearch.load(embedding_pipeline(VECTORS, composition="additive"), folder)
    (folder / "vectors.npy").write_bytes(b"")
    with pytest.raises(DataError, match="is damaged"):
        EventSearch.load(PIPE, folder)
    (folder / "event_search.json").write_text('{"format_version": 99}')
    with pytest.raises(DataError, match="needs a newer graphbert"):
        EventSearch.load(PIPE, folder)


def test_the_command(cli, tmp_path):
    PIPE.save_pretrained(tmp_path / "model")
    (tmp_path / "events.txt").write_text("police|grab|robber\n\njudge|charge|fish\ncops|charge|thief\n")
    command = ("schema", tmp_path / "model", tmp_path / "events.txt", "--event")
    assert cli(*command, "police catch robber") == (
        "[police] catch [robber]   (seed)\n"
        "[police] charge [robber]  <- cops charge thief (distance 0.24, 1x, chain 1)\n"
        "shared entities: police, robber\n"
    )
    schema = json.loads(cli(*command, '{"subject": "police", "predicate": "catch", "object": "robber"}', "--json"))
    assert schema["shared_entities"] == {"police": [0, 1], "robber": [0, 1]}
    assert schema["events"][1]["source"]["event"]["object"] == "thief"
    assert cli(*command, SEED, "--nearest", 1) == "police grab robber (distance 0.02, 1x, chain 0)\n"
    assert cli(*command[:3], "--save", tmp_path / "index") == ""
    assert cli(*command[:2], tmp_path / "index", "--event", SEED) == cli(*command, SEED)
    assert "give a seed" in cli(*command[:3], fails=True)
    assert "no subject or object" in cli(*command, "catch", fails=True)
    assert "from 0 to 2" in cli(*command, SEED, "--gamma", "nan", fails=True)
    assert "not valid JSON" in cli(*command, "{police", fails=True)
