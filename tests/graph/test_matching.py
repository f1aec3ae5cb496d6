import pytest

from graphbert.extraction import MissingParserError, reading
from graphbert.graph import UNKNOWN, AmbiguousEventError, EventGraph
from graphbert.graph.nodes import event_of_key
from tests.extras import require_parsers
from tests.tiny import event

# Extraction makes mistakes, so a real graph has nouns among its predicates.
KEYS = """order_subj eat_subj pay_subj not+pay_subj arrest_subj arrest_obj bite_subj bite_obj boil_subj water_subj
food_subj pick_subj pick+up_subj be_subj not+be_subj do_subj talk_prep_to give_iobj 点_subj 付钱_subj not+付钱_subj
发生_subj 地震_subj"""


@pytest.fixture(scope="module")
def graph():
    events = [event_of_key(key.replace("+", " "), "predicate") for key in KEYS.split()]
    return EventGraph.from_chains([{"events": [*events, event("end")]}])


@pytest.fixture
def no_parser(monkeypatch):
    def missing(text):
        raise MissingParserError("install the parser")

    monkeypatch.setattr(reading, "read_events", missing)


def taken(graph, text):
    node = graph.find(text)
    return None if node == UNKNOWN else graph.nodes[node].as_py()


@pytest.mark.parametrize(
    ("text", "node"),
    [
        ("not pay_subj", "not pay_subj"),
        ({"predicate": "bite", "object": "X"}, "bite_obj"),
        ("X order food", "order_subj"),
        ("X boil water", "boil_subj"),
        ("X not pay bill", "not pay_subj"),
        ("X pick up box", "pick up_subj"),
        ("dog bite X", "bite_obj"),
        ("someone talk to X", "talk_prep_to"),
        ("someone give book X", "give_iobj"),
        ("X 不 付钱", "not 付钱_subj"),
        ("arrest", "arrest_subj"),
        ("X not eat soup", None),
        ("police order X", None),
    ],
)
def test_keys_fields_and_written_out_events_need_no_parser(graph, monkeypatch, text, node):
    monkeypatch.delattr(reading, "read_events")
    assert taken(graph, text) == node


@pytest.mark.parametrize(
    ("text", "node"),
    [
        ("Mia ate the soup.", "eat_subj"),
        ("The cook boiled water", "boil_subj"),
        ("She didn't pay", "not pay_subj"),
        ("He picked up a box", "pick up_subj"),
        ("小王点了面", "点_subj"),
        ("小王没有付钱", "not 付钱_subj"),
        ("She did not eat", None),
        ("Tom juggled", None),
    ],
)
def test_a_plain_clause_is_read_without_a_parser(graph, no_parser, text, node):
    assert taken(graph, text) == node


@pytest.mark.parametrize(
    ("text", "nodes"),
    [
        ("Boil water", {"boil_subj", "water_subj"}),
        ("order food", {"order_subj", "food_subj"}),
        ("Tom was bitten by a dog", {"bite_subj", "bite_obj"}),
        ("X was bitten", {"bite_subj", "bite_obj"}),
        ("Police arrested her", {"arrest_subj", "arrest_obj"}),
        ("Mia was not hungry but she paid", {"pay_subj", "not be_subj"}),
        ("Mia ordered and paid", {"order_subj", "pay_subj"}),
        ("Nobody paid", {"pay_subj", "not pay_subj"}),
        ("Mia was unable to eat", {"eat_subj"}),
        ("Tom cancelled the order", {"order_subj"}),
        ("小王没能付钱", {"付钱_subj", "not 付钱_subj"}),
        ("小王不得不付钱", {"付钱_subj", "not 付钱_subj"}),
        ("四川发生6级地震", {"发生_subj", "地震_subj"}),
    ],
)
def test_without_a_parser_any_other_text_gets_its_nodes_listed(graph, no_parser, text, nodes):
    with pytest.raises(AmbiguousEventError, match="install the parser") as raised:
        graph.successors(text)
    assert nodes <= set(raised.value.nodes)
    assert all(repr(node) in str(raised.value) for node in nodes)


@pytest.mark.parametrize(
    ("text", "node"),
    [
        ("Tom was bitten by a dog", "bite_obj"),
        ("Mia was not hungry but she paid", "pay_subj"),
        ("He was paying", "pay_subj"),
        ("She paid because her food was good", "pay_subj"),
        ("She arrested the thief", "arrest_subj"),
        ("She did not eat", None),
    ],
)
def test_a_sentence_is_read_as_chains_are_built(graph, text, node):
    require_parsers()
    assert taken(graph, text) == node


def test_a_result_says_which_node_was_taken(graph):
    assert graph.successors("X order food")[0]["matched"] == "order_subj"
    assert graph.predecessors("dog bite X")[0]["matched"] == "bite_obj"
    assert {step["matched"] for step in graph.path("X order food", "X pay bill")} == {"order_subj"}


def test_the_command_lists_what_an_unknown_event_is_near(cli, graph, tmp_path):
    graph.save(tmp_path / "graph")
    assert "it has 'eat_subj'" in cli("query", tmp_path / "graph", "X not eat", fails=True)


def test_events_without_a_protagonist():
    require_parsers()
    report = [
        {"predicate": "explode", "subject": "tank"},
        {"predicate": "arrest", "subject": "police", "object": "man"},
    ]
    graph = EventGraph.from_chains([{"events": [*report, event("bite apple")]}], sentences=1)
    assert [step["event"] for step in graph.path("explode", "X bite")] == ["arrest", "X bite"]
    assert taken(graph, "Tom was arrested") == "arrest_subj"
    assert taken(graph, "Tom was bitten") is None


def test_a_whole_event_is_not_taken_for_one_with_other_participants(no_parser):
    graph = EventGraph.from_chains([{"events": [event("order soup"), event("order tea"), event("pay")]}], "event")
    assert taken(graph, "Mia ordered some tea") == "X|order|tea||"
    assert taken(graph, "X pay bill") == "X|pay|||"
    assert taken(graph, "X order beer") is None
    with pytest.raises(AmbiguousEventError):
        graph.find("X order soup with tea")
