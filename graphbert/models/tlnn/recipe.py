"""`graphbert train tlnn`."""

import sys
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from transformers import AutoTokenizer, set_seed

from datasets_scripts import DataError, hownet, load
from datasets_scripts.event_detection import labelled_rows
from datasets_scripts.files import Row, Source
from datasets_scripts.word_vectors import read_word_vectors
from tlnn.configuration_tlnn import TLNNConfig
from tlnn.data_collator import DataCollatorForTLNN, split_long_rows, vary_endings
from tlnn.lexicon import Lexicon
from tlnn.lexicon.vectors import InitialVectors, sense_keys
from tlnn.metrics import compute_trigger_metrics
from tlnn.modeling_tlnn import TLNNForTokenClassification
from tlnn.sentences import are_single_sentences
from tlnn.tagging import arguments_of, group_types, roles_by_type
from tlnn.tokenization_tlnn import TLNNTokenizer
from tlnn.units import natural_unit, unit_offsets, window_length

from ...core.word_vectors import WordVectors
from ...pipelines.loading import config_class, load_config, load_pipeline
from ...ready import READY
from ...training.fitting import fit
from ...training.recipes import Recipe, Trained, option
from .backbone_recipe import (
    BACKBONE_DEFAULTS,
    BACKBONE_SETTINGS,
    BackboneOptions,
    ReturnFreeMemory,
    backbone_optimizer,
    expect_no_triggers,
    prepare_encoder,
)
from .continuing import add_units, with_new_labels

if TYPE_CHECKING:
    from transformers import TrainingArguments

FACTORED_FROM = 32  # types in a group; from there on a full CRF would take most of the time
RARE_SHARE = 0.002  # of the arguments: so many may lie out of reach, or share a span, without the model allowing for it
LEAST_REACH = 48
NARROW_ENCODER, NARROW_LEARNING_RATE = 512, 2.5e-4  # as MiniLM, which learns too slowly at the usual rate


@dataclass(frozen=True)
class Variant:
    lattice: bool = False
    whole_words: bool = False
    tokenizer: dict[str, Any] = field(default_factory=dict)
    config: dict[str, Any] = field(default_factory=dict)


VARIANTS = {
    "tlnn": Variant(lattice=True),
    "no-senses": Variant(lattice=True, tokenizer={"use_senses": False}),
    "char": Variant(),
    "char-bigram": Variant(tokenizer={"feature": "bigram"}),
    "char-segment": Variant(tokenizer={"feature": "segment"}),
    "word": Variant(whole_words=True),
    "word-cnn": Variant(whole_words=True, tokenizer={"feature": "characters"}),
    "word-lstm": Variant(whole_words=True, tokenizer={"feature": "characters"}, config={"feature_encoder": "lstm"}),
}


@dataclass
class TLNNOptions(BackboneOptions):
    lexicon: list[str] | None = field(
        default=None,
        metadata={"help": "a file, hownet, openhownet or none; several combine (default: hownet)", "action": "extend"},
    )
    vectors: list[str] | None = field(
        default=None,
        metadata={"help": "word2vec text of senses, words, characters or sememes; may be repeated", "action": "extend"},
    )
    raw_text: str | None = option(None, "segmented text, from which to learn sense vectors (SAT) and unit vectors")
    variant: str = field(default="tlnn", metadata={"help": "an ablation or baseline", "choices": list(VARIANTS)})
    unit: str | None = field(
        default=None, metadata={"help": "what is tagged (default: by the language)", "choices": ["character", "word"]}
    )
    arguments: bool = option(True, "also learn the triggers' arguments, where the data has them")
    hidden_size: int = option(TLNNConfig.hidden_size, "of each direction")
    dropout: float = option(TLNNConfig.dropout, "on the vectors of units and senses, and on the output")
    gate_sharpness: float = option(TLNNConfig.gate_sharpness, "how far one sense may outweigh another; the paper has 1")
    adversarial_noise: float = option(1.0, "0 turns adversarial training off, and nearly halves the time")
    type_prior: float = option(0.25, "how much say a linear model of each sentence's types has; 0 leaves it out")
    min_score: float = option(0.4, "the model leaves out a trigger with a lower probability")


def _rows(options: TLNNOptions, data: str, split: str) -> list[Row]:
    return labelled_rows(load(data, "triggers", split=split, format=options.format, encoding=options.encoding), data)


