"""What the recipes of all next-event models share."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from datasets import Dataset
from transformers import set_seed

from datasets_scripts import DataError, kind_of, load
from datasets_scripts.cloze import ClozeSettings
from datasets_scripts.edges import NODE_KEYS
from datasets_scripts.mcnc import chains_of, labels_of

from ..core.word_vectors import WordVectors
from ..graph import EventGraph
from ..metrics.cloze import compute_cloze_metrics
from ..models.processing import DataCollatorForNextEvent, EventProcessor
from ..models.sgnn.initial_vectors import vectors_from_file
from .fitting import fit
from .questions import TrainingQuestions
from .recipes import Recipe, Trained, TrainOptions, option

if TYPE_CHECKING:
    from transformers import PreTrainedModel, Trainer, TrainingArguments

LEAST_VECTOR_COVERAGE = 0.05
BY_BUDGET = -1.0
MOST_EPOCHS = 8.0
QUESTION_BUDGET = 300_000
DEFAULTS: dict[str, Any] = {
    "metric_for_best_model": "accuracy",
    "num_train_epochs": BY_BUDGET,
    "eval_strategy": "steps",
    "save_strategy": "steps",
    "eval_steps": 0.2,
    "save_steps": 0.2,
    "logging_steps": 0.05,
    "warmup_steps": 0.05,
}


@dataclass
class NextEventOptions(TrainOptions):
    chains: str | None = option(None, "chains for the graph and for fresh questions (default: those in --train)")
    graph: str | None = option(None, "a saved graph to use, in place of counting one from the chains")
    node_key: str = option("predicate", f"what makes two events the same node: {', '.join(NODE_KEYS)}")
    fresh_questions: bool = option(True, "also train on every cut of the chains, with new distractors each epoch")
    num_candidates: int = option(5, "candidates in a question that is cut from a chain")
    min_context: int = option(1, "fewest context events in a question that is cut from a chain")
    modal: bool = option(False, "also learn from events that the text does not say happened, such as plans")


@dataclass
class VectorOptions(NextEventOptions):
    vectors: str | None = option(None, "initial vectors in word2vec text (default: learned from the chains)")
    vector_ids: str | None = option(None, "Li et al.'s encoding_with_args.csv, where --vectors is keyed by id")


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
    return (
        EventGraph.load(options.graph)
        if options.graph
        else EventGraph.from_chains(chains, options.node_key, modal=options.modal, links=False)
    )


def given_vectors(options: VectorOptions, tokens: list[str]) -> WordVectors | None:
    """The tokens' vectors in `--vectors`. A key such as "not eat_subj" that is not there takes the vector of "eat"."""
    if options.vectors is None:
        return None
    words = {token: re.sub(r"^not |( \w+)?_(subj|obj|iobj|prep_.*)$", "", token) for token in tokens}
    read = vectors_from_file(options.vectors, {*words, *words.values()}, options.vector_ids, options.encoding)
    found = read.renamed({token: token if token in read else word for token, word in words.items()})
    report = f"{options.vectors}: has vectors for {len(found):,} of {len(tokens):,} tokens"
    if len(found) <= len(tokens) * LEAST_VECTOR_COVERAGE:
        raise DataError(f"{report}; check its language, and give --vector-ids if it is keyed by id")
    print(report, file=sys.stderr)
    return found


def build_trainer(
    model: "PreTrainedModel",
    processor: EventProcessor,
    data: TrainingData,
    options: NextEventOptions,
    args: "TrainingArguments",
    budget: int,
    batch_size: int = 0,
) -> "Trainer":
    """Unless the user set the epochs, training sees about `budget` questions, in 1 to `MOST_EPOCHS` epochs.

    `batch_size` is `TrainingQuestions`'.
    """
    from transformers import Trainer

    settings = ClozeSettings(
        options.num_candidates, options.min_context, cut="all", seed=args.seed, modal=options.modal
    )
    questions = TrainingQuestions(processor, data.questions, data.chains, options.fresh_questions, settings, batch_size)
    if args.num_train_epochs == BY_BUDGET:
        args.num_train_epochs = min(max(1.0, round(budget / len(questions), 1)), MOST_EPOCHS)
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


def next_event_recipe(
    build: Callable[[Any, TrainingData], tuple["PreTrainedModel", EventProcessor]],
    options: type[NextEventOptions] = NextEventOptions,
    **defaults: Any,
) -> Recipe:
    """A recipe for your own next-event model, for `register`.

    Args:
        build: From the options and the loaded data to a new model and its processor.
        options: A dataclass whose fields become keywords of `train` and flags of the command.
        defaults: For `TrainingArguments`, such as `learning_rate`.
    """

    def train(given: Any, args: "TrainingArguments") -> Trained:
        set_seed(args.seed)
        data = load_training_data(given)
        return fit(build_trainer(*build(given, data), data, given, args, QUESTION_BUDGET))

    return Recipe(options, train, DEFAULTS | defaults)
