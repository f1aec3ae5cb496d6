"""`evaluate` and `predict` on texts and their triggers."""

import sys
from collections.abc import Iterator
from typing import Any

from transformers import Pipeline

from datasets_scripts import load
from datasets_scripts.event_detection import labelled_rows
from datasets_scripts.files import Row
from tlnn.data_collator import DataCollatorForTLNN
from tlnn.metrics import TriggerMetric, counts_by_text, scores_of_counts

from ..core.processes import map_shares
from ..metrics.intervals import Evaluation, Sample


def _detect(pipe: Pipeline, rows: Any) -> Iterator[list[Row]]:
    return map_shares(lambda share: pipe.stream(share, progress=True), rows)


def evaluate(pipe: Pipeline, data: str, **load_options: Any) -> Evaluation:
    rows = labelled_rows(dataset := load(data, "triggers", **load_options), data)
    texts, gold = [row["text"] for row in rows], [row["events"] for row in rows]
    found = list(_detect(pipe, texts))
    metrics = TriggerMetric().compute(predictions=found, references=gold, texts=texts, lexicon=pipe.tokenizer.lexicon)
    collator = DataCollatorForTLNN(pipe.tokenizer, pipe.model.config)
    if lost := sum(len(collator.inexpressible(row)) for row in rows):
        print(
            f"The model cannot express {lost:,} of the {metrics['gold_triggers']:,} gold triggers (an unknown type, an "
            "edge inside a unit, or an overlap). They count as missed.",
            file=sys.stderr,
        )
    metrics |= {"inexpressible_triggers": lost, "texts": len(rows)}
    return Evaluation(metrics, [Sample(counts_by_text(found, gold), scores_of_counts)], dataset)


def predict(pipe: Pipeline, data: str, **load_options: Any) -> Iterator[Row]:
    rows = load(data, "triggers", **load_options).select_columns(["id", "text"])
    for row, events in zip(rows, _detect(pipe, rows), strict=True):
        yield {"id": row["id"], "text": row["text"], "events": events}
