"""LoRA on the models that have a backbone."""

import sys

import pytest
import torch
from peft import PeftModel, get_peft_model

from graphbert import lora_config
from tests.contract.families import FAMILIES, assert_same
from tests.contract.runs import CHECKPOINTING, stock_trainer
from tests.tiny import scramble

WITH_BACKBONE = ["graphbert", "bi-encoder", "graphbert-joint", "graphbert-retrieve", "tlnn-backbone"]


def backbone_of(model):
    return next(module for module in model.modules() if type(module).__name__ == "BertModel")


@pytest.mark.parametrize("name", WITH_BACKBONE)
def test_an_adapter_trains_saves_and_reloads_with_every_new_module(name, tmp_path):
    family = FAMILIES[name]
    built = family.build()
    family.pipeline(built).save_pretrained(tmp_path / "base")
    base = type(built.model).from_pretrained(tmp_path / "base")
    start = {key: tensor.clone() for key, tensor in base.state_dict().items()}
    adapted = built._replace(model=get_peft_model(base, lora_config(base, r=2)))
    trainer = stock_trainer(adapted, tmp_path / "adapter", **{CHECKPOINTING: True})
    trainer.train()
    trainer.save_model()
    assert trainer.evaluate(built.rows)["eval_loss"] > 0
    expected = family.outputs(family.pipeline(adapted))

    # Only the backbone is the same here, as after a second `from_backbone`.
    fresh = scramble(family.build().model, seed=1)
    backbone_of(fresh).load_state_dict(backbone_of(built.model).state_dict())
    reloaded = PeftModel.from_pretrained(fresh, tmp_path / "adapter")
    assert_same(family.outputs(family.pipeline(built._replace(model=reloaded))), expected)
    assert_same(family.outputs(family.load(tmp_path / "adapter")), expected)

    merged = reloaded.merge_and_unload()
    family.pipeline(built._replace(model=merged)).save_pretrained(tmp_path / "merged")
    assert_same(family.outputs(family.load(tmp_path / "merged")), expected)
    moved = {key for key, tensor in merged.state_dict().items() if not torch.equal(tensor, start[key])}
    assert "classifier.weight" in moved and any(key.endswith("layer.0.attention.self.value.weight") for key in moved)
    assert not any("word_embeddings" in key for key in moved)


@pytest.mark.parametrize("name", ["sgnn", "tlnn"])
def test_a_model_without_a_backbone_says_so(name):
    with pytest.raises(ValueError, match="no pretrained backbone"):
        lora_config(FAMILIES[name].build().model)


def test_without_peft_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "peft", None)
    with pytest.raises(ImportError, match=r"\.\[lora\]"):
        lora_config(FAMILIES["graphbert"].build().model)
