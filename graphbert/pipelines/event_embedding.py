"""The "event-embedding" pipeline."""

from collections.abc import Iterable
from typing import Any

import torch
from torch.nn import functional
from transformers import AutoModel
from transformers.pipelines import PIPELINE_REGISTRY

from datasets_scripts import DataError
from datasets_scripts.events import Event, normalize_event
from datasets_scripts.files import Row

from ..models.event_tensor.processing_event_tensor import EncodedEvent, pad_events
from .base import BatchedPipeline

EVENTS_PER_BATCH = 4096


class EventEmbeddingPipeline(BatchedPipeline):
    """An event, as fields or a string, gives its vector as a list of numbers. Compare vectors by their cosine.

    Args:
        normalize: Scale each vector to length 1.
        return_tensors: Give each vector as a tensor.
    """

    def _sanitize_parameters(self, **options: Any) -> tuple[Row, Row, Row]:
        if unknown := options.keys() - {"normalize", "return_tensors"}:
            raise TypeError(f"the event-embedding pipeline has no option {', '.join(sorted(unknown))}")
        return {}, {}, options

    def prepare(self, inputs: list[Any], first_index: int) -> list[EncodedEvent]:
        events = []
        for index, event in enumerate(inputs, first_index):
            try:
                events.append(normalize_event(event))
            except DataError as error:
                raise DataError(f"event {index}: {error}") from None
        return self.processor.encode_events(events)

    def preprocess(self, batch: list[EncodedEvent]) -> Row:
        return {"input_ids": pad_events(batch)}

    def _forward(self, model_inputs: Row) -> Row:
        return {"vectors": self.model.base_model(**model_inputs).pooler_output.float()}

    def postprocess(self, model_outputs: Row, normalize: bool = False, return_tensors: bool = False) -> list[Any]:
        vectors = functional.normalize(model_outputs["vectors"], dim=-1) if normalize else model_outputs["vectors"]
        return list(vectors) if return_tensors else vectors.tolist()

    def embed(self, events: Iterable[Event]) -> torch.Tensor:
        """The events as one matrix of unit vectors, `[events, d]`."""
        return self.embed_encoded(self.prepare(list(events), 0))

    def embed_encoded(self, events: list[EncodedEvent]) -> torch.Tensor:
        """`embed`, for events that have been through the processor's `encode_events`."""
        vectors = torch.empty(len(events), self.model.config.word_size)
        for start in range(0, len(events), EVENTS_PER_BATCH):
            rows = slice(start, start + EVENTS_PER_BATCH)
            vectors[rows] = functional.normalize(self.forward(self.preprocess(events[rows]))["vectors"], dim=-1)
        return vectors


PIPELINE_REGISTRY.register_pipeline("event-embedding", EventEmbeddingPipeline, pt_model=AutoModel, type="text")
