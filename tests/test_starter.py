import json
import re
from pathlib import Path

import pytest
from huggingface_hub import ModelCard
from transformers import pipeline

import graphbert
from graphbert.ready.starters import BACKBONE, FOLDER
from tests.hub_server import USER

QUESTION = {"context": ["X dig hole", "X plant seed"], "candidates": ["X fail exam", "X water plant"]}


@pytest.mark.parametrize(
    "page", [FOLDER / "README.md", Path(__file__).parents[1] / "README.md"], ids=["card", "readme"]
)
def test_the_first_python_example_ranks_the_sensible_ending_first(page):
    *setup, call = (
        re.search(r"```python\n(.*?)\n```", page.read_text(encoding="utf-8"), re.S)[1].split("\n#")[0].splitlines()
    )
    names = {}
    exec("\n".join(setup), names)
    assert eval(call, names)[0]["event"] == "She ate it all."


def test_it_pushes_as_an_ordinary_checkpoint(request):
    rank = graphbert.load_starter()
    request.getfixturevalue("hub")  # from here on, the backbone cannot be downloaded
    rank.push_to_hub(f"{USER}/starter")
    assert rank(QUESTION)[0]["event"] == "X water plant"
    reloaded = pipeline("next-event", model=f"{USER}/starter")
    card = ModelCard.load(f"{USER}/starter")
    assert card.data.base_model == BACKBONE and "ROCStories" in card.text
    assert reloaded(QUESTION)[1]["score"] == pytest.approx(rank(QUESTION)[1]["score"], rel=1e-3)


def test_it_is_small():
    assert sum(path.stat().st_size for path in FOLDER.iterdir()) < 10_000_000


def test_its_accuracy_on_roc_mcnc(cli, corpora):
    assert json.loads(cli("evaluate", "starter", corpora / "roc-mcnc"))["accuracy"] >= 0.65
