"""Every model family in miniature. A new family joins the contract by an entry in `FAMILIES`."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import torch
from transformers import AutoModel, pipeline

from graphbert import (
    DataCollatorForEventTensor,
    DataCollatorForNextEvent,
    EventTensorDataset,
    EventTensorForPreTraining,
    compute_cloze_metrics,
)
from tests import tiny, tiny_tensors, tiny_triggers
from tlnn import DataCollatorForTLNN, compute_trigger_metrics

QUESTIONS = tiny.random_questions([(1, 2), (4, 5), (7, 3), (2, 6), (3, 3), (5, 4), (8, 2), (2, 5)])
# For each task: the pipeline's inputs, and the options under which it shows its raw numbers.
CALLS = {
    "next-event": (QUESTIONS, {"sort": False, "function_to_apply": "none"}),
    "event-embedding": ([tiny.event("order soup"), tiny.event("rest"), "X water seed"], {}),
    "event-detection": (["工厂昨夜起火", "他打了打火机，去世了", "火"], {"min_score": 0.0}),
}


class Tiny(NamedTuple):
    """An untrained model without dropout, the same on every build, and what `Trainer` needs to train it on 8 rows."""

    model: Any
    processor: Any
    rows: list
    collator: Any
    compute_metrics: Any


@dataclass(frozen=True)
class Family:
    """
    Attributes:
        command: What follows `graphbert train`, in a working directory that `write_inputs` has filled.
        trainable: Whether it learns by gradient.
    """

    task: str
    build: Callable[[], Tiny]
    command: str
    trainable: bool = True

    @property
    def inputs(self):
        return CALLS[self.task][0]

    def pipeline(self, built=None, device="cpu"):
        model, processor, *_ = built or self.build()
        part = "tokenizer" if self.task == "event-detection" else "processor"
        return pipeline(self.task, model=model.eval(), device=device, **{part: processor})

    def load(self, checkpoint, **options):
        return pipeline(self.task, model=str(checkpoint), device="cpu", **options)

    def outputs(self, pipe):
        """What the pipeline gives for `inputs`, as JSON values. Compare them with `assert_same`."""
        return pipe(self.inputs, **CALLS[self.task][1])


def assert_same(found, expected, tolerance=1e-4):
    """Nested JSON values are equal, floats within the tolerance."""
    if isinstance(expected, float):
        assert abs(found - expected) <= tolerance * (1 + abs(expected)), (found, expected)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair, tolerance)
    elif isinstance(expected, dict):
        assert found.keys() == expected.keys()
        assert_same([found[name] for name in expected], list(expected.values()), tolerance)
    else:
        assert found == expected


def _next_event(name):
    model, processor = tiny.next_event_model(name)
    return Tiny(model, processor, QUESTIONS, DataCollatorForNextEvent(processor), compute_cloze_metrics)


def _event_embedding():
    model, processor = tiny_tensors.tensor_model(EventTensorForPreTraining)
    examples = EventTensorDataset(tiny.script_chains(8), processor)
    return Tiny(model, processor, [examples[index] for index in range(8)], DataCollatorForEventTensor(), None)


def _event_detection(backbone):
    model, tokenizer = tiny_triggers.tagger(backbone)
    collator = DataCollatorForTLNN(tokenizer, model.config)
    return Tiny(model, tokenizer, tiny_triggers.trigger_rows(8), collator, compute_trigger_metrics)


_CLOZE = "--train chains.jsonl --validation questions.jsonl"
_TENSOR = f"event-tensor {_CLOZE} --vectors vectors.txt"
_TLNN = "tlnn --train triggers.jsonl --validation triggers.jsonl --lexicon senses.txt --hidden-size 8"


def _ranker(name, command, trainable=True):
    return {name: Family("next-event", partial(_next_event, name), command, trainable)}


FAMILIES = {
    **_ranker("graphbert", f"graphbert {_CLOZE} --backbone backbone"),
    **_ranker("bi-encoder", f"bi-encoder {_CLOZE} --backbone backbone"),
    **_ranker("graphbert-joint", f"graphbert {_CLOZE} --backbone backbone --joint"),
    **_ranker("graphbert-retrieve", f"graphbert {_CLOZE} --backbone backbone --graph-mode retrieve"),
    **_ranker("sgnn", f"sgnn {_CLOZE}"),
    **_ranker("eventcomp", f"eventcomp {_CLOZE}"),
    **_ranker("pairlstm", f"pairlstm {_CLOZE}"),
    **_ranker("pmi", f"pmi {_CLOZE}", trainable=False),
    **_ranker("bigram", f"bigram {_CLOZE}", trainable=False),
    **_ranker("word2vec", f"word2vec {_CLOZE}", trainable=False),
    **_ranker("deepwalk", f"deepwalk {_CLOZE}", trainable=False),
    **_ranker("ensemble", "ensemble --members sgnn pmi --validation questions.jsonl", trainable=False),
    **_ranker("event-tensor", _TENSOR),
    # The same checkpoint as above, under its pre-training head. Its loss takes negatives from the batch.
    "event-embedding": Family("event-embedding", _event_embedding, _TENSOR),
    "tlnn": Family("event-detection", partial(_event_detection, False), _TLNN),
    "tlnn-backbone": Family("event-detection", partial(_event_detection, True), f"{_TLNN} --backbone backbone"),
}
TRAINABLE = [name for name, family in FAMILIES.items() if family.trainable]
NEXT_EVENT = [name for name, family in FAMILIES.items() if family.task == "next-event"]


def write_inputs(folder):
    """The files that each family's `command` names."""
    steps = [tiny.event(step) for step in tiny.SCRIPTS[0].split(", ")]
    files = {
        "chains": tiny.script_chains(),
        # Distinct candidates, since repeated ones tie only up to rounding.
        "questions": [question | {"candidates": steps[: len(question["candidates"])]} for question in QUESTIONS],
        "triggers": tiny_triggers.trigger_rows(24),
    }
    for name, rows in files.items():
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (folder / "senses.txt").write_text("火 2 1 火 1 发怒\n起火 1 1 着火\n去世 1 1 死\n", encoding="utf-8")
    tiny_tensors.write_vectors(folder / "vectors.txt", tiny_tensors.random_vectors(12))
    torch.manual_seed(0)
    AutoModel.from_config(tiny.backbone_config()).save_pretrained(folder / "backbone")
    tiny.tokenizer().save_pretrained(folder / "backbone")
    for member in ("sgnn", "pmi"):
        FAMILIES[member].pipeline().save_pretrained(folder / member)
    return folder
