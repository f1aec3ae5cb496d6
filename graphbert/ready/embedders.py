"""The ready event tensor. It is a whole model, whose word vectors are kept at four bits a number."""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from transformers import Pipeline, pipeline

from ..models.event_tensor import EventTensorConfig, EventTensorModel, EventTensorProcessor, WordVectors
from ..models.event_tensor.vocabulary import SPECIAL_TOKENS

FOLDER = Path(__file__).parent / "embedder"
WEIGHTS_FILE, WORDS_FILE = "packed.safetensors", "words.txt"
_TABLE = "word_vectors.weight"
# Sixteen levels about zero, this many deviations apart, give a normal variable the least error.
_STEP, _MIDDLE = 0.335, 7.5


def load_embedder(dtype: str | torch.dtype = "float32", **options: Any) -> Pipeline:
    """An "event-embedding" pipeline for English events, on the bundled weights. Nothing is downloaded.

    The pipeline's `save_pretrained` writes an ordinary checkpoint. `options` go to `transformers.pipeline`.
    """
    model, processor = unpack(FOLDER)
    model.to(getattr(torch, dtype) if isinstance(dtype, str) else dtype)
    return pipeline("event-embedding", model=model, processor=processor, **options)


def pack(model: EventTensorModel, processor: EventTensorProcessor, folder: Path) -> None:
    """Write a model in the bundled form, about an eighth of a checkpoint's size."""
    weights = dict(model.state_dict())
    table = weights.pop(_TABLE)
    # The first principal directions hold far larger numbers than the last, so each column has a scale, as each row has.
    scales = table.square().mean(0).sqrt()
    table = table / scales
    steps = _STEP * table.square().mean(-1, keepdim=True).sqrt()
    levels = (table / steps.clamp(min=1e-12) + _MIDDLE).round().clamp(0, 15).to(torch.uint8)
    packed = {"levels": levels[:, 0::2] * 16 + levels[:, 1::2], "steps": steps, "scales": scales}
    folder.mkdir(parents=True, exist_ok=True)
    save_file({name: weight.half() for name, weight in weights.items()} | packed, folder / WEIGHTS_FILE)
    (folder / WEIGHTS_FILE).chmod(0o644)  # safetensors lets only the owner read
    words = processor.tokenizer.convert_ids_to_tokens(list(range(len(SPECIAL_TOKENS), len(table))))
    (folder / WORDS_FILE).write_text("\n".join(words) + "\n", encoding="utf-8")
    model.config.to_json_file(folder / "config.json")


def unpack(folder: Path) -> tuple[EventTensorModel, EventTensorProcessor]:
    """Read what `pack` wrote."""
    weights = load_file(folder / WEIGHTS_FILE)
    levels = weights.pop("levels")
    table = (torch.stack([levels // 16, levels % 16], -1).flatten(1) - _MIDDLE) * weights.pop("steps")
    table *= weights.pop("scales")
    with torch.device("meta"):
        model = EventTensorModel(EventTensorConfig.from_json_file(folder / "config.json"))
    model.load_state_dict({name: weight.float() for name, weight in weights.items()} | {_TABLE: table}, assign=True)
    words = WordVectors((folder / WORDS_FILE).read_text(encoding="utf-8").split(), table[len(SPECIAL_TOKENS) :])
    return model.eval(), EventTensorProcessor.from_word_vectors(words)
