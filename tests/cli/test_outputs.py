"""No command's output takes the place of a model, or of its own input."""

import pytest

from tests.contract.families import write_inputs

COMMANDS = [
    "convert chains.jsonl",
    "questions chains.jsonl",
    "extract triggers.jsonl",
    "graph chains.jsonl",
    "export sgnn/event_graph",
    "explore sgnn/event_graph",
    "demo",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_inputs(tmp_path_factory.mktemp("outputs"))


def refusal(cli, folder, monkeypatch, *arguments):
    monkeypatch.chdir(folder)
    before = {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
    message = cli(*arguments, fails=True)
    assert {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")} == before
    return message


@pytest.mark.parametrize("output", ["pmi", "pmi/config.json", "pmi/model.safetensors"])
@pytest.mark.parametrize("command", COMMANDS)
def test_a_model_is_refused_as_the_output(cli, folder, monkeypatch, command, output):
    assert f"{output}: " in refusal(cli, folder, monkeypatch, *command.split(), "--output", output)


@pytest.mark.parametrize("command", COMMANDS[:3])
def test_the_input_is_refused_as_the_output(cli, folder, monkeypatch, command):
    name, data = command.split()
    assert "is the input" in refusal(cli, folder, monkeypatch, name, data, "--output", f"./{data}")


@pytest.mark.parametrize(
    ("command", "remedy"),
    [
        ("schema starter chains.jsonl --event X|eat|soup", "event-tensor"),
        ("extract triggers.jsonl --output out.jsonl --triggers sgnn", "tlnn"),
    ],
)
def test_a_model_for_another_task_is_refused_and_nothing_is_left(cli, folder, monkeypatch, command, remedy):
    assert refusal(cli, folder, monkeypatch, *command.split()).endswith(f"graphbert train {remedy}")
