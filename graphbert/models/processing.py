"""What the processors and collators of all next-event models share."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

import torch
from transformers import BatchFeature, ProcessorMixin

from datasets_scripts import DataError
from datasets_scripts.events import normalize_question
from datasets_scripts.files import Row

from ..core.hub import Pushable, naming_damage, write_side_files
from ..core.versions import FORMAT_VERSION, check_format

IGNORED_LABEL = -100


@dataclass(slots=True)
class EncodedQuestion:
    """A question whose events have been through `EventProcessor.encode_events`.

    Attributes:
        own_chain: For a training question, the counted chain that it was cut from. A processor that looks up counts
            leaves this chain's out.
        chain_id: For a training question that is to be set against the rest of its batch, that chain's number.
        unrelated: For a training question with hard negatives, whether each candidate was drawn from another chain.
    """

    context: list[Any]
    candidates: list[Any]
    label: int | None = None
    own_chain: Sequence[Any] = ()
    chain_id: int | None = None
    unrelated: Sequence[bool] = ()


class EventProcessor(Pushable, ProcessorMixin):
    """Turns questions into a model's inputs, in two steps, so that training encodes each distinct event only once."""

    # Trainer reads the special tokens of every processor's tokenizer. A subclass that has a real one replaces this.
    tokenizer: Any = SimpleNamespace(bos_token_id=None, eos_token_id=None, pad_token_id=None)
    # Whether `TrainingQuestions` adds negatives from a question's own chain, unless it is told otherwise.
    hard_negatives: bool = False

    def encode_events(self, events: Sequence[Row]) -> list[Any]:
        """One value for each normalised event, in whatever form `pad` wants it."""
        raise NotImplementedError

    def pad(self, questions: Sequence[EncodedQuestion]) -> BatchFeature:
        """The model's input tensors. Never reads a label."""
        raise NotImplementedError

    def targets(self, questions: Sequence[EncodedQuestion]) -> dict[str, torch.Tensor]:
        """Tensors that only the loss reads, beside the labels."""
        return {}

    def why_unreadable(self, question: EncodedQuestion) -> str | None:
        """Why the model's scores for this question would mean nothing, if they would."""
        return None

    def size_of(self, question: EncodedQuestion) -> int:
        """Questions of like size share a batch."""
        return len(question.context) + len(question.candidates)

    def encode_questions(self, questions: Sequence[Row]) -> list[EncodedQuestion]:
        """From normalised questions."""
        events = [event for question in questions for event in (*question["context"], *question["candidates"])]
        encoded = iter(self.encode_events(events))
        return [
            EncodedQuestion(
                list(islice(encoded, len(question["context"]))),
                list(islice(encoded, len(question["candidates"]))),
                question["label"],
            )
            for question in questions
        ]

    def __call__(self, questions: Any, return_tensors: str = "pt") -> BatchFeature:
        """The inputs for one `{"context", "candidates"}` or a list of them. Events are strings or fields."""
        if return_tensors != "pt":
            raise ValueError(f"return_tensors is {return_tensors!r}; only 'pt' is offered")
        rows = [questions] if isinstance(questions, Mapping) else questions
        return self.pad(self.encode_questions([normalize_question(row) for row in rows]))

    def to_json_file(self, json_file_path: str | os.PathLike[str]) -> None:
        path = Path(json_file_path)
        added = {"format_version": FORMAT_VERSION, "auto_map": {"AutoProcessor": write_side_files(self, path.parent)}}
        path.write_text(json.dumps(self.to_dict() | added, indent=2, sort_keys=True) + "\n", encoding="utf-8")

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | os.PathLike[str], **kwargs: Any) -> Self:
        with naming_damage(pretrained_model_name_or_path, **kwargs):
            settings, _ = cls.get_processor_dict(pretrained_model_name_or_path, **kwargs)
            check_format(settings.get("format_version", 1), "this processor")
            return cls._load(pretrained_model_name_or_path, **kwargs)

    @classmethod
    def _load(cls, checkpoint: str | os.PathLike[str], **kwargs: Any) -> Self:
        """Loads a processor that has a tokenizer. One with other files overrides this."""
        processor = super().from_pretrained(checkpoint, **kwargs)
        # Without its vocabulary, a tokenizer still loads, and reads every word as unknown.
        if len(processor.tokenizer) <= len(processor.tokenizer.all_special_tokens):
            raise ValueError(f"{checkpoint}: found no tokenizer.json; copy the whole model")
        return processor


@dataclass
class DataCollatorForNextEvent:
    """Batches question rows for `Trainer`, which needs `remove_unused_columns=False` to hand them over whole."""

    processor: EventProcessor

    def __call__(self, rows: Sequence[Any]) -> dict[str, torch.Tensor]:
        if not isinstance(rows[0], EncodedQuestion):
            if "context" not in rows[0]:
                raise DataError("the rows have no 'context'; set remove_unused_columns=False in TrainingArguments")
            rows = self.processor.encode_questions([normalize_question(row) for row in rows])
        batch = self.processor.pad(rows).data | self.processor.targets(rows)
        if any(row.label is not None for row in rows):
            batch["labels"] = torch.tensor([IGNORED_LABEL if row.label is None else row.label for row in rows])
        return batch
