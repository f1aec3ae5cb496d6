import pytest

from graphbert.graph import EventGraph
from tests.tiny import chain_dataset, event


def chain(name, *steps):
    """A chain whose every event has a sentence that names its chain. "-pay" is a negated event."""
    events = [event(step.lstrip("-"), negated=step[0] == "-", text=f"{name}: {step}.") for step in steps]
    return {"id": name, "events": events}


@pytest.fixture
def chains():
    return [
        chain("a", "enter cafe", "order soup", "eat soup", "pay bill", "leave"),
        chain("b", "enter bar", "order beer", "eat nuts", "pay bill"),
        chain("c", "order soup", "eat soup", "-pay", "run"),
        chain("d", "order tea", "leave"),
        chain("e", "order soup", "devour soup", "-settle", "run"),
    ]


@pytest.fixture
def count():
    return lambda chains, key="predicate", sentences=2: EventGraph.from_chains(chain_dataset(chains), key, sentences)


@pytest.fixture
def graph(count, chains):
    return count(chains)


@pytest.fixture
def hostile_texts():
    return ["A&B <收购>", "</script><script>window.ran = 1</script>", "=1+1", "<!--<script>", "<img src=x> $data"]


@pytest.fixture
def hostile_graph(count, hostile_texts):
    return count([{"id": "</script>", "events": hostile_texts}])
