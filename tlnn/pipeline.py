"""`pipeline("event-detection")`."""

import os
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from transformers import Pipeline

from graphbert.core.hub import Pushable

from .units import sentence_spans, window_length

DEFAULT_BATCH_SIZE = 64
BATCHES_SORTED_TOGETHER = 16
MAX_CHARACTERS = 50_000_000  # of one text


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


def _text_of(item: Any) -> str:
    text = item.get("text") if isinstance(item, Mapping) else item
    if not isinstance(text, str):
        raise ValueError(f"expected a text, or a row with a 'text', found {reprlib.repr(item)}")
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"a text has {len(text):,} characters, over the limit of {MAX_CHARACTERS:,}; split it")
    return text


class EventDetectionPipeline(Pushable, Pipeline):
    """Finds the triggers in text of any length.

    A text, or a row with a `text`, gives `[{"trigger", "type", "start", "end", "score"}]` in text order. A list, a
    dataset or any other iterable gives a list of those. `score` is the probability of that span with that type,
    and `min_score` overrides the config's lower limit for it.
    `preprocess`, `_forward` and `postprocess` each handle a whole batch of windows.
    """

    _load_tokenizer = True
    _load_processor = False
    _load_image_processor = False
    _load_video_processor = False
    _load_feature_extractor = False

    def _sanitize_parameters(self, min_score: float | None = None, **_: Any) -> tuple[dict, dict, dict]:
        if min_score is not None and not 0 <= min_score <= 1:
            raise ValueError(f"min_score is {min_score}; use a probability, from 0 to 1")
        return {}, {}, {} if min_score is None else {"min_score": min_score}

    def __call__(self, inputs: Any, *, batch_size: int | None = None, min_score: float | None = None) -> Any:
        if isinstance(inputs, str | bytes | Mapping) or not isinstance(inputs, Iterable):
            return next(self.stream([inputs], batch_size=batch_size, min_score=min_score))
        return list(self.stream(inputs, batch_size=batch_size, min_score=min_score))

    def stream(
        self, inputs: Iterable[Any], *, batch_size: int | None = None, min_score: float | None = None
    ) -> Iterator[list[dict[str, Any]]]:
        """Yields each input's triggers in order, holding only a few batches of inputs in memory."""
        size = (self._batch_size or DEFAULT_BATCH_SIZE) if batch_size is None else batch_size
        if size < 1:
            raise ValueError(f"batch_size is {size}; it must be at least 1")
        if self.model.training:
            self.model.eval()
        options = self._postprocess_params | self._sanitize_parameters(min_score)[2]
        texts = map(_text_of, inputs)
        while cut := [self._windows(text) for text in islice(texts, size * BATCHES_SORTED_TOGETHER)]:
            by_length = sorted(dict.fromkeys(window for own in cut for window in own), key=lambda one: len(one.text))
            found: dict[Window, list[dict[str, Any]]] = {}
            for start in range(0, len(by_length), size):
                batch = by_length[start : start + size]
                found.update(
                    zip(batch, self.postprocess(self._forward(self.preprocess(batch)), **options), strict=True)
                )
            yield from (self._join([found[window] for window in own]) for own in cut)

    def _windows(self, text: str) -> list[Window]:
        spans = sentence_spans(text) if self.model.config.split_sentences else [(0, len(text))]
        length = window_length(self.tokenizer.unit)
        return [window for start, end in spans for window in windows(text[start:end], length, start)]

    def preprocess(self, batch: list[Window]) -> dict[str, Any]:
        encodings = [self.tokenizer.encode_arrays(window.text) for window in batch]
        offsets = [encoding.pop("offset_mapping") for encoding in encodings]
        return {"windows": batch, "offsets": offsets, "tensors": self.tokenizer.pad(encodings, return_tensors="pt")}

    def _forward(self, inputs: dict[str, Any]) -> dict[str, Any]:
        tensors = {name: tensor.to(self.device) for name, tensor in inputs["tensors"].items()}
        return {**inputs, "spans": self.model.find_triggers(**tensors)}

    def postprocess(self, outputs: dict[str, Any], min_score: float | None = None) -> list[list[dict[str, Any]]]:
        least = self.model.config.min_score if min_score is None else min_score
        spans = [[span for span in own if span[3] >= least] for own in outputs["spans"]]
        return list(map(self._triggers, outputs["windows"], outputs["offsets"], spans))

    @staticmethod
    def _triggers(
        window: Window, offsets: np.ndarray, spans: list[tuple[int, int, str, float]]
    ) -> list[dict[str, Any]]:
        triggers = []
        for first, stop, kind, score in spans:
            left, right = int(offsets[first, 0]), int(offsets[stop - 1, 1])
            start, end = left + window.offset, right + window.offset
            if start < window.core.stop and end > window.core.start:
                word = window.text[left:right]
                triggers.append({"trigger": word, "type": kind, "start": start, "end": end, "score": score})
        return triggers

    def _join(self, parts: list[list[dict[str, Any]]]) -> list[dict[str, Any]]:
        """Where two windows both see a trigger across their border, the first one's reading stands."""
        joined = [dict(trigger) for trigger in parts[0]]
        if len(parts) > 1:
            group = {kind: index for index, types in enumerate(self.model.config.type_groups) for kind in types}
            reached = {group[trigger["type"]]: trigger["end"] for trigger in joined}
            for trigger in (trigger for part in parts[1:] for trigger in part):
                if trigger["start"] >= reached.get(group[trigger["type"]], 0):
                    reached[group[trigger["type"]]] = trigger["end"]
                    joined.append(dict(trigger))
            joined.sort(key=lambda trigger: (trigger["start"], trigger["end"], trigger["type"]))
        return joined

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        # The stock method would mark the checkpoint as remote code.
        for part in self.model, self.tokenizer:
            part.save_pretrained(save_directory, **kwargs)
