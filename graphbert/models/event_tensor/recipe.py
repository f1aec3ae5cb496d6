"""`graphbert train event-tensor`."""

import sys
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import torch
from datasets import concatenate_datasets
from transformers import set_seed

from datasets_scripts import DataError, kind_of, load
from datasets_scripts.documents import full_text, stream_documents
from datasets_scripts.mcnc import chains_of, labels_of

from ...training.fitting import fit
from ...training.recipes import Recipe, Trained, TrainOptions, option
from . import (
    DataCollatorForEventTensor,
    EventTensorConfig,
    EventTensorDataset,
    EventTensorForPreTraining,
    EventTensorProcessor,
    IndexedChains,
    MeanEncoder,
    WordVectors,
    load_word_vectors,
    vectors_from_encoder,
)
from .configuration_event_tensor import COMPOSITIONS, FULL_TENSORS
from .lesson_data import LessonDataset
from .teacher import TEACHER_EVENTS, Lesson
from .vector_sources import DEFAULT_ENCODER, MAX_WORDS

if TYPE_CHECKING:
    from transformers import TrainingArguments

# A full tensor's cost grows with the cube of the word size.
FULL_TENSOR_WORD_SIZE = 100
# The low-rank model starts close to its goal; the others start at random.
LOW_RANK_LEARNING_RATE, LEARNING_RATE = 2e-4, 3e-3
LESSON_LEARNING_RATE, LESSON_TEMPERATURE = 1.5e-3, 0.05
MAX_UNKNOWN_SHARE = 0.9


@dataclass
class EventTensorOptions(TrainOptions):
    chains: str | None = option(None, "more chains to train on")
    composition: str | None = option(None, f"{', '.join(COMPOSITIONS)} (default: three_way; with no teacher, low_rank)")
    objective: str = option(EventTensorConfig.objective, "what an event predicts: events or words")
    event_loss: str = option(EventTensorConfig.event_loss, "in_batch, or margin as in the paper")
    documents: str | None = option(None, "for --objective words: documents that share their ids with the chains")
    drop_light_verbs: bool = option(False, "leave out events of be, have, do, say, go and get, as the paper does")
    vectors: str | None = option(
        None, "a GloVe or word2vec text file, or a spaCy model, in place of --backbone: no teacher"
    )
    backbone: str = option(DEFAULT_ENCODER, "the encoder that gives the word vectors, and is the teacher")
    teacher_events: int = option(TEACHER_EVENTS, "the most events that the teacher embeds; 0 for no teacher")
    prompt: str = option("", "what the encoder reads before each word")
    max_words: int = option(MAX_WORDS, "words kept from the top of the vectors, beside those of the training events")
    raw_vectors: bool = option(False, "use the word vectors as they are, without smoothing, shortening or weighting")
    tune_vectors: bool = option(False, "train the word vectors too, as the paper does and a teacher always does")
    word_size: int | None = option(None, "the most dimensions kept (default: 256, or 100 for a full tensor)")
    hidden_size: int | None = option(None, "the tensor's slices, or the hidden units")
    pooling: str = option(EventTensorConfig.pooling, "of a phrase's words: sum, or mean as in the paper")

    def has_teacher(self) -> bool:
        return self.teacher_events > 0 and not self.vectors and not self.raw_vectors


Sources = tuple[WordVectors, Lesson | None]


def train(options: EventTensorOptions, args: "TrainingArguments", sources: Sources | None = None) -> Trained:
    """`sources`, as `read_sources` gives them, stand in for those that the options name."""
    from transformers import Trainer

    settings = _checked_settings(options, args)
    chains = read_chains(options, "train", options.train, options.chains)
    validation = read_chains(options, "validation", options.validation) if options.validation else None
    documents = _read_documents(options, "train")
    if options.documents and documents.keys().isdisjoint([*chains.ids, *(e["document"] for e in chains.events)]):
        raise DataError(f"{options.documents}: no document has a chain's id, such as {chains.ids[0]!r}; check the ids")

    vectors, lesson = sources or read_sources(options, args, chains)
    if lesson:
        lesson, vectors = lesson.reduced(vectors, _word_size(options))
    elif not options.raw_vectors:
        vectors = vectors.refined(_word_size(options))
    processor = EventTensorProcessor.from_word_vectors(vectors)
    set_seed(args.seed)
    model = EventTensorForPreTraining.from_word_vectors(vectors, **settings)

    def examples(rows: IndexedChains, texts: dict[str, str]) -> EventTensorDataset:
        return EventTensorDataset(rows, processor, options.objective, texts, options.drop_light_verbs)

    if args.learning_rate is None:
        alone = LOW_RANK_LEARNING_RATE if model.config.composition == "low_rank" else LEARNING_RATE
        args.learning_rate = LESSON_LEARNING_RATE if lesson else alone
    runs = examples(chains, documents)
    taught = LessonDataset(runs, lesson, processor, args.seed) if lesson else None
    trainer = Trainer(
        model,
        args,
        data_collator=taught.collate if taught else DataCollatorForEventTensor(),
        train_dataset=taught or runs,
        eval_dataset=validation and examples(validation, _read_documents(options, "validation")),
        processing_class=processor,
    )
    # An average of fixed vectors has nothing to learn.
    return fit(trainer, train=any(weight.requires_grad for weight in model.parameters()))


