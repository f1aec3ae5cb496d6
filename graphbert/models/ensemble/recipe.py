"""`graphbert train ensemble`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from datasets_scripts import load
from datasets_scripts.mcnc import labels_of

from ...metrics.cloze import ClozeMetric
from ...pipelines.loading import load_pipeline
from ...pipelines.next_event import candidate_scores
from ...training.recipes import Recipe, Trained, option
from . import EnsembleForMultipleChoice, EnsembleProcessor, fit_weights

if TYPE_CHECKING:
    from transformers import TrainingArguments


@dataclass
class EnsembleOptions:
    members: list[str] = field(metadata={"help": "trained next-event models: folders, Hub ids or 'starter'"})
    validation: str = field(metadata={"help": "questions on which the members are weighted"})
    format: str | None = option(None, "the layout of --validation, if not told from its fields")
    encoding: str = option("utf-8", "of text files")


def train(options: EnsembleOptions, args: "TrainingArguments") -> Trained:
    if args.resume_from_checkpoint:
        raise ValueError(f"{args.resume_from_checkpoint}: holds another model; an ensemble has no checkpoints")
    questions = load(
        options.validation, "questions", split="validation", format=options.format, encoding=options.encoding
    )
    labels = labels_of(questions, options.validation)
    pipes = [load_pipeline(member, task="next-event", device=args.device) for member in options.members]
    scores = [candidate_scores(pipe, questions) for pipe in pipes]
    weights = fit_weights(scores, labels)
    combined = [np.dot(weights, question).tolist() for question in zip(*scores, strict=True)]
    metrics = ClozeMetric().compute(predictions=combined, references=labels)
    model = EnsembleForMultipleChoice.from_members([pipe.model for pipe in pipes], weights)

    def save(folder: Path) -> None:
        if args.should_save:
            model.save_pretrained(folder)
            EnsembleProcessor([pipe.processor for pipe in pipes]).save_pretrained(folder)

    return Trained(model, save, {"weights": weights} | {f"eval_{name}": value for name, value in metrics.items()})


RECIPES = {"ensemble": Recipe(EnsembleOptions, train, {}, kinds=("questions",))}
