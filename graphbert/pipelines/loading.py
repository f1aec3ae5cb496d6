"""Opening a model by name, as a pipeline."""

import re
from pathlib import Path
from typing import Any

from transformers import MODEL_FOR_MULTIPLE_CHOICE_MAPPING, AutoConfig, Pipeline, PreTrainedConfig, pipeline

from ..core.hub import naming_damage
from ..core.processes import placed
from ..ready import READY
from . import event_detection, event_embedding, next_event

TYPE_FOR_TASK = {"next-event": "graphbert", "event-embedding": "event-tensor", "event-detection": "tlnn"}


def load_pipeline(model: str, task: str | None = None, **options: Any) -> Pipeline:
    """The pipeline of a folder, a Hub id or ready weights, for `task` or the model's own, with `pipeline`'s options."""
    config = config_class(model)
    if not hasattr(config, "pipeline_task"):
        raise ValueError(f"{model}: a {config.model_type} model, not one of graphbert's; make one with graphbert train")
    ranks = task == "next-event" and config in MODEL_FOR_MULTIPLE_CHOICE_MAPPING
    if task and task != config.pipeline_task and not ranks:
        remedy = f"make one with graphbert train {TYPE_FOR_TASK[task]}"
        raise ValueError(f"{model}: a {config.model_type} model, where one for {task} is needed; {remedy}")
    if model in READY:
        return placed(READY[model].load(**options), options.get("device"))
    with naming_damage(model):
        pipe = pipeline(task or config.pipeline_task, model=model, trust_remote_code=False, **options)
    return placed(pipe, options.get("device"))


def config_class(model: str) -> Any:
    """The class of the config of a folder, a Hub id or ready weights."""
    return READY[model].config_class if model in READY else type(load_config(model))


def load_config(model: str) -> PreTrainedConfig:
    """The config in a folder or on the Hub, or one line that says that there is none."""
    path = Path(model)
    if not (path / "config.json").is_file() and (path.exists() or not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", model)):
        raise ValueError(f"{model}: no model there; give a folder with a config.json, or a Hub id")
    try:
        return AutoConfig.from_pretrained(model, trust_remote_code=False)
    except OSError as error:
        if path.exists():
            raise
        raise ValueError(f"{model}: no model there, and none from the Hub; check the name and the network") from error


# Each has `evaluate(pipe, data, **load_options)`, which gives an `Evaluation`, and `predict`, which yields rows.
TASKS = {"next-event": next_event, "event-embedding": event_embedding, "event-detection": event_detection}
