"""What a release has saved opens with the same outputs. `tests/fixtures/write.py` made these files."""

import json
from pathlib import Path

import pytest
from transformers import pipeline

from graphbert import EventGraph
from tests.contract.families import assert_same
from tlnn import Lexicon

RELEASES = {
    path.parent: json.loads(path.read_bytes()) for path in Path(__file__).parents[1].glob("fixtures/*/expected.json")
}
CHECKPOINTS = [release / name for release, expected in RELEASES.items() for name in expected["checkpoints"]]


def test_the_first_release_is_among_them():
    assert "0.1.0" in [release.name for release in RELEASES]


@pytest.mark.parametrize("folder", CHECKPOINTS, ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def test_a_checkpoint_gives_the_same_outputs_also_when_saved_again(folder, tmp_path):
    expected = RELEASES[folder.parent]["checkpoints"][folder.name]
    inputs, options = RELEASES[folder.parent]["calls"][expected["task"]]
    for source in folder, tmp_path:
        pipe = pipeline(expected["task"], model=str(source), device="cpu")
        found = pipe(inputs, **options)
        if expected["task"] == "next-event":
            found = [[item["score"] for item in ranked] for ranked in found]
        assert_same(found, expected["outputs"])
        pipe.save_pretrained(tmp_path)


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_the_lexicon_and_the_graph(release):
    lexicon, graph = Lexicon.load(release / "lexicon.json"), EventGraph.load(release / "graph")
    assert {word: [lexicon[word], lexicon.sense_names(word)] for word in lexicon} == RELEASES[release]["lexicon"]
    for event, steps in RELEASES[release]["graph"].items():
        found = graph.successors(event, rank="count")
        assert_same([{name: step[name] for name in steps[0]} for step in found], steps)
