import json
import re
from pathlib import Path

import pytest
import torch
from huggingface_hub import ModelCard
from transformers import pipeline

import graphbert
from graphbert.pipelines.next_event import STARTER_GRAPH
from graphbert.ready.differences import add_difference, save_difference
from graphbert.ready.starters import STARTERS
from tests import tiny
from tests.hub_server import USER

QUESTION = {"context": ["X dig hole", "X plant seed"], "candidates": ["X fail exam", "X water plant"]}


@pytest.fixture(scope="module")
def rank():
    return graphbert.load_starter()


@pytest.mark.parametrize(
    "page", [STARTERS["en"].folder / "README.md", Path(__file__).parents[1] / "README.md"], ids=["card", "readme"]
)
def test_the_first_python_example_ranks_the_sensible_ending_first(page):
    *setup, call = (
        re.search(r"```python\n(.*?)\n```", page.read_text(encoding="utf-8"), re.S)[1].split("\n#")[0].splitlines()
    )
    names = {}
    exec("\n".join(setup), names)
    assert eval(call, names)[0]["event"] == "She ate it all."


def test_it_pushes_as_an_ordinary_checkpoint(rank, request):
    request.getfixturevalue("hub")  # from here on, the backbone cannot be downloaded
    rank.push_to_hub(f"{USER}/starter")
    assert rank(QUESTION)[0]["event"] == "X water plant"
    reloaded = pipeline("next-event", model=f"{USER}/starter")
    card = ModelCard.load(f"{USER}/starter")
    assert card.data.base_model == STARTERS["en"].backbone and "ROCStories" in card.text
    assert reloaded(QUESTION)[1]["score"] == pytest.approx(rank(QUESTION)[1]["score"], rel=1e-3)


@pytest.mark.parametrize("wrong", ["She ordered soup.", "She looked for a place to eat.", "She flew a kite."])
@pytest.mark.parametrize("right", ["She ate the soup.", "X eat soup"])
def test_the_next_event_beats_a_repeat_an_earlier_one_and_a_stranger_in_either_form(rank, right, wrong):
    context = ["Mia sat down in a cafe.", "She ordered soup."]
    assert rank({"context": context, "candidates": [wrong, right]})[0]["event"] == right


@pytest.mark.parametrize("context", ["他在大学上学", "Она заказала суп."])
def test_it_refuses_another_script_even_where_its_vocabulary_spells_it(rank, context):
    with pytest.raises(graphbert.DataError, match="cannot read 100% of the context"):
        rank({"context": [context], "candidates": ["She ate.", "She left."]})


def test_next_needs_no_other_argument(cli):
    suggestions = [json.loads(line) for line in cli("next", "She ordered soup.", "--json").splitlines()]
    verbs = [item["fields"]["predicate"] for item in suggestions]
    assert len(verbs) == 10 and "eat" in verbs and verbs[0] != "order"
    assert not any(edge["sentences"] for item in suggestions for edge in item["evidence"])


def test_the_chinese_starter_ranks_the_sensible_ending_first():
    question = {"context": ["小王饿了。", "他点了一碗面。"], "candidates": ["他放了一只风筝。", "他把面吃完了。"]}
    assert graphbert.load_starter("zh")(question)[0]["event"] == "他把面吃完了。"


@pytest.mark.parametrize(
    ("folder", "megabytes"), [(STARTERS["en"].folder, 9), (STARTERS["zh"].folder, 6), (STARTER_GRAPH, 1)]
)
def test_it_is_small(folder, megabytes):
    assert sum(path.stat().st_size for path in folder.iterdir()) < megabytes * 1e6


def test_a_saved_difference_fits_its_room_and_restores_the_weights_closely(tmp_path):
    backbone = tiny.backbone_config(hidden_size=160, num_hidden_layers=1)
    tuned, new = (tiny.scramble(tiny.graphbert(backbone)[0], seed, spread=0.02) for seed in (1, 2))
    pretrained = {name: tensor for name, tensor in new.state_dict().items() if ".backbone." in name}
    room = sum(map(torch.numel, tuned.parameters())) * 3 // 4
    save_difference(tuned.state_dict(), pretrained, tmp_path / "difference.npz", room)
    add_difference(new, tmp_path / "difference.npz", ".backbone.")
    assert (tmp_path / "difference.npz").stat().st_size <= room
    torch.testing.assert_close(new.state_dict(), tuned.state_dict(), atol=0.003, rtol=0)


def test_its_accuracy_on_roc_mcnc(cli, corpora):
    assert json.loads(cli("evaluate", "starter", corpora / "roc-mcnc"))["accuracy"] >= 0.65
