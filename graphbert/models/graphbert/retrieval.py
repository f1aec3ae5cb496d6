"""The Inferer as a retriever: one product gives a context's links to thousands of events."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from datasets_scripts.events import event_text
from datasets_scripts.values import Row

from ..processing import EncodedQuestion
from .configuration_graphbert import EventBiEncoderConfig, GraphBertConfig

EVENTS_AT_ONCE = 1024


class LinkIndex:
    """The keys of some events, from a model that `has_links`."""

    def __init__(self, model: Any, processor: Any, events: Sequence[Row]) -> None:
        self.model, self.processor = model, processor
        encoded = processor.encode_events([{"predicate": None, "text": event_text(event)} for event in events])
        parts = (encoded[start : start + EVENTS_AT_ONCE] for start in range(0, len(encoded), EVENTS_AT_ONCE))
        self.keys = torch.cat([self._read(part[:1], part).link_keys[0] for part in parts])

    @staticmethod
    def has_links(model: Any) -> bool:
        return isinstance(model.config, GraphBertConfig | EventBiEncoderConfig)

    def links(self, context: Sequence[Row]) -> np.ndarray:
        """For each event, the log of how much likelier this context makes it."""
        encoded = self.processor.encode_events(context)
        return (self.keys @ self._read(encoded, encoded[-1:]).link_queries[0, -1]).double().cpu().numpy()

    @torch.inference_mode()
    def _read(self, context: list[Any], candidates: list[Any]) -> Any:
        inputs = self.processor.pad([EncodedQuestion(context, candidates)]).to(self.model.device)
        # As in training, the chain layers skip the candidates that are marked unrelated.
        skipped = torch.arange(len(candidates), device=self.model.device)[None] > 0
        first = torch.zeros(1, dtype=torch.long, device=self.model.device)
        return self.model.base_model(**inputs, answers=first, unrelated_mask=skipped, output_tokens=False)
