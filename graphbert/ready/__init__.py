"""The weights that come with the package. Each has a folder here, with its model card."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from transformers import Pipeline, PreTrainedConfig

from tlnn.configuration_tlnn import TLNNConfig

from ..models.event_tensor import EventTensorConfig
from ..models.graphbert import GraphBertConfig
from .detectors import load_detector
from .embedders import load_embedder
from .starters import load_starter


class Ready(NamedTuple):
    """A ready model's config class, and a loader that takes `pipeline`'s options."""

    config_class: type[PreTrainedConfig]
    load: Callable[..., Pipeline]


# By the name that a command takes as its MODEL.
READY = {
    "detector-en": Ready(TLNNConfig, partial(load_detector, "en")),
    "detector-zh": Ready(TLNNConfig, partial(load_detector, "zh")),
    "embedder": Ready(EventTensorConfig, load_embedder),
    "starter": Ready(GraphBertConfig, load_starter),
    "starter-zh": Ready(GraphBertConfig, partial(load_starter, "zh")),
}
