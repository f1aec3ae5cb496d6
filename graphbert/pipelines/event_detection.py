"""`evaluate` and `predict` on texts and their events."""

import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from transformers import Pipeline

from datasets_scripts import load
from datasets_scripts.event_detection import labelled_rows
from datasets_scripts.files import Row
from tlnn.data_collator import DataCollatorForTLNN
from tlnn.metrics import ARGUMENT_SCORES, TriggerMetric, argument_counts_by_text, counts_by_text, scores_of_counts
from tlnn.tagging import roles_by_type

from ..core.processes import map_shares
from ..metrics.intervals import Evaluation, Sample, estimates


def _detect(pipe: Pipeline, rows: Any, **options: Any) -> Iterator[list[Row]]:
    return map_shares(lambda share: pipe.stream(share, progress=True, **options), rows)


def _scored_types(pipe: Pipeline, rows: list[Row]) -> list[str] | None:
    """A model of several corpora is not wrong to find types that these rows were never labelled for."""
    sets, labelled = pipe.model.config.type_sets, {event["type"] for row in rows for event in row["events"]}
    scored = [name for name, types in sets.items() if labelled.intersection(types)]
    if scored:
        print(f"Scoring the types of {' and '.join(scored)}, which the data has.", file=sys.stderr)
    return scored or None


def _argument_sample(pipe: Pipeline, rows: list[Row], found: list[list[Row]]) -> Sample:
    gold, given = [row["events"] for row in rows], map_shares(lambda share: iter(pipe.find_arguments(share)), rows)  # type: ignore[attr-defined]
    counts = [argument_counts_by_text(found, gold), argument_counts_by_text(given, gold)[:, :1]]
    return Sample(np.concatenate(counts, axis=1), partial(scores_of_counts, names=ARGUMENT_SCORES))


def evaluate(pipe: Pipeline, data: str, **load_options: Any) -> Evaluation:
    rows = labelled_rows(dataset := load(data, "triggers", **load_options), data)
    texts, gold = [row["text"] for row in rows], [row["events"] for row in rows]
    found = list(_detect(pipe, texts, types=_scored_types(pipe, rows)))
    metrics = TriggerMetric().compute(predictions=found, references=gold, texts=texts, lexicon=pipe.tokenizer.lexicon)
    collator = DataCollatorForTLNN(pipe.tokenizer, pipe.model.config)
    if lost := sum(len(collator.inexpressible(row)) for row in rows):
        print(
            f"The model cannot express {lost:,} of the {metrics['gold_triggers']:,} gold triggers (an unknown type, an "
            "edge inside a unit, or an overlap). They count as missed.",
            file=sys.stderr,
        )
    metrics |= {"inexpressible_triggers": lost, "texts": len(rows)}
    samples = [Sample(counts_by_text(found, gold), scores_of_counts)]
    if pipe.model.config.roles and roles_by_type(rows):
        samples.append(_argument_sample(pipe, rows, found))
        metrics |= estimates(samples[-1])
    return Evaluation(metrics, samples, dataset)


def predict(pipe: Pipeline, data: str, types: list[str] | None = None, **load_options: Any) -> Iterator[Row]:
    rows = load(data, "triggers", **load_options).select_columns(["id", "text"])
    for row, events in zip(rows, _detect(pipe, rows, types=types), strict=True):
        yield {"id": row["id"], "text": row["text"], "events": events}
