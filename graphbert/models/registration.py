"""Registration with the Auto classes."""

from typing import Any

from transformers import AutoConfig, AutoModel, AutoModelForMultipleChoice, AutoProcessor


def register_next_event_model(config: Any, model: type, multiple_choice: type, processor: type) -> None:
    AutoConfig.register(config.model_type, config)
    AutoModel.register(config, model)
    AutoModelForMultipleChoice.register(config, multiple_choice)
    AutoProcessor.register(config, processor)
