"""Keeping a checkpoint of a user's subclass from loading as our class, which would compute something else."""

from typing import Any

from torch import nn


def is_ours(kind: type) -> bool:
    return kind.__module__.startswith(("graphbert.", "tlnn."))


def custom_classes(model: Any) -> dict[str, str]:
    """The name of each module's class that a user derived from one of ours, by the module's path."""
    kinds = {path: type(module) for path, module in _modules(model).items()}
    return {
        path: kind.__name__
        for path, kind in kinds.items()
        # torch derives classes too, to shard or parametrize a module.
        if not is_ours(kind) and not kind.__module__.startswith("torch.") and any(map(is_ours, kind.__mro__))
    }


def require_saved_classes(model: Any, checkpoint: object) -> None:
    modules = _modules(model)
    for path, name in (model.config.custom_classes or {}).items():
        if path in modules and name not in [kind.__name__ for kind in type(modules[path]).__mro__]:
            raise ValueError(
                f"{checkpoint}: was saved with {name}, and would load as {type(modules[path]).__name__}; "
                "load it through your own model class, or graphbert.register that class. If both compute the same, "
                "remove custom_classes from config.json"
            )


def _modules(model: Any) -> dict[str, nn.Module]:
    """Under the same paths whether or not the model has a head."""
    return dict(model.named_modules(prefix=model.base_model_prefix if model.base_model is model else ""))