def _word_size(options: EventTensorOptions) -> int:
    if options.word_size is not None:
        return options.word_size
    return FULL_TENSOR_WORD_SIZE if options.composition in FULL_TENSORS else EventTensorConfig.word_size


def _checked_settings(options: EventTensorOptions, args: "TrainingArguments") -> dict[str, object]:
    """The config's settings. A mistake is reported here, before the slow steps."""
    names = ("objective", "event_loss", "hidden_size", "pooling")
    settings = {name: getattr(options, name) for name in names} | {
        "composition": options.composition or ("three_way" if options.has_teacher() else "low_rank"),
        "freeze_word_vectors": not (options.tune_vectors or options.has_teacher()),
        "temperature": LESSON_TEMPERATURE if options.has_teacher() and options.objective == "events" else None,
    }
    EventTensorConfig(word_size=1 if options.vectors and options.word_size is None else _word_size(options), **settings)
    if options.documents and options.objective != "words":
        raise ValueError("--documents gives the words to predict; add --objective words")
    if options.raw_vectors and options.word_size is not None:
        raise ValueError("--raw-vectors keeps the vectors' own size; leave out --word-size")
    for flag, count in ("--max-words", options.max_words), ("--teacher-events", options.teacher_events):
        if count < 0:
            raise ValueError(f"{flag} is {count}; it cannot be below 0")
    if args.per_device_train_batch_size * args.world_size < 2:
        raise ValueError("negatives come from the batch, so --per-device-train-batch-size must be at least 2")
    return settings


def read_chains(options: TrainOptions, split: str, data: str, more: str | None = None) -> IndexedChains:
    """Chains, or questions as the chain of each context and its answer."""
    rows = load(data, ("chains", "questions"), split=split, format=options.format, encoding=options.encoding)
    if kind_of(rows) == "questions":
        labels_of(rows, data)  # names the file of a question without one
        rows = chains_of(rows)
    if more:
        rows = concatenate_datasets([rows, load(more, "chains", split=split, encoding=options.encoding)])
    return IndexedChains(rows)


def read_sources(options: EventTensorOptions, args: "TrainingArguments", chains: IndexedChains) -> Sources:
    """The word vectors, not yet refined, and the teacher's lesson if there is a teacher. This is the slow step."""
    words = chains.words()
    if options.vectors:
        vectors = load_word_vectors(options.vectors, words, options.max_words, options.encoding)
    else:
        encoder = MeanEncoder(options.backbone, torch.bfloat16 if args.bf16 else torch.float32, args.device)
        vectors = vectors_from_encoder(encoder, words, options.prompt, options.max_words)
    unknown = EventTensorProcessor.from_word_vectors(vectors).unknown_words(words)
    if len(unknown) > MAX_UNKNOWN_SHARE * len(words):
        raise DataError(
            f"{options.vectors or options.backbone}: has no vector for {len(unknown):,} of the events' {len(words):,} "
            f"words, such as {unknown[0]!r}; choose vectors of the events' language"
        )
    if not options.has_teacher():
        return vectors, None
    teacher = partial(encoder, progress=sys.stderr.isatty())
    return vectors, Lesson.from_teacher(teacher, chains.triples(), vectors, options.teacher_events, args.seed)


def _read_documents(options: EventTensorOptions, split: str) -> dict[str, str]:
    texts: dict[str, str] = {}
    if options.documents is None:
        return texts
    for document in stream_documents(options.documents, encoding=options.encoding, split=split):
        if isinstance(document, DataError):
            raise document
        texts[document["id"]] = full_text(document)
    return texts


DEFAULTS = {
    "learning_rate": None,
    "per_device_train_batch_size": 96,
    "per_device_eval_batch_size": 96,
    "num_train_epochs": 1,
    "warmup_steps": 0.05,
    "logging_steps": 100,
}


def _defaults_for(settings: Any) -> dict[str, Any]:
    # With a teacher every step updates the whole table of words, so fewer and larger steps are faster.
    return {"per_device_train_batch_size": 192} if EventTensorOptions.has_teacher(settings) else {}


RECIPES = {"event-tensor": Recipe(EventTensorOptions, train, DEFAULTS, _defaults_for, kinds=("chains", "questions"))}
