"""`pipeline("event-detection")`."""

import reprlib
from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping
from itertools import repeat
from textwrap import shorten
from typing import Any, NamedTuple

import numpy as np

from graphbert.core.pipeline import BatchedPipeline, Options

from .configuration_tlnn import TLNNConfig
from .modeling_tlnn import Event
from .sentences import sentence_spans
from .tagging import Trigger, triggers_of, unit_spans
from .units import window_length

MAX_CHARACTERS = 50_000_000  # of one text

Found = list[dict[str, Any]]


class Window(NamedTuple):
    """A stretch of a text. It answers for the triggers that touch its core; the rest is context."""

    text: str
    offset: int
    core: range
    triggers: list[Trigger] | None = None  # those that were given, in place of the model's own


class _Labelled(NamedTuple):
    text: str
    triggers: list[Trigger]


def windows(text: str, length: int, offset: int = 0) -> list[Window]:
    """`offset` is where `text` begins in the whole that it is part of."""
    if len(text) <= length:
        return [Window(text, offset, range(offset, offset + length))]
    margin = length // 8
    step = length - 2 * margin
    starts = ((max(core - margin, 0), core) for core in range(0, len(text), step))
    return [
        Window(text[start : core + step + margin], offset + start, range(offset + core, offset + core + step))
        for start, core in starts
    ]


def _text_of(item: Any, index: int) -> str:
    text = item.get("text") if isinstance(item, Mapping) else item.text if isinstance(item, _Labelled) else item
    if not isinstance(text, str):
        raise ValueError(f"input {index}: expected a text, or a row with a 'text', found {reprlib.repr(item)}")
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"text {index} has {len(text):,} characters, over the limit of {MAX_CHARACTERS:,}; split it")
    return text


class EventDetectionPipeline(BatchedPipeline):
    """Finds the events in text of any length.

    A text, or a row with a `text`, gives `[{"trigger", "type", "start", "end", "score"}]` in text order. A list, a
    dataset, a DataFrame or any other iterable gives a list of those. `score` is the probability of that span with that
    type. A model that learned roles also gives each trigger `arguments`, `[{"role", "text", "start", "end", "score"}]`.

    Args:
        types: Give only triggers of these types. A name in the config's `type_sets` stands for all of its types.
        arguments: False leaves the arguments out, and saves their time.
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

    def _sanitize_parameters(
        self,
        min_score: float | None = None,
        types: str | Iterable[str] | None = None,
        arguments: bool | None = None,
        **others: Any,
    ) -> tuple[Options, Options, Options]:
        self._require_known(others, ["min_score", "types", "arguments"])
        if min_score is not None and not 0 <= min_score <= 1:
            raise ValueError(f"min_score is {min_score}; use a probability, from 0 to 1")
        during = {"min_score": min_score, "with_arguments": arguments}
        after = {} if types is None else {"types": self._types([types] if isinstance(types, str) else types)}
        return {}, {name: value for name, value in during.items() if value is not None}, after

    def _types(self, names: Iterable[str]) -> set[str]:
        config = self.model.config
        types = {kind for name in names for kind in config.type_sets.get(name, [name])}
        if unknown := sorted(types - set(config.type_names)):
            known = ", ".join([*config.type_sets, *config.type_names])
            raise ValueError(f"the model has no type {unknown[0]!r}; it has {shorten(known, 300)}")
        return types

    def find_arguments(self, rows: Iterable[Mapping[str, Any]], **options: Any) -> list[Found]:
        """The events of each row's own triggers, `{text, events: [{start, end, type}]}`, with the model's arguments.

        A trigger of a type that the model does not know gets none.
        """
        if not self.model.config.role_names:
            raise ValueError("this model learned no arguments; train one on data that has them")
        given = [_Labelled(_text_of(row, index), triggers_of(row["events"])) for index, row in enumerate(rows)]
        results = []
        for (text, triggers), events in zip(given, self.stream(given, **options), strict=True):
            found = {(event["start"], event["end"], event["type"]): event["arguments"] for event in events}
            results.append([_event(text, 0, *one, 1.0) | {"arguments": found.get(one, [])} for one in triggers])
        return results

    def prepare(self, inputs: list[Any], first_index: int) -> list[list[Window]]:
        cut = [self._windows(_text_of(item, index)) for index, item in enumerate(inputs, first_index)]
        if self.model.config.check_language:
            self.tokenizer.language_check([window.text for own in cut for window in own], under_way=first_index > 0)
        for item, own in zip(inputs, cut, strict=True):
            if isinstance(item, _Labelled):
                own[:] = (_with_triggers(window, item.triggers) for window in own)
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

    def _forward(self, inputs: dict[str, Any], min_score: float | None = None, with_arguments: bool = True) -> Any:
        config, places = self.model.config, list(inputs["places"])
        found = self.model.find_events(
            **inputs["tensors"],
            min_score=config.min_score if min_score is None else min_score,
            with_arguments=with_arguments,
            triggers=None if places[0][0].triggers is None else _given_triggers(places, config.type_names),
        )
        return zip(places, found, repeat(with_arguments and bool(config.roles)), strict=False)

    def postprocess(self, outputs: Any, types: Collection[str] | None = None) -> list[Found]:
        return [
            _events(window, offsets, [one for one in found if types is None or one[2] in types], with_arguments)
            for (window, offsets), found, with_arguments in outputs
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


def _with_triggers(window: Window, triggers: list[Trigger]) -> Window:
    first, stop = (bisect_left(triggers, (edge,)) for edge in (window.core.start, window.core.stop))
    return window._replace(
        triggers=[(a - window.offset, b - window.offset, kind) for a, b, kind in triggers[first:stop]]
    )


def _given_triggers(places: list[tuple[Window, np.ndarray]], types: list[str]) -> np.ndarray:
    rows = [
        (row, first, stop, types.index(kind))
        for row, (window, offsets) in enumerate(places)
        for (_, _, kind), (first, stop, _) in zip(
            window.triggers or [], unit_spans(window.triggers or [], offsets), strict=True
        )
        if kind in types and first < stop
    ]
    return np.array(rows, dtype=np.int64).reshape(-1, 4)


def _event(text: str, offset: int, start: int, end: int, kind: str, score: float) -> dict[str, Any]:
    return {"trigger": text[start:end], "type": kind, "start": offset + start, "end": offset + end, "score": score}


def _events(window: Window, offsets: np.ndarray, found: list[Event], with_arguments: bool) -> Found:
    text, offset, events = window.text, window.offset, []
    for first, stop, kind, score, arguments in found:
        event = _event(text, offset, offsets.item(first, 0), offsets.item(stop - 1, 1), kind, score)
        if with_arguments:
            spans = ((offsets.item(one[0], 0), offsets.item(one[1] - 1, 1), *one[2:]) for one in arguments)
            event["arguments"] = [
                {"role": role, "text": text[start:end], "start": offset + start, "end": offset + end, "score": chance}
                for start, end, role, chance in spans
            ]
        if event["start"] < window.core.stop and event["end"] > window.core.start:
            events.append(event)
    return events
