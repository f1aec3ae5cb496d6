"""LoRA on the pretrained encoder inside a GraphBERT or a TLNN."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from torch import nn
from transformers import PreTrainedModel

if TYPE_CHECKING:
    from peft import LoraConfig


def lora_config(model: PreTrainedModel, **options: Any) -> "LoraConfig":
    """A config for `peft.get_peft_model` that adapts the backbone's linear layers, and trains all else in full.

    The graph modules, the lattice and the heads start at random, so an adapter that left them out would be of no use.
    `options`, such as `r`, are `LoraConfig`'s.
    """
    try:
        from peft import LoraConfig
    except ImportError:
        raise ImportError('LoRA needs peft: run `pip install ".[lora]"` in graphbert\'s folder') from None

    backbones = [module for module in model.base_model.modules() if isinstance(module, PreTrainedModel)][1:]
    if not backbones:
        raise ValueError(f"this {type(model).__name__} has no pretrained backbone to adapt; train it in full")
    linear = {module for module in backbones[0].modules() if isinstance(module, nn.Linear)}
    targets = [name for name, module in model.named_modules() if module in linear]
    return LoraConfig(**{"target_modules": targets, "modules_to_save": [*_outside(model, backbones[0])], **options})


def _outside(parent: nn.Module, backbone: nn.Module, prefix: str = "") -> Iterator[str]:
    """The names of the largest modules with weights beside the backbone. peft cannot wrap a list, only its items."""
    for name, module in parent.named_children():
        if module is backbone or not module.state_dict():
            continue
        if isinstance(module, nn.ModuleList) or backbone in module.modules():
            yield from _outside(module, backbone, f"{prefix}{name}.")
        else:
            yield prefix + name
