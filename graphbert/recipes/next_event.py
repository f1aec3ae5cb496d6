"""What the recipes of all next-event models share."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from datasets import Dataset

from datasets_scripts import kind_of, load
from datasets_scripts.cloze import ClozeSettings
from datasets_scripts.event_graph import NODE_KEYS
from datasets_scripts.mcnc import chains_of, labels_of

from ..graph import EventGraph
from ..metrics.cloze import compute_cloze_metrics
from ..models.processing import DataCollatorForNextEvent, EventProcessor
from ..training_questions import TrainingQuestions
from . import TrainOptions, option

if TYPE_CHECKING:
    from transformers import PreTrainedModel, Trainer, TrainingArguments

DEFAULTS: dict[str, Any] = {"metric_for_best_model": "accuracy", "logging_steps": 200}


@dataclass
class NextEventOptions(TrainOptions):
    chains: str | None = option(None, "chains for the graph and for fresh questions (default: those in --train)")
    graph: str | None = option(None, "a saved graph to use, in place of counting one from the chains")
    node_key: str = option("predicate", f"what makes two events the same node: {' or '.join(NODE_KEYS)}")
    fresh_questions: bool = option(True, "draw new cuts and distractors each epoch")
    num_candidates: int = option(5, "candidates in a question that is cut from a chain")
    min_context: int = option(1, "fewest context events in a question that is cut from a chain")


class TrainingData(NamedTuple):
    questions: Dataset | None
    chains: Dataset
    validation: Dataset | None


def load_training_data(options: NextEventOptions) -> TrainingData:
    """`--train` holds questions or chains, or is a folder with both."""
    reading: dict[str, Any] = {"format": options.format, "encoding": options.encoding}
    train = load(options.train, ("questions", "chains"), split="train", **reading)
    questions = train if kind_of(train) == "questions" else None
    if questions is not None:
        labels_of(questions, options.train)
    if options.chains is None:
        chains = train if questions is None else chains_of(questions)
    else:
        chains = load(options.chains, "chains", split="train", encoding=options.encoding)
    validation = None
    if options.validation is not None:
        validation = load(options.validation, "questions", split="validation", **reading)
        labels_of(validation, options.validation)
    return TrainingData(questions, chains, validation)


def graph_for(options: NextEventOptions, chains: Dataset) -> EventGraph:
    return EventGraph.load(options.graph) if options.graph else EventGraph.from_chains(chains, options.node_key)


def build_trainer(
    model: "PreTrainedModel",
    processor: EventProcessor,
    data: TrainingData,
    options: NextEventOptions,
    args: "TrainingArguments",
) -> "Trainer":
    from transformers import Trainer

    settings = ClozeSettings(options.num_candidates, options.min_context, cut="random", seed=args.seed)
    questions = TrainingQuestions(processor, data.questions, data.chains, options.fresh_questions, settings)
    validation = None if data.validation is None else processor.encode_questions(data.validation.to_list())
    return Trainer(
        model=model,
        args=args,
        train_dataset=questions,
        eval_dataset=validation,
        data_collator=DataCollatorForNextEvent(processor),
        processing_class=processor,
        compute_metrics=compute_cloze_metrics,
        callbacks=[questions],
    )
