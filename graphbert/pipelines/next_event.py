"""The "next-event" pipeline."""

from collections.abc import Iterator
from typing import Any

import torch
from transformers import AutoModelForMultipleChoice
from transformers.pipelines import PIPELINE_REGISTRY

from datasets_scripts import DataError
from datasets_scripts.events import normalize_question
from datasets_scripts.files import Row

from ..models.processing import EncodedQuestion
from .base import BatchedPipeline

MAX_EVENTS_PER_BATCH = 4096

Prepared = tuple[Row, EncodedQuestion]


class NextEventPipeline(BatchedPipeline):
    """Rank what happens next: `{"context": [...], "candidates": [...]}` gives `[{"event", "score"}]`, best first.

    Args:
        top_k: Keep only this many candidates.
        sort: False leaves the candidates in the order given.
        function_to_apply: "softmax" makes the scores probabilities among the candidates; "none" leaves the logits.
    """

    def _sanitize_parameters(self, **options: Any) -> tuple[Row, Row, Row]:
        if unknown := options.keys() - {"top_k", "sort", "function_to_apply"}:
            raise TypeError(f"the next-event pipeline has no option {', '.join(sorted(unknown))}")
        if options.get("function_to_apply", "none") not in ("softmax", "none"):
            raise ValueError(f"function_to_apply is {options['function_to_apply']!r}; use 'softmax' or 'none'")
        return {}, {}, options

    def prepare(self, inputs: list[Any], first_index: int) -> list[Prepared]:
        questions = []
        for index, row in enumerate(inputs, first_index):
            try:
                questions.append(normalize_question(row))
            except DataError as error:
                raise DataError(f"question {index}: {error}") from None
        return list(zip(inputs, self.processor.encode_questions(questions), strict=True))

    def size_of(self, prepared: Prepared) -> int:
        return self.processor.size_of(prepared[1])

    def batches(self, order: list[int], prepared: list[Prepared], batch_size: int) -> Iterator[list[int]]:
        # A question with thousands of events must not have a whole batch padded to its size.
        batch: list[int] = []
        widest = 0
        for index in order:
            question = prepared[index][1]
            width = len(question.context) + len(question.candidates)
            if batch and (len(batch) == batch_size or (len(batch) + 1) * max(widest, width) > MAX_EVENTS_PER_BATCH):
                yield batch
                batch, widest = [], 0
            batch.append(index)
            widest = max(widest, width)
        yield batch

    def preprocess(self, batch: list[Prepared]) -> Row:
        inputs = self.processor.pad([question for _, question in batch])
        # An iterator, because the stock `forward` walks through every list that it is given in search of tensors.
        return {"events": (row["candidates"] for row, _ in batch), "inputs": inputs.data}

    def _forward(self, model_inputs: Row) -> Row:
        return {"events": model_inputs["events"], "logits": self.model(**model_inputs["inputs"]).logits.float()}

    def postprocess(
        self, model_outputs: Row, top_k: int | None = None, sort: bool = True, function_to_apply: str = "softmax"
    ) -> list[list[Row]]:
        logits: torch.Tensor = model_outputs["logits"]
        scores = logits.double().softmax(-1) if function_to_apply == "softmax" else logits
        results = []
        for events, row in zip(model_outputs["events"], scores.tolist(), strict=True):
            scored = [{"event": event, "score": score} for event, score in zip(events, row, strict=False)]
            results.append((sorted(scored, key=lambda item: -item["score"]) if sort else scored)[:top_k])
        return results

    def get_inference_context(self) -> Any:
        return torch.inference_mode


PIPELINE_REGISTRY.register_pipeline("next-event", NextEventPipeline, pt_model=AutoModelForMultipleChoice, type="text")
