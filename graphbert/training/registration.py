"""Making a model known to the Auto classes and to `train`."""

from collections.abc import Mapping

from transformers import AutoConfig, AutoModel, AutoModelForMultipleChoice, AutoModelForPreTraining, AutoProcessor

from ..core.hub import PortableConfig
from .recipes import RECIPES, Recipe

_NAMES: dict[str, str] = {}  # of the config class behind each model type
_HEADS = {"ForMultipleChoice": AutoModelForMultipleChoice, "ForPreTraining": AutoModelForPreTraining}


def register(
    config: type[PortableConfig], *models: type, processor: type, recipes: Mapping[str, Recipe] | None = None
) -> None:
    """Let a model load through the Auto classes and `pipeline`, and train through `train`.

    Args:
        config: A config class with a `model_type` of its own.
        models: Its model classes, each with that `config_class`. As in transformers, the name tells the head:
            `...ForMultipleChoice`, `...ForPreTraining`, or else none.
        processor: What turns events into its inputs.
        recipes: The types that `train` is to know it by.
    """
    # By name, so that a notebook's cell can run twice.
    if not config.model_type or _NAMES.setdefault(config.model_type, config.__name__) != config.__name__:
        raise ValueError(f"give {config.__name__} a model_type of its own; it has {config.model_type!r}")
    AutoConfig.register(config.model_type, config)
    AutoProcessor.register(config, processor)
    for model in models:
        auto_class = next((auto for suffix, auto in _HEADS.items() if model.__name__.endswith(suffix)), AutoModel)
        auto_class.register(config, model)
    RECIPES.update(recipes or {})
