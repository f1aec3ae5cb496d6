"""How `graphbert train tlnn --backbone` fine-tunes a pretrained encoder under the lattice."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import torch
from torch import nn
from transformers import TrainerCallback

from tlnn.modeling_tlnn import ENCODER, TLNNForTokenClassification

from ...core.speedups import return_free_memory
from ...training.recipes import TrainOptions, option

if TYPE_CHECKING:
    from transformers import TrainingArguments

BACKBONE_SETTINGS = {"backbone_size": 128, "unit_dropout": 0.1, "shortcut": True, "argument_size": 128}
OUTSIDE_BIAS, USUAL_TYPES = 4.0, 10
STEPS_BETWEEN_RETURNS = 4
LAYER_DECAY = 0.85  # of the rate, from each layer to the one below
PROJECTION_SHARE = 0.25  # of the lattice's rate: each output sums hundreds of weights, which all move at once


@dataclass
class BackboneOptions(TrainOptions):
    backbone: str | None = option(None, "a pretrained encoder, or a detector such as detector-en to go on from")
    backbone_learning_rate: float = option(
        1e-4, "of its top layer (2.5e-4 for a small encoder); those below are slower"
    )
    frozen_layers: int | None = option(None, "how many stay as they are, with the embeddings (default: a third)")


# An encoder takes nearly all of the time, so it runs in bf16, on batches with little padding.
BACKBONE_DEFAULTS = {
    "bf16": True,
    "train_sampling_strategy": "group_by_length",
    "per_device_eval_batch_size": 16,
    "warmup_steps": 0.1,
    "learning_rate": 3e-3,
    "dropout": 0.2,
    "type_prior": 0.5,  # in fewer epochs the prior grows less sure of itself
}


def prepare_encoder(model: Any, frozen_layers: int | None, args: "TrainingArguments") -> None:
    encoder = model.get_submodule(ENCODER)
    _freeze(encoder, frozen_layers)
    for name, module in encoder.named_modules():
        if name.endswith("attention.self.dropout"):  # it draws more random numbers than all the others together
            module.p = 0.0
    if args.bf16 and args.device.type == "cpu":  # There the fused kernel trains several times slower.
        encoder.set_attn_implementation("eager")


@torch.no_grad()
def expect_no_triggers(model: TLNNForTokenClassification) -> None:
    """Most units are O. Starting so spares the encoder the large gradients of learning that."""
    for bias, types in zip(model.classifier.bias.split(model.tag_counts), model.config.type_groups, strict=True):
        bias[0] = OUTSIDE_BIAS + max(math.log(len(types) / USUAL_TYPES), 0)


class ReturnFreeMemory(TrainerCallback):
    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if state.global_step % STEPS_BETWEEN_RETURNS == 0:
            return_free_memory()


def _layers(encoder: Any) -> nn.ModuleList:
    """Lowest first. ALBERT has none of its own: its layers share their weights."""
    stacks = (module for module in encoder.modules() if isinstance(module, nn.ModuleList))
    return next((stack for stack in stacks if len(stack) == encoder.config.num_hidden_layers), nn.ModuleList())


def _freeze(encoder: Any, count: int | None) -> None:
    depth = encoder.config.num_hidden_layers
    count = depth // 3 if count is None else count
    if not 0 <= count <= depth:
        raise ValueError(f"--frozen-layers is {count}; use 0 to {depth}, the backbone's number of layers")
    if count and (layers := _layers(encoder)):
        encoder.requires_grad_(False)
        layers[count:].requires_grad_()


def backbone_optimizer(model: Any, options: BackboneOptions, args: "TrainingArguments") -> Any:
    """The optimizer that `args` names, with the encoder's layers and its projection at their own rates."""
    from transformers import Trainer

    feature = model.tlnn.embeddings.feature
    downwards = [*reversed(_layers(feature.encoder)), feature.encoder]
    parts = [(part, options.backbone_learning_rate * LAYER_DECAY**depth) for depth, part in enumerate(downwards)]
    parts += [(feature, args.learning_rate * PROJECTION_SHARE), (model, args.learning_rate)]
    rates = {weight: rate for part, rate in reversed(parts) for weight in part.parameters() if weight.requires_grad}
    groups = [
        {"params": [weight for weight in rates if rates[weight] == rate], "lr": rate, "weight_decay": args.weight_decay}
        for rate in dict.fromkeys(rates.values())
    ]
    optimizer, settings = Trainer.get_optimizer_cls_and_kwargs(args, model)
    return optimizer(groups, **settings)
