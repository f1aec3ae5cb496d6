"""The weights that come with the package. Each has a folder here, with its model card."""

from collections.abc import Callable
from typing import NamedTuple

from transformers import Pipeline, PreTrainedConfig

from ..models.event_tensor import EventTensorConfig
from ..models.graphbert import EventBiEncoderConfig
from .embedders import load_embedder
from .starters import load_starter


class Ready(NamedTuple):
    """A ready model's config class, and a loader that takes `pipeline`'s options."""

    config_class: type[PreTrainedConfig]
    load: Callable[..., Pipeline]


# By the name that a command takes as its MODEL.
READY = {
    "starter": Ready(EventBiEncoderConfig, load_starter),
    "embedder": Ready(EventTensorConfig, load_embedder),
}
