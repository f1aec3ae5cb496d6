"""`graphbert train event-tensor`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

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
from .vector_sources import DEFAULT_ENCODER, DEFAULT_PROMPT, MAX_WORDS

if TYPE_CHECKING:
    from transformers import TrainingArguments

# A full tensor's cost grows with the cube of the word size.
FULL_TENSOR_WORD_SIZE = 100
# The low-rank model starts close to its goal; the others start at random.
LOW_RANK_LEARNING_RATE, LEARNING_RATE = 2e-4, 3e-3
MAX_UNKNOWN_SHARE = 0.9


@dataclass
class EventTensorOptions(TrainOptions):
    chains: str | None = option(None, "more chains to train on")
    composition: str = option(EventTensorConfig.composition, ", ".join(COMPOSITIONS))
    objective: str = option(EventTensorConfig.objective, "what an event predicts: events or words")
    event_loss: str = option(EventTensorConfig.event_loss, "in_batch, or margin as in the paper")
    documents: str | None = option(None, "for --objective words: documents that share their ids with the chains")
    drop_light_verbs: bool = option(False, "leave out events of be, have, do, say, go and get, as the paper does")
    vectors: str | None = option(None, "a GloVe or word2vec text file, or a spaCy model, in place of --backbone")
    backbone: str = option(DEFAULT_ENCODER, "the encoder that gives the word vectors")
    prompt: str = option(DEFAULT_PROMPT, "what the encoder reads before each word")
    max_words: int = option(MAX_WORDS, "words kept from the top of the vectors, beside those of the training events")
    raw_vectors: bool = option(False, "use the word vectors as they are, without smoothing, shortening or weighting")
    tune_vectors: bool = option(False, "train the word vectors too, as the paper does")
    word_size: int | None = option(None, "the most dimensions kept (default: 256, or 100 for a full tensor)")
    hidden_size: int | None = option(None, "the tensor's slices, or the hidden units")
    pooling: str = option(EventTensorConfig.pooling, "of a phrase's words: sum, or mean as in the paper")


def train(options: EventTensorOptions, args: "TrainingArguments", vectors: WordVectors | None = None) -> Trained:
    """`vectors`, not yet refined, stand in for those that the options name."""
    from transformers import Trainer

    settings = _checked_settings(options, args)
    chains = read_chains(options, "train", options.train, options.chains)
    validation = read_chains(options, "validation", options.validation) if options.validation else None
    documents = _read_documents(options, "train")
    if options.documents and documents.keys().isdisjoint([*chains.ids, *(e["document"] for e in chains.events)]):
        raise DataError(f"{options.documents}: no document has a chain's id, such as {chains.ids[0]!r}; check the ids")

    words = chains.words()
    vectors = vectors or read_vectors(options, args, words)
    if not options.raw_vectors:
        vectors = vectors.refined(_word_size(options))
    processor = EventTensorProcessor.from_word_vectors(vectors)
    if len(unknown := processor.unknown_words(words)) > MAX_UNKNOWN_SHARE * len(words):
        raise DataError(
            f"{options.vectors or options.backbone}: has no vector for {len(unknown):,} of the events' {len(words):,} "
            f"words, such as {unknown[0]!r}; choose vectors of the events' language"
        )
    set_seed(args.seed)
    model = EventTensorForPreTraining.from_word_vectors(vectors, **settings)

    def examples(rows: IndexedChains, texts: dict[str, str]) -> EventTensorDataset:
        return EventTensorDataset(rows, processor, options.objective, texts, options.drop_light_verbs)

    if args.learning_rate is None:
        args.learning_rate = LOW_RANK_LEARNING_RATE if options.composition == "low_rank" else LEARNING_RATE
    trainer = Trainer(
        model,
        args,
        data_collator=DataCollatorForEventTensor(),
        train_dataset=examples(chains, documents),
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
    names = ("composition", "objective", "event_loss", "hidden_size", "pooling")
    settings = {name: getattr(options, name) for name in names} | {"freeze_word_vectors": not options.tune_vectors}
    EventTensorConfig(word_size=1 if options.vectors and options.word_size is None else _word_size(options), **settings)
    if options.documents and options.objective != "words":
        raise ValueError("--documents gives the words to predict; add --objective words")
    if options.raw_vectors and options.word_size is not None:
        raise ValueError("--raw-vectors keeps the vectors' own size; leave out --word-size")
    if options.max_words < 0:
        raise ValueError(f"--max-words is {options.max_words}; it cannot be below 0")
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


def read_vectors(options: EventTensorOptions, args: "TrainingArguments", words: list[str]) -> WordVectors:
    if options.vectors:
        return load_word_vectors(options.vectors, words, options.max_words, options.encoding)
    encoder = MeanEncoder(options.backbone, torch.bfloat16 if args.bf16 else torch.float32, args.device)
    return vectors_from_encoder(encoder, words, options.prompt, options.max_words)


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
RECIPES = {"event-tensor": Recipe(EventTensorOptions, train, DEFAULTS, kinds=("chains", "questions"))}
