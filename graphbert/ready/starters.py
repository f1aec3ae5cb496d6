"""The starters: GraphBERTs that rank what happens next, each kept as its difference from a backbone on the Hub."""

from pathlib import Path
from typing import Any, NamedTuple

import torch
from transformers import Pipeline, pipeline

from ..models.graphbert import GraphBertForMultipleChoice, GraphBertProcessor
from .differences import WEIGHTS_FILE, add_difference


class Starter(NamedTuple):
    """`settings` are those of the config that the weights were trained or tuned with."""

    folder: Path
    backbone: str
    revision: str
    settings: dict[str, Any]
    scripts: list[str]
    data: list[str]


_SHARED_DATA = ["ROCStories", "e-CARE", "Social IQa", "MCScript"]
STARTERS = {
    "en": Starter(
        Path(__file__).parent / "starter",
        "sentence-transformers/all-MiniLM-L6-v2",
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        {"event_layers": 3, "order_offsets": [0.0, 0.0, 1.0, 3.0]},
        ["LATIN"],
        [*_SHARED_DATA, "DeScript", "CASIE", "EventStoryLine"],
    ),
    "zh": Starter(
        Path(__file__).parent / "starter-zh",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        {"event_layers": 9, "order_offsets": [3.0, 1.0]},
        ["CJK", "LATIN", "FULLWIDTH"],
        [*_SHARED_DATA, "CEC"],
    ),
}


def untrained_starter(language: str, **options: Any) -> tuple[GraphBertForMultipleChoice, GraphBertProcessor]:
    """A starter's architecture on its backbone. `options` go to `from_backbone`."""
    if language not in STARTERS:
        raise ValueError(f"no starter for the language {language!r}; use {' or '.join(STARTERS)}")
    _, backbone, revision, settings, scripts, _ = STARTERS[language]
    model = GraphBertForMultipleChoice.from_backbone(backbone, revision=revision, **settings, **options)
    processor = GraphBertProcessor.from_backbone(backbone, model.config, revision=revision)
    processor.scripts = scripts
    return model, processor


def load_starter(language: str = "en", *, dtype: str | torch.dtype = "float32", **options: Any) -> Pipeline:
    """A "next-event" pipeline on the bundled weights. Its `save_pretrained` writes an ordinary checkpoint.

    Args:
        language: "en" or "zh". The first call downloads the backbone: 90 MB for English, 480 MB for Chinese.
        dtype: "bfloat16" is faster on a processor that has it.
        options: Those of `transformers.pipeline`, such as `device`, and `graph="starter"` for the bundled graph.
    """
    model, processor = untrained_starter(language)
    add_difference(model, STARTERS[language].folder / WEIGHTS_FILE, ".backbone.")
    model.to(getattr(torch, dtype) if isinstance(dtype, str) else dtype)
    model.record_training(STARTERS[language].data)
    return pipeline("next-event", model=model, processor=processor, **options)
