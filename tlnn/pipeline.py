"""`pipeline("event-detection")`."""

import reprlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from graphbert.core.pipeline import BatchedPipeline, Options

from .configuration_tlnn import TLNNConfig
from .sentences import sentence_spans
from .units import window_length

MAX_CHARACTERS = 50_000_000  # of one text

Found = list[dict[str, Any]]


class Window(NamedTuple):
    """A stretch of a text. It answers for the triggers that touch its core; the rest is context."""

    text: str
    offset: int
    core: range


def windows(text: str, length: int, offset: int = 0) -> list[Window]:
    """`offset` is where `text` begins in the whole that it is part of."""
    margin = length // 8 if len(text) > length else 0
    step = length - 2 * margin
    starts = ((max(core - margin, 0), core) for core in range(0, max(len(text), 1), step))
    return [
        Window(text[start : core + step + margin], offset + start, range(offset + core, offset + core + step))
        for start, core in starts
    ]


def _text_of(item: Any, index: int) -> str:
    text = item.get("text") if isinstance(item, Mapping) else item
    if not isinstance(text, str):
        raise ValueError(f"input {index}: expected a text, or a row with a 'text', found {reprlib.repr(item)}")
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"text {index} has {len(text):,} characters, over the limit of {MAX_CHARACTERS:,}; split it")
    return text


class EventDetectionPipeline(BatchedPipeline):
    """Finds the triggers in text of any length.

    A text, or a row with a `text`, gives `[{"trigger", "type", "start", "end", "score"}]` in text order. A list, a
    dataset, a DataFrame or any other iterable gives a list of those. `score` is the probability of that span with that
    type.

    Args:
        min_score: Leave out triggers with a lower score. By default the config's.
        device: Without a pretrained encoder, the model by default stays where it is, which after loading is the CPU.
    """

    _load_tokenizer = True
    _load_processor = False

    def __init__(self, model: Any, *args: Any, **kwargs: Any) -> None:
        if not isinstance(model.config, TLNNConfig):
            raise ValueError(f"event-detection needs a TLNN, found a {model.config.model_type} model")
        # The compiled kernels are the fast path. The stock default would take any GPU.
        if kwargs.get("device") is None and not model.config.has_backbone and not getattr(model, "hf_device_map", None):
            kwargs["device"] = model.device
        super().__init__(model, *args, **kwargs)

    def _sanitize_parameters(self, min_score: float | None = None, **others: Any) -> tuple[Options, Options, Options]:
        if min_score is not None and not 0 <= min_score <= 1:
            raise ValueError(f"min_score is {min_score}; use a probability, from 0 to 1")
        return super()._sanitize_parameters(**others, **{} if min_score is None else {"min_score": min_score})

    def prepare(self, inputs: list[Any], first_index: int) -> list[list[Window]]:
        cut = [self._windows(_text_of(item, index)) for index, item in enumerate(inputs, first_index)]
        if self.model.config.check_language:
            self.tokenizer.language_check([window.text for own in cut for window in own], under_way=first_index > 0)
        return cut

    def _windows(self, text: str) -> list[Window]:
        config, length = self.model.config, window_length(self.tokenizer.unit)
        spans = sentence_spans(text, config.unit) if config.split_sentences else [(0, len(text))]
        return [window for start, end in spans for window in windows(text[start:end], length, start)]

    def pieces(self, prepared: list[Window]) -> list[Window]:
        return prepared

    def size_of(self, window: Window) -> int:
        return len(window.text)

    def preprocess(self, batch: list[Window]) -> dict[str, Any]:
        encodings = [self.tokenizer.encode_arrays(window.text) for window in batch]
        # Iterators, here and below, because the stock `forward` walks through every list in search of tensors.
        places = zip(batch, [encoding.pop("offset_mapping") for encoding in encodings], strict=True)
        return {"places": places, "tensors": self.tokenizer.pad(encodings, return_tensors="pt").data}

    def _forward(self, inputs: dict[str, Any]) -> Any:
        return zip(inputs["places"], self.model.find_triggers(**inputs["tensors"]), strict=True)

    def postprocess(self, outputs: Any, min_score: float | None = None) -> list[Found]:
        least = self.model.config.min_score if min_score is None else min_score
        return [
            _triggers(window, offsets, [one for one in spans if one[3] >= least])
            for (window, offsets), spans in outputs
        ]

    def join(self, results: list[Found]) -> Found:
        """Where two windows both see a trigger across their border, the first one's reading stands."""
        joined, *others = results
        if others:
            group = {kind: index for index, types in enumerate(self.model.config.type_groups) for kind in types}
            reached = {group[trigger["type"]]: trigger["end"] for trigger in joined}
            for trigger in (trigger for part in others for trigger in part):
                if trigger["start"] >= reached.get(group[trigger["type"]], 0):
                    reached[group[trigger["type"]]] = trigger["end"]
                    joined.append(trigger)
            joined.sort(key=lambda trigger: (trigger["start"], trigger["end"], trigger["type"]))
        return joined


def _triggers(window: Window, offsets: np.ndarray, spans: list[tuple[int, int, str, float]]) -> Found:
    triggers = []
    for first, stop, kind, score in spans:
        left, right = int(offsets[first, 0]), int(offsets[stop - 1, 1])
        start, end = left + window.offset, right + window.offset
        if start < window.core.stop and end > window.core.start:
            word = window.text[left:right]
            triggers.append({"trigger": word, "type": kind, "start": start, "end": end, "score": score})
    return triggers
