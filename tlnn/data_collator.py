"""Trigger rows to the model's inputs."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor

from .configuration_tlnn import TLNNConfig
from .padding import Encoding
from .sentences import END_MARKS, sentence_spans
from .tagging import Trigger, encode_triggers, triggers_of
from .tokenization_tlnn import TLNNTokenizer
from .units import unit_offsets


@dataclass
class DataCollatorForTLNN:
    """Batches rows, `{text, events: [{start, end, type}]}`, or what `encode` made of them.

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
            encoding["labels"] = tags[:, 0] if tags.shape[1] == 1 else tags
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
        triggers = triggers_of(row["events"])
        inside = np.zeros(len(text) + 1, dtype=bool)
        for first, stop, _ in triggers:
            inside[first + 1 : stop] = True
        while start < len(text):
            end = min(start + limit, len(text))
            if end < len(text):
                last_sentence = sentence_spans(text[start:end], unit)[-1][0]
                end = start + last_sentence if last_sentence else text.rfind(" ", start, end) + 1 or end
            while inside[end]:
                end += 1
            own = triggers[bisect_left(triggers, (start,)) : bisect_left(triggers, (end,))]
            events = [{"start": first - start, "end": stop - start, "type": kind} for first, stop, kind in own]
            yield {"text": text[start:end], "events": events}
            start = end


def vary_endings(rows: Iterable[Mapping[str, Any]]) -> Iterator[Mapping[str, Any]]:
    """Takes the closing punctuation off every other row. Or a model learns that no text ends with a trigger."""
    for index, row in enumerate(rows):
        end = max([len(row["text"].rstrip(f"{END_MARKS}；; \n")), *(event["end"] for event in row["events"] or ())])
        yield {**row, "text": row["text"][:end]} if index % 2 else row
