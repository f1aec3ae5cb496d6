"""The "event-embedding" pipeline."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from torch.nn import functional
from transformers import AutoModel
from transformers.pipelines import PIPELINE_REGISTRY

from datasets_scripts import DataError, kind_of, load
from datasets_scripts.event_similarity import HardSimilarity, TransitiveSimilarity
from datasets_scripts.events import Event, event_text, normalize_event
from datasets_scripts.files import Row
from datasets_scripts.finding import find_files, resolve_files

from ..core.pipeline import BatchedPipeline
from ..core.processes import map_shares
from ..metrics.intervals import Evaluation, Sample, means
from ..metrics.similarity import HardSimilarityMetric, TransitiveSimilarityMetric, spearman
from ..models.event_tensor import EventTensorForMultipleChoice
from ..models.event_tensor.processing_event_tensor import EncodedEvent, has_known_word, pad_events
from . import next_event
from .next_event import NextEventPipeline

EVENTS_PER_BATCH = 4096


class EventEmbeddingPipeline(BatchedPipeline):
    """An event, as fields or a string, gives its vector as a list of numbers. Compare vectors by their cosine.

    Args:
        normalize: Scale each vector to length 1.
        return_tensors: Give each vector as a tensor.
    """

    def prepare(self, inputs: list[Any], first_index: int) -> list[EncodedEvent]:
        events = []
        for index, event in enumerate(inputs, first_index):
            try:
                events.append(normalize_event(event))
            except DataError as error:
                raise DataError(f"event {index}: {error}") from None
        encoded = self.processor.encode_events(events)
        # A stray event keeps its warning, and stops no run. Every such event has one and the same vector.
        if encoded and not first_index and not any(map(has_known_word, encoded)):
            raise DataError(f"this model has a vector for no word of {event_text(events[0])!r:.60}; check its language")
        return encoded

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
        vectors = torch.empty(len(events), self.model.config.event_size)
        for start in range(0, len(events), EVENTS_PER_BATCH):
            rows = slice(start, start + EVENTS_PER_BATCH)
            vectors[rows] = functional.normalize(self.forward(self.preprocess(events[rows]))["vectors"], dim=-1)
        return vectors


PIPELINE_REGISTRY.register_pipeline("event-embedding", EventEmbeddingPipeline, pt_model=AutoModel, type="text")


SCORED_KINDS = ("questions", HardSimilarity.kind, TransitiveSimilarity.kind)

Embed = Callable[[list[Row]], torch.Tensor]


def as_next_event(pipe: EventEmbeddingPipeline) -> NextEventPipeline:
    """A "next-event" pipeline on the same weights."""
    with torch.device("meta"):
        model = EventTensorForMultipleChoice(pipe.model.config)
    model.event_tensor = pipe.model
    return NextEventPipeline(model.eval(), processor=pipe.processor, device=pipe.device, batch_size=pipe._batch_size)


def pair_cosines(embed: Embed, pairs: Sequence[Sequence[Row]]) -> list[float]:
    """`embed` gives unit vectors."""

    def cosines(share: Sequence[Sequence[Row]]) -> list[float]:
        vectors = embed([event for pair in share for event in pair])
        return (vectors[0::2] * vectors[1::2]).sum(-1).tolist()

    return list(map_shares(cosines, pairs))


def evaluate_similarity(embed: Embed, rows: Dataset, prefix: str = "") -> Evaluation:
    """Spearman's correlation on rated pairs, or accuracy on hard cases, with `prefix` before each metric's name."""
    if kind_of(rows) == TransitiveSimilarity.kind:
        cosines, ratings = pair_cosines(embed, rows["pair"][:]), rows["rating"][:]
        metrics = TransitiveSimilarityMetric().compute(predictions=cosines, references=ratings) | {"pairs": len(rows)}
        sample = Sample(np.column_stack([cosines, ratings]), lambda pairs: {f"{prefix}spearman": spearman(*pairs.T)})
    else:
        columns = {name: pair_cosines(embed, rows[name][:]) for name in ("similar", "dissimilar")}
        metrics = HardSimilarityMetric().compute(**columns) | {"cases": len(rows)}
        sample = means(**{f"{prefix}accuracy": np.greater(columns["similar"], columns["dissimilar"])})
    return Evaluation({prefix + name: value for name, value in metrics.items()}, [sample])


def evaluate(pipe: EventEmbeddingPipeline, data: str, **load_options: Any) -> Evaluation:
    if find_files(data, SCORED_KINDS, **load_options)[0] == "questions":
        return next_event.evaluate(as_next_event(pipe), data, **load_options)
    files = resolve_files(data, load_options.get("split"))
    metrics: dict[str, Any] = {}
    samples: list[Sample] = []
    for file in files:  # Similarity sets differ in difficulty, so a folder's files are scored one by one.
        prefix = f"{_stem(file, files)}_" if len(files) > 1 else ""
        scored = evaluate_similarity(pipe.embed, load(file, SCORED_KINDS[1:], **load_options), prefix)
        metrics |= scored.metrics
        samples += scored.samples
    return Evaluation(metrics, samples)


def _stem(file: Path, files: list[Path]) -> str:
    return file.stem if [other.stem for other in files].count(file.stem) == 1 else str(file)


def _chain_vectors(pipe: EventEmbeddingPipeline, chains: Dataset) -> Iterator[Row]:
    # Kept as arrays until printed: a list takes eight times the memory.
    vectors = pipe.stream((event for row in chains for event in row["events"]), return_tensors=True)
    return ({"id": row["id"], "vectors": [next(vectors).numpy() for _ in row["events"]]} for row in chains)


def predict(pipe: EventEmbeddingPipeline, data: str, **load_options: Any) -> Iterator[Row]:
    kind, files = find_files(data, (*SCORED_KINDS, "chains"), **load_options)
    if kind == "questions":
        yield from next_event.predict(as_next_event(pipe), data, **load_options)
        return
    if kind != "chains" and len(files) > 1:
        raise DataError(f"{data}: holds several similarity sets; name one of its files")
    rows = load(data, kind, **load_options)
    if kind == "chains":
        for row in map_shares(partial(_chain_vectors, pipe), rows):
            yield row | {"vectors": [vector.tolist() for vector in row["vectors"]]}
    elif kind == TransitiveSimilarity.kind:
        cosines = pair_cosines(pipe.embed, rows["pair"][:])
        yield from ({"id": name, "score": cosine} for name, cosine in zip(rows["id"][:], cosines, strict=True))
    else:
        columns = (pair_cosines(pipe.embed, rows[name][:]) for name in ("similar", "dissimilar"))
        for name, similar, dissimilar in zip(rows["id"][:], *columns, strict=True):
            yield {"id": name, "scores": [similar, dissimilar], "prediction": int(similar <= dissimilar)}