def _tokenizer(options: TLNNOptions, texts: list[str]) -> TLNNTokenizer:
    variant, unit = VARIANTS[options.variant], options.unit or natural_unit(texts)
    if options.backbone and "feature" in variant.tokenizer:
        raise ValueError(f"--backbone takes the place of {options.variant}'s feature; choose one of the two")
    lexicon = None
    if variant.lattice:
        sources = options.lexicon or ["hownet" if unit == "character" else "none"]  # the public HowNet is Chinese
        if sources := [source for source in sources if source != "none"]:
            lexicon = Lexicon(hownet.load_lexicon(sources, options.encoding).to_list())
    return TLNNTokenizer.from_texts(
        texts,
        lexicon,
        unit="segment" if variant.whole_words and unit == "character" else unit,
        backbone=AutoTokenizer.from_pretrained(options.backbone) if options.backbone else None,
        **variant.tokenizer,
    )


class _UsefulNames:
    """The names in a vector file that are worth holding in memory."""

    def __init__(self, tokenizer: TLNNTokenizer) -> None:
        self.names = {*sense_keys(tokenizer), *tokenizer.vocabularies["sememes"]}
        self.any_word = tokenizer.unit != "character"

    def __contains__(self, name: object) -> bool:
        return self.any_word or name in self.names or len(str(name)) == 1


def _vectors(options: TLNNOptions, tokenizer: TLNNTokenizer, seed: int) -> InitialVectors:
    vectors = InitialVectors()
    for path in options.vectors or ():
        vectors.add(WordVectors(*read_word_vectors(path, _UsefulNames(tokenizer), options.encoding)), tokenizer, path)
    if options.raw_text:
        from ...core.skip_gram import learn_vectors  # importing numba takes a while

        print(f"Learning vectors from {options.raw_text}", file=sys.stderr)
        sentences = [line.split() for _, line in Source(Path(options.raw_text), options.encoding).lines()]
        learned = InitialVectors()
        if tokenizer.lexicon is not None or tokenizer.unit != "character":
            lexicon = (tokenizer.use_senses and tokenizer.lexicon) or Lexicon()
            learned.add(learn_vectors(sentences, lexicon.named_senses, seed=seed), tokenizer, options.raw_text)
        if tokenizer.unit == "character":
            characters = ["".join(sentence) for sentence in sentences]
            learned.units = learn_vectors(characters, size=100, window=3, negatives=10, seed=seed)
        vectors.units, vectors.senses = vectors.units or learned.units, vectors.senses or learned.senses
    return vectors


def label_settings(rows: list[Row], unit: str) -> dict[str, Any]:
    """The config's settings that follow from the training rows."""
    arguments = [(row["text"], event, arguments_of(event)) for row in rows for event in row["events"]]
    distances = [
        len(unit_offsets(text[min(start, event["end"]) : max(end, event["start"])], unit))
        for text, event, own in arguments
        for start, end, _ in own
    ]
    further_roles = sum(len(own) - len({argument[:2] for argument in own}) for _, _, own in arguments)
    return {
        "type_groups": group_types(rows),
        "factored_from": FACTORED_FROM,
        "roles": roles_by_type(rows),
        "several_roles": further_roles > RARE_SHARE * len(distances),
        "argument_reach": max(int(np.quantile(distances or [0], 1 - RARE_SHARE)), LEAST_REACH),
        "split_sentences": are_single_sentences([row["text"] for row in rows], unit),
    }


def _settings(options: TLNNOptions, rows: list[Row], unit: str) -> dict[str, Any]:
    settings = {name: getattr(options, name) for name in ("dropout", "adversarial_noise", "min_score")}
    settings |= label_settings(rows, unit) | ({} if options.arguments else {"roles": {}})
    # Among many types a sentence's topic says little, and the prior only costs recall.
    has_prior = 1 < sum(map(len, settings["type_groups"])) < FACTORED_FROM
    return settings | {"type_prior": options.type_prior if has_prior else 0.0}


def _new(options: TLNNOptions, rows: list[Row], seed: int) -> tuple[TLNNForTokenClassification, TLNNTokenizer]:
    tokenizer = _tokenizer(options, [row["text"] for row in rows])
    vectors = _vectors(options, tokenizer, seed)
    vectors.extend(tokenizer)
    settings: dict[str, Any] = (
        _settings(options, rows, tokenizer.unit) | VARIANTS[options.variant].config | vectors.sizes()
    )
    settings |= {"hidden_size": options.hidden_size, "gate_sharpness": options.gate_sharpness}
    settings |= BACKBONE_SETTINGS if options.backbone else {}
    config = TLNNConfig.for_tokenizer(tokenizer, **settings)
    set_seed(seed)
    if options.backbone:
        expect_no_triggers(model := TLNNForTokenClassification.from_backbone(options.backbone, config))
    else:
        model = TLNNForTokenClassification(config)
    vectors.initialize(model, tokenizer)
    return model, tokenizer


