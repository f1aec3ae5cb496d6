"""Strict precision, recall and F1 of triggers and their arguments."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import datasets
import evaluate
import numpy as np

from .lexicon import Lexicon
from .tagging import UNTYPED, arguments_of, decode_spans, triggers_of
from .units import fold, natural_unit, unit_offsets

ON_GOLD_TRIGGERS = "argument_on_gold_triggers"
ARGUMENT_SCORES = ("argument", "argument_by_type", ON_GOLD_TRIGGERS)

Found = tuple[int, int, int, str]  # the row, start, end and type
_TRIGGERS = datasets.List(
    {"start": datasets.Value("int64"), "end": datasets.Value("int64"), "type": datasets.Value("string")}
)


def _scores(right: int, predicted: int, gold: int) -> dict[str, float]:
    return {
        "precision": right / predicted if predicted else 0.0,
        "recall": right / gold if gold else 0.0,
        "f1": 2 * right / (predicted + gold) if right else 0.0,
    }


def _by(key: Callable[[Found], Hashable], predicted: set[Found], gold: set[Found]) -> dict[Any, dict[str, float]]:
    right, guessed, wanted = (Counter(map(key, triggers)) for triggers in (predicted & gold, predicted, gold))
    return {
        name: {**_scores(right[name], guessed[name], wanted[name]), "gold": wanted[name]}
        for name in sorted(guessed | wanted, key=str)
    }


def _bare(events: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    return [{"start": event["start"], "end": event["end"], "type": event.get("type") or UNTYPED} for event in events]


def counts_by_text(predictions: Iterable[Any], references: Iterable[Any]) -> np.ndarray:
    """Each text's right, predicted and gold triggers, for identification and then classification: `[texts, 2, 3]`."""
    counts = []
    for pair in zip(predictions, references, strict=True):
        typed = [{tuple(event.values()) for event in _bare(events)} for events in pair]
        spans = [{trigger[:2] for trigger in triggers} for triggers in typed]
        counts.append([(len(found & gold), len(found), len(gold)) for found, gold in (spans, typed)])
    return np.array(counts, np.int64).reshape(-1, 2, 3)


def argument_counts_by_text(predictions: Iterable[Any], references: Iterable[Any]) -> np.ndarray:
    """Each text's right, predicted and gold arguments, `[texts, 2, 3]`: with their trigger, then with its type alone.

    What is predicted for a gold trigger whose `arguments` are null, and so unlabelled, does not count.
    """
    counts = []
    for found, gold in zip(predictions, references, strict=True):
        unlabelled = triggers_of(event for event in gold if event.get("arguments") is None)
        strict = [
            {
                (trigger, argument)
                for event in events
                if (trigger := triggers_of([event])[0]) not in unlabelled
                for argument in arguments_of(event)
            }
            for events in (found, gold)
        ]
        by_type = [{(trigger[2], argument) for trigger, argument in pairs} for pairs in strict]
        counts.append([(len(own & wanted), len(own), len(wanted)) for own, wanted in (strict, by_type)])
    return np.array(counts, np.int64).reshape(-1, 2, 3)


def scores_of_counts(
    counts: np.ndarray, names: Sequence[str] = ("identification", "classification")
) -> dict[str, float]:
    """Micro precision, recall and F1, from `[texts, names, 3]` counts."""
    totals = zip(names, counts.sum(0).tolist(), strict=True)
    return {f"{name}_{measure}": value for name, total in totals for measure, value in _scores(*total).items()}


class TriggerMetric(evaluate.Metric):
    """`compute(predictions=, references=)`, each a list of `{start, end, type}` for every text.

    Identification needs the exact span, and classification its type as well; a span with two types is two triggers
    there. `by_type` breaks classification down. So does `by_segmentation`, given `texts=`: triggers that are one word
    of a segmenter against the rest; and `by_polysemy`, given `lexicon=` too: triggers with several senses.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"keep_in_memory": options.get("num_process", 1) == 1, **options})

    def _info(self) -> evaluate.MetricInfo:
        features = datasets.Features({"predictions": _TRIGGERS, "references": _TRIGGERS})
        return evaluate.MetricInfo(description=self.__doc__, citation="", features=features)

    def add_batch(self, *, predictions: Any = None, references: Any = None) -> None:
        """Adds several texts' triggers. Fields beyond start, end and type, such as the pipeline's, are ignored."""
        super().add_batch(predictions=list(map(_bare, predictions)), references=list(map(_bare, references)))

    def add(self, *, prediction: Any = None, reference: Any = None) -> None:
        """Adds one text's triggers."""
        self.add_batch(predictions=[prediction], references=[reference])

    def _compute(
        self, predictions: Any, references: Any, texts: Sequence[str] | None = None, lexicon: Lexicon | None = None
    ) -> dict[str, Any]:
        predicted, gold = (
            {(row, event["start"], event["end"], event["type"]) for row, events in enumerate(rows) for event in events}
            for rows in (predictions, references)
        )
        result: dict[str, Any] = {
            **scores_of_counts(counts_by_text(predictions, references)),
            "gold_triggers": len(gold),
            "predicted_triggers": len(predicted),
            "by_type": _by(lambda found: found[3], predicted, gold),
        }
        if texts is None:
            return result
        unit = "segment" if natural_unit(texts) == "character" else "word"
        words = {(row, *span) for row, text in enumerate(texts) for span in unit_offsets(text, unit).tolist()}
        result["by_segmentation"] = _by(lambda found: "match" if found[:3] in words else "mismatch", predicted, gold)
        if lexicon is not None:

            def polysemy(found: Found) -> str:
                word = texts[found[0]][found[1] : found[2]]
                return "polysemous" if (lexicon.sense_count(word) or lexicon.sense_count(fold(word))) > 1 else "other"

            result["by_polysemy"] = _by(polysemy, predicted, gold)
        return result


def compute_trigger_metrics(prediction: Any, inexpressible: int = 0) -> dict[str, float]:
    """A `compute_metrics` for `Trainer`: classification scores from the Viterbi tags.

    A model with roles also gets the F1 of its arguments on the gold triggers. `mean_f1` is the mean of the F1s.

    Labels lack the gold triggers that the model cannot express. Bind their number (see
    `DataCollatorForTLNN.inexpressible`) with `functools.partial`, and they lower recall as they should.
    """

    def triggers(tags: np.ndarray) -> set[tuple[int, ...]]:
        chains = np.moveaxis(np.atleast_3d(tags), 2, 0)
        return {tuple(span) for span in decode_spans(chains.ravel()).tolist()}

    tags, *counts = prediction.predictions if isinstance(prediction.predictions, tuple) else [prediction.predictions]
    found, gold = triggers(tags), triggers(prediction.label_ids)
    scores = _scores(len(found & gold), len(found), len(gold) + inexpressible)
    metrics = {f"classification_{measure}": value for measure, value in scores.items()}
    if counts:
        metrics[f"{ON_GOLD_TRIGGERS}_f1"] = _scores(*counts[0].sum(0).tolist())["f1"]
    return metrics | {"mean_f1": float(np.mean([value for name, value in metrics.items() if name.endswith("_f1")]))}
