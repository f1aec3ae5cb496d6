"""What `graphbert evaluate` and `graphbert predict` run.

A config's class attribute `pipeline_task` names its pipeline, and the module here of that name has
`evaluate(pipe, data, **load_options)`, which gives the metrics, and `predict(pipe, data, **load_options)`, which
yields a row for each row.
"""

import importlib
from pathlib import Path
from types import ModuleType
from typing import Any

from transformers import MODEL_FOR_MULTIPLE_CHOICE_MAPPING, AutoConfig, Pipeline, pipeline


def load_pipeline(model: str, task: str | None = None, **options: Any) -> Pipeline:
    """The pipeline of a folder, a Hub id or "starter". `task` is the model's own by default; `options` go to `transformers.pipeline`."""
    if model == "starter":
        from ..starter import load_starter

        return load_starter(**options)
    path = Path(model)
    looks_local = path.exists() or model.count("/") != 1 or path.parent.exists()
    if looks_local and not (path / "config.json").is_file():
        raise ValueError(f"{model}: no model there; give a folder with a config.json, a Hub id or 'starter'")
    config = AutoConfig.from_pretrained(model, trust_remote_code=False)
    if not hasattr(type(config), "pipeline_task"):
        raise ValueError(f"{model}: a {config.model_type} model, not one of graphbert's; make one with graphbert train")
    if task == "next-event" and type(config) not in MODEL_FOR_MULTIPLE_CHOICE_MAPPING:
        raise ValueError(f"{model}: a {config.model_type} model, which does not rank next events")
    return pipeline(task or config.pipeline_task, model=model, trust_remote_code=False, **options)


def task_module(task: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{task.replace('-', '_')}")