def _continued(options: TLNNOptions, rows: list[Row], seed: int) -> tuple[TLNNForTokenClassification, TLNNTokenizer]:
    for name in "lexicon", "vectors", "raw_text", "variant", "unit", "hidden_size", "gate_sharpness":
        if getattr(options, name) != getattr(TLNNOptions, name):
            raise ValueError(f"--{name.replace('_', '-')} is fixed by the detector in --backbone; leave it out")
    pipe: Any = load_pipeline(str(options.backbone), device="cpu")
    texts = [row["text"] for row in rows]
    if pipe.model.config.check_language:
        pipe.tokenizer.language_check(texts)
    set_seed(seed)
    add_units(pipe.model, pipe.tokenizer, texts)
    return with_new_labels(pipe.model, _settings(options, rows, pipe.tokenizer.unit)), pipe.tokenizer


def _is_detector(backbone: str | None) -> bool:
    return backbone is not None and config_class(backbone) is TLNNConfig


def _defaults_for(options: Any) -> dict[str, Any]:
    if options.backbone in READY:
        return BACKBONE_DEFAULTS
    config = options.backbone and load_config(options.backbone)
    if not config or (isinstance(config, TLNNConfig) and not config.has_backbone):
        return {"use_cpu": True}  # The compiled kernels are the fast path.
    is_narrow = not isinstance(config, TLNNConfig) and config.hidden_size <= NARROW_ENCODER
    return BACKBONE_DEFAULTS | ({"backbone_learning_rate": NARROW_LEARNING_RATE} if is_narrow else {})


def _encode(rows: list[Any], collator: DataCollatorForTLNN, name: str) -> tuple[list[Any], int]:
    """The encoded rows, and how many of their triggers the model cannot express."""
    unit = collator.tokenizer.unit
    pieces = list(split_long_rows(rows, window_length(unit), unit))
    lost = sum(len(collator.inexpressible(piece)) for piece in pieces)
    triggers = sum(len(row["events"]) for row in rows)
    print(
        f"{name}: {len(rows):,} texts, {triggers:,} triggers, {lost:,} that the model cannot express", file=sys.stderr
    )
    return list(map(collator.encode, pieces)), lost


def default_epochs(rows: int, has_backbone: bool) -> int:
    """More for a corpus so small that the least would be too few updates. A pretrained encoder needs fewer."""
    return min(max(8000 // rows, 3), 24) if has_backbone else min(max(6000 // rows, 10), 60)


def train(options: TLNNOptions, args: "TrainingArguments") -> Trained:
    from transformers import Trainer

    rows = _rows(options, options.train, "train")
    if not any(row["events"] for row in rows):
        raise DataError(f"{options.train}: holds no trigger to learn from")
    held_out = _rows(options, options.validation, "validation") if options.validation else None
    model, tokenizer = (_continued if _is_detector(options.backbone) else _new)(options, rows, args.seed)
    if has_encoder := model.to(args.device).config.has_backbone:  # type: ignore[arg-type]
        prepare_encoder(model, options.frozen_layers, args)
    collator = DataCollatorForTLNN(tokenizer, model.config)
    training, _ = _encode(list(vary_endings(rows)), collator, "train")
    validation, lost = _encode(held_out, collator, "validation") if held_out else (None, 0)
    if args.num_train_epochs <= 0:
        args.num_train_epochs = default_epochs(len(training), has_encoder)
    trainer = Trainer(
        model,
        args,
        data_collator=collator,
        train_dataset=training,
        eval_dataset=validation,
        processing_class=tokenizer,
        callbacks=[ReturnFreeMemory] if has_encoder else [],
        compute_metrics=partial(compute_trigger_metrics, inexpressible=lost),
        optimizers=(backbone_optimizer(model, options, args) if has_encoder else None, None),
    )
    return fit(trainer)


DEFAULTS = {
    "num_train_epochs": 0,  # by the corpus's size: see `default_epochs`
    "learning_rate": 5e-3,
    "warmup_steps": 0.05,
    "weight_decay": 0.05,
    "max_grad_norm": 5.0,
    "per_device_train_batch_size": 16,
    "per_device_eval_batch_size": 64,
    "metric_for_best_model": "mean_f1",
    "logging_strategy": "epoch",
    "bf16": False,
}
RECIPES = {"tlnn": Recipe(TLNNOptions, train, DEFAULTS, _defaults_for, kinds=("triggers",))}
