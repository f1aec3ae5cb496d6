"""The bundled weights: LoRA adapters and graph modules for a Hub backbone. README.md here is their model card."""

import json
from pathlib import Path
from typing import Any

import torch
from transformers import Pipeline, pipeline

from ..models.graphbert import GraphBertForMultipleChoice, GraphBertProcessor

FOLDER = Path(__file__).parent / "starter"
BACKBONE = "sentence-transformers/all-MiniLM-L6-v2"
SETTINGS_FILE = "graphbert_settings.json"


def starter_settings() -> dict[str, Any]:
    return json.loads((FOLDER / SETTINGS_FILE).read_text(encoding="utf-8"))


def load_starter(dtype: str | torch.dtype = "float32", **options: Any) -> Pipeline:
    """A "next-event" pipeline on the bundled weights. The first call downloads the backbone, 90 MB.

    The adapters are merged in, so the pipeline's `save_pretrained` writes an ordinary checkpoint. `options` go to
    `transformers.pipeline`.
    """
    from peft import PeftModel

    base = GraphBertForMultipleChoice.from_backbone(BACKBONE, **starter_settings())
    model = PeftModel.from_pretrained(base, FOLDER, torch_device="cpu").merge_and_unload().eval().requires_grad_()
    model.to(getattr(torch, dtype) if isinstance(dtype, str) else dtype)
    model.record_training("ROCStories (Mostafazadeh et al., 2016)")
    return pipeline(
        "next-event", model=model, processor=GraphBertProcessor.from_backbone(BACKBONE, model.config), **options
    )
