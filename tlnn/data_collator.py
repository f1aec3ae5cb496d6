"""Trigger rows to the model's inputs."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np
from torch import Tensor

from .configuration_tlnn import TLNNConfig
from .ops import IGNORED
from .padding import Encoding
from .sentences import END_MARKS, sentence_spans
from .tagging import Trigger, arguments_of, encode_arguments, encode_triggers, triggers_of
from .tokenization_tlnn import TLNNTokenizer
from .units import unit_offsets


@dataclass
class DataCollatorForTLNN:
    """Batches rows, `{text, events: [{start, end, type, arguments}]}`, or what `encode` made of them.

    A row may list the `types` that it was labelled for. It then says nothing against a group that holds any other.

    `Trainer` keeps the raw rows' columns only with `remove_unused_columns=False`. `rows.map(collator.encode)` works
    with its defaults, and tokenizes once rather than every epoch.
    """

    tokenizer: TLNNTokenizer
    config: TLNNConfig

    def encode(self, row: Mapping[str, Any]) -> Encoding:
        """One row's inputs as arrays, with `labels` if it has `events`."""
        if "text" not in row:
            raise ValueError("a row has no 'text'; with Trainer, set remove_unused_columns=False")
        encoding = self.tokenizer.encode_arrays(row["text"])
        offsets = encoding.pop("offset_mapping")
        if "events" in row:
            tags, _ = encode_triggers(triggers_of(row["events"]), offsets, self.config.type_groups)
            if row.get("types") is not None:
                silent = [not set(group) <= set(row["types"]) for group in self.config.type_groups]
                tags[(tags == 0) & silent] = IGNORED
            encoding["labels"] = tags[:, 0] if tags.shape[1] == 1 else tags
            if roles := self.config.role_names:
                encoded = encode_arguments(row["events"] or (), offsets, self.config.type_names, roles)
                encoding["triggers"], encoding["arguments"] = encoded
        return encoding

    def inexpressible(self, row: Mapping[str, Any]) -> list[Trigger]:
        """The row's triggers that no output of this model can hold beside the others."""
        offsets = unit_offsets(row["text"], self.tokenizer.unit)
        return encode_triggers(triggers_of(row.get("events")), offsets, self.config.type_groups)[1]

    def __call__(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, Tensor]:
        encodings = [row if "input_ids" in row else self.encode(row) for row in rows]
        return dict(self.tokenizer.pad(encodings, return_tensors="pt"))


def split_long_rows(rows: Iterable[Mapping[str, Any]], limit: int, unit: str) -> Iterator[Mapping[str, Any]]:
    """Cuts rows of over `limit` characters, at a sentence's end or a space if there is one, and never in a trigger."""
    for row in rows:
        text, start = row["text"], 0
        if len(text) <= limit:
            yield row
            continue
        events = sorted(row["events"] or (), key=itemgetter("start"))
        inside = np.zeros(len(text) + 1, dtype=bool)
        for event in events:
            inside[event["start"] + 1 : event["end"]] = True
        while start < len(text):
            end = min(start + limit, len(text))
            if end < len(text):
                last_sentence = sentence_spans(text[start:end], unit)[-1][0]
                end = start + last_sentence if last_sentence else text.rfind(" ", start, end) + 1 or end
            while inside[end]:
                end += 1
            first, stop = (bisect_left(events, edge, key=itemgetter("start")) for edge in (start, end))
            yield row_between({**row, "events": events[first:stop]}, start, end)
            start = end


def row_between(row: Mapping[str, Any], start: int, end: int) -> dict[str, Any]:
    """A stretch of a row, with the triggers and arguments that lie in it."""
    events = [_moved(event, start, end) for event in row["events"] if start <= event["start"] and event["end"] <= end]
    return {**row, "text": row["text"][start:end], "events": events}


def _moved(event: Mapping[str, Any], start: int, end: int) -> dict[str, Any]:
    moved = {"start": event["start"] - start, "end": event["end"] - start, "type": event.get("type")}
    if event.get("arguments") is not None:
        within = (one for one in arguments_of(event) if start <= one[0] and one[1] <= end)
        moved["arguments"] = [{"start": one[0] - start, "end": one[1] - start, "role": one[2]} for one in within]
    return moved


def vary_endings(rows: Iterable[Mapping[str, Any]]) -> Iterator[Mapping[str, Any]]:
    """Takes the closing punctuation off every other row. Or a model learns that no text ends with a trigger."""
    for index, row in enumerate(rows):
        ends = (end for one in row["events"] or () for end in (one["end"], *(span[1] for span in arguments_of(one))))
        end = max([len(row["text"].rstrip(f"{END_MARKS}；; \n")), *ends])
        yield {**row, "text": row["text"][:end]} if index % 2 else row
