"""A user's own model, or subclass of one of our modules, is trained, saved and loaded as itself or not at all."""

import runpy
import sys
from pathlib import Path

import pytest
import torch
from transformers import AutoModel, AutoModelForMultipleChoice, pipeline
from transformers.modeling_outputs import MultipleChoiceModelOutput

import graphbert
from graphbert.models.graphbert import Inferer
from graphbert.training.recipes import RECIPES
from tests import tiny
from tests.contract.families import FAMILIES, QUESTIONS


@pytest.fixture(autouse=True)
def our_recipes_alone():
    ours = dict(RECIPES)
    yield
    RECIPES.clear()
    RECIPES.update(ours)


def test_the_example_trains_its_inferer_and_loads_it_again(inputs_folder, tmp_path, monkeypatch):
    arguments = [inputs_folder / "chains.jsonl", tmp_path / "model", inputs_folder / "backbone"]
    monkeypatch.setattr(sys, "argv", ["example", *map(str, arguments)])
    names = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "custom_model.py"))
    for model in names["rank"].model.base_model, AutoModel.from_pretrained(tmp_path / "model"):
        assert type(model.inferer) is names["NormedInferer"] and model.inferer.node_norm.bias.any()
    with pytest.raises(ValueError, match="was saved with Normed"):
        graphbert.GraphBertForMultipleChoice.from_pretrained(tmp_path / "model")


def test_a_module_that_was_swapped_in_does_not_load_as_ours(tmp_path):
    class Swapped(Inferer):
        pass

    model = FAMILIES["graphbert"].build().model
    model.base_model.inferer = Swapped(model.config)
    model.save_pretrained(tmp_path)
    for auto_class in AutoModel, AutoModelForMultipleChoice:
        with pytest.raises(ValueError, match="was saved with Swapped, and would load as Inferer"):
            auto_class.from_pretrained(tmp_path)


class PriorConfig(graphbert.NextEventConfig):
    model_type = "predicate-prior"
    vocab_size: int = 1


class PriorForMultipleChoice(graphbert.PortableModel):
    config_class = PriorConfig

    def __init__(self, config):
        super().__init__(config)
        self.prior = torch.nn.Embedding(config.vocab_size, 1)
        self.post_init()

    def forward(self, input_ids, context_mask, candidate_mask, labels=None):
        logits = self.prior(input_ids[:, context_mask.shape[1] :, 0])[..., 0].masked_fill(~candidate_mask, -1e4)
        loss = None if labels is None else torch.nn.functional.cross_entropy(logits, labels)
        return MultipleChoiceModelOutput(loss=loss, logits=logits)


def test_a_model_from_scratch_gets_training_a_card_and_the_pipeline(tmp_path):
    processor, built = tiny.slot_model("pmi")[1], []

    def build(options, data):
        built.append(PriorForMultipleChoice(PriorConfig(vocab_size=processor.vocab_size)))
        return built[0], processor

    recipes = {"prior": graphbert.next_event_recipe(build, learning_rate=0.1)}
    graphbert.register(PriorConfig, PriorForMultipleChoice, processor=type(processor), recipes=recipes)
    metrics = graphbert.train("prior", train=tiny.script_chains(), max_steps=2, bf16=False, output_dir=tmp_path / "a")
    rank = pipeline("next-event", model=str(tmp_path / "a"))
    assert type(rank.model) is PriorForMultipleChoice and metrics["train_loss"] > 0
    assert rank(QUESTIONS) == pipeline("next-event", model=built[0], processor=processor)(QUESTIONS)
    assert "# predicate-prior next-event model" in (tmp_path / "a" / "README.md").read_text(encoding="utf-8")


def test_a_subclass_cannot_take_over_our_model_type():
    class Nameless(graphbert.SGNNConfig):
        pass

    with pytest.raises(ValueError, match="give Nameless a model_type of its own"):
        graphbert.register(Nameless, processor=graphbert.SGNNProcessor)
