"""How `graphbert train tlnn --backbone` fine-tunes a pretrained encoder under the lattice."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import torch
from torch import nn
from transformers import AutoConfig

from tlnn import TLNNConfig, TLNNForTokenClassification

from . import TrainOptions, option
from .fitting import has_fast_bf16

if TYPE_CHECKING:
    from transformers import TrainingArguments

PROJECTED_SIZE = 128
OUTSIDE_BIAS = 4.0


@dataclass
class BackboneOptions(TrainOptions):
    backbone: str | None = option(None, "a pretrained encoder that supplies the units' vectors")
    backbone_learning_rate: float = option(1e-4, "the backbone's own rate")
    backbone_layers: int | None = option(None, "how many of its layers are kept (default: the lower two thirds)")
    frozen_layers: int | None = option(None, "how many stay as they are, with the embeddings (default: half of those)")


def backbone_defaults(options: Any) -> dict[str, Any]:
    """The encoder takes nearly all of the time, so it runs in bf16, on batches with little padding."""
    if not options.backbone:
        return {}
    return {
        "bf16": has_fast_bf16(),
        "train_sampling_strategy": "group_by_length",
        "per_device_eval_batch_size": 16,
        "warmup_steps": 0.1,
    }


def with_backbone(
    options: BackboneOptions, config: TLNNConfig, args: "TrainingArguments"
) -> TLNNForTokenClassification:
    assert options.backbone
    kept = options.backbone_layers
    if kept is None:
        kept = -(-2 * AutoConfig.from_pretrained(options.backbone).num_hidden_layers // 3)
    config.backbone_size = PROJECTED_SIZE
    model = TLNNForTokenClassification.from_backbone(options.backbone, config, kept)
    # Most units are O. Starting so spares the encoder the large gradients of learning that.
    with torch.no_grad():
        for bias in model.classifier.bias.split(model.tag_counts):
            bias[0] = OUTSIDE_BIAS
    encoder = _encoder(model)
    _freeze(encoder, kept // 2 if options.frozen_layers is None else options.frozen_layers)
    for name, module in encoder.named_modules():
        if name.endswith("attention.self.dropout"):  # it draws more random numbers than all the others together
            module.p = 0.0
    if args.bf16 and args.device.type == "cpu":  # There the fused kernel trains several times slower.
        encoder.set_attn_implementation("eager")
    return model


def _encoder(model: nn.Module) -> Any:
    return model.get_submodule("tlnn.embeddings.feature.encoder")


def _freeze(encoder: Any, count: int) -> None:
    depth = encoder.config.num_hidden_layers
    if not 0 <= count <= depth:
        raise ValueError(f"--frozen-layers is {count}; use 0 to {depth}, the number of layers kept")
    stacks = [module for module in encoder.modules() if isinstance(module, nn.ModuleList) and len(module) == depth]
    if count and stacks:  # ALBERT has no stack: its layers share their weights
        encoder.requires_grad_(False)
        stacks[0][count:].requires_grad_()


def backbone_optimizer(model: Any, options: BackboneOptions, args: "TrainingArguments") -> Any:
    """The optimizer that `args` names, with the encoder at its own rate."""
    from transformers import Trainer

    pretrained = set(_encoder(model).parameters())
    learning = [weight for weight in model.parameters() if weight.requires_grad]
    groups: list[dict[str, Any]] = [
        {"params": [weight for weight in learning if weight not in pretrained]},
        {"params": [weight for weight in learning if weight in pretrained], "lr": options.backbone_learning_rate},
    ]
    optimizer, settings = Trainer.get_optimizer_cls_and_kwargs(args, model)
    return optimizer([group | {"weight_decay": args.weight_decay} for group in groups], **settings)
