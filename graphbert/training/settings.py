"""From the settings that a user gives to all those of a run."""

import os
from dataclasses import MISSING, Field, fields
from difflib import get_close_matches
from types import SimpleNamespace
from typing import Any

import torch
from transformers import TrainingArguments

from .recipes import Recipe

_DEFAULTS = {
    "bf16": True,
    "remove_unused_columns": False,
    "eval_strategy": "epoch",
    "save_strategy": "epoch",
    "save_total_limit": 1,
    "load_best_model_at_end": True,
}


def has_fast_bf16(use_cpu: bool = False) -> bool:
    """Whether the device that would train computes in bf16 itself."""
    if use_cpu or not torch.accelerator.is_available():
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)


def default_settings(recipe: Recipe) -> dict[str, Any]:
    """Those that depend on no other setting."""
    own = {one.name: _default(one) for one in fields(recipe.options) if _default(one) is not MISSING}
    return _DEFAULTS | {"use_cpu": not torch.accelerator.is_available()} | own | recipe.defaults


def resolve(recipe: Recipe, given: dict[str, Any]) -> tuple[Any, TrainingArguments]:
    """The recipe's options and the `TrainingArguments`, with defaults for all that was not given."""
    own = {one.name: one for one in fields(recipe.options)}
    stock = {one.name: _default(one) for one in fields(TrainingArguments) if one.init}
    given = {name: _checked(name, value, own, stock) for name, value in given.items()}
    settings = default_settings(recipe) | given
    if missing := [name for name in [*own, "output_dir"] if name not in settings]:
        raise TypeError(f"train needs {' and '.join(missing)}")
    settings |= recipe.defaults_for(SimpleNamespace(**stock | settings)) | given
    settings |= _implied(SimpleNamespace(**stock | settings)) | given
    options = recipe.options(**{name: settings.pop(name) for name in own})
    return options, TrainingArguments(**settings)


def _implied(settings: SimpleNamespace) -> dict[str, Any]:
    implied = {
        "bf16": settings.bf16 and not settings.fp16 and has_fast_bf16(settings.use_cpu),
        "dataloader_pin_memory": torch.cuda.is_available() and not settings.use_cpu,
    }
    if getattr(settings, "validation", None) is None or settings.eval_strategy == "no":
        return implied | {"eval_strategy": "no", "load_best_model_at_end": False}
    if settings.save_strategy == "no":
        return implied | {"load_best_model_at_end": False}
    # The best model can be kept only if each one that is scored is also saved.
    return implied | {"save_strategy": settings.eval_strategy, "save_steps": settings.eval_steps or settings.save_steps}


def _checked(name: str, value: Any, own: dict[str, Field], stock: dict[str, Any]) -> Any:
    """The value as the command line would give it."""
    if name not in own and name not in stock:
        guess = "".join(f"; did you mean {near}?" for near in get_close_matches(name, [*own, *stock], 1))
        raise TypeError(f"this type of model has no setting {name}{guess}")
    if name in own and value is not None:
        if value not in (choices := own[name].metadata.get("choices", [value])):
            raise ValueError(f"{name} is {value!r}; use one of {', '.join(choices)}")
        if str(own[name].type).startswith("list[str]"):
            return [str(item) for item in ([value] if isinstance(value, str | os.PathLike) else value)]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _default(one: Field) -> Any:
    return one.default if one.default_factory is MISSING else one.default_factory()
