"""Rebuild a ready detector's weights.

    GRAPHBERT_DATA=... python benchmarks/train_detector.py en WORK_DIR
    GRAPHBERT_DATA=... python benchmarks/train_detector.py zh WORK_DIR

Each stage leaves a whole checkpoint in WORK_DIR, and is not run again while that is there. English has two:
`general` never sees CASIE, so that `tlnn_few_shot.py` can go on from it.
"""

import argparse
import random
from collections import Counter
from pathlib import Path
from typing import Any

import torch
from starter_data import rows_of
from transformers import AutoTokenizer, Trainer, set_seed

import graphbert
from datasets_scripts import hownet
from datasets_scripts.values import Row
from graphbert.models.tlnn.backbone_recipe import (
    BACKBONE_DEFAULTS,
    BACKBONE_SETTINGS,
    backbone_optimizer,
    expect_no_triggers,
    prepare_encoder,
)
from graphbert.models.tlnn.continuing import with_new_labels
from graphbert.models.tlnn.recipe import RECIPES, label_settings
from graphbert.ready.detectors import DETECTORS, Detector, on_backbone, pack
from graphbert.training.settings import resolve
from tlnn import DataCollatorForTLNN, Lexicon, TLNNConfig, TLNNForTokenClassification, TLNNTokenizer, group_types
from tlnn.data_collator import row_between, split_long_rows, vary_endings
from tlnn.sentences import sentence_spans
from tlnn.units import window_length

MOST_BYTES = {"en": 5_600_000, "zh": 7_000_000}
PREDICATE, GENERAL_ROLES = "Predicate", ["ARG0", "ARG1"]
ENGLISH_UNITS = 3000  # The backbone knows the other words.
SETTINGS = BACKBONE_SETTINGS | {"backbone_size": 256, "unit_size": 16, "dropout": 0.15, "min_score": 0.35}
Parts = tuple[TLNNForTokenClassification, TLNNTokenizer]


def corpus(name: str, split: str = "train") -> list[Row]:
    return with_types(graphbert.load(name, "triggers", split=split).to_list())


def with_types(rows: list[Row]) -> list[Row]:
    """Each row names its corpus's types, so that it is no negative for any other."""
    types = types_of(rows)
    return [row | {"types": types} for row in rows]


def types_of(rows: list[Row]) -> list[str]:
    return sorted({event["type"] for row in rows for event in row["events"]})


def propbank() -> list[Row]:
    """Its predicates as one type. They teach the tagger where any event's participants begin and end."""
    rows = rows_of("propbank-ewt/train")
    for row in rows:
        row["events"] = [
            event
            | {"type": PREDICATE, "arguments": [one for one in event["arguments"] if one["role"] in GENERAL_ROLES]}
            for event in row["events"]
            if event["pos"] != "AUX"
        ]
    return with_types([row for row in rows if row["events"]])


def sentences(rows: list[Row]) -> list[Row]:
    return [row_between(row, *span) for row in rows for span in sentence_spans(row["text"], "word")]


def labels(corpora: dict[str, list[Row]], rows: list[Row], unit: str) -> dict[str, Any]:
    """Each corpus has its own groups of types."""
    groups = [group for own in corpora.values() for group in group_types(own)]
    sets = {name: types_of(own) for name, own in corpora.items()}
    return label_settings(rows, unit) | {"type_groups": groups, "type_sets": sets, "split_sentences": True}


def new_parts(detector: Detector, rows: list[Row], lexicon: Lexicon | None, settings: dict[str, Any]) -> Parts:
    pieces = AutoTokenizer.from_pretrained(detector.backbone, revision=detector.revision)
    tokenizer = TLNNTokenizer.from_texts([row["text"] for row in rows], lexicon, backbone=pieces)
    tokenizer.set_vocabulary("words", [])
    if tokenizer.unit == "word":
        tokenizer.set_vocabulary("units", list(tokenizer.vocabularies["units"])[:ENGLISH_UNITS])
    expect_no_triggers(model := on_backbone(detector, TLNNConfig.for_tokenizer(tokenizer, **SETTINGS | settings)))
    return model, tokenizer


def train(parts: Parts, passes: list[tuple[list[Row], float]], folder: Path, **settings: Any) -> None:
    """`passes` holds each corpus's rows, and how many times training reads them."""
    model, tokenizer = parts
    given = BACKBONE_DEFAULTS | {"train": "", "output_dir": folder, "use_cpu": not torch.accelerator.is_available()}
    given |= {"num_train_epochs": 1, "save_strategy": "no", "logging_strategy": "steps", "logging_steps": 0.05}
    options, args = resolve(RECIPES["tlnn"], given | settings)
    prepare_encoder(model, options.frozen_layers, args)
    rows = [row for own, times in passes for row in (random.sample(own, len(own)) * 20)[: round(len(own) * times)]]
    random.shuffle(rows)
    collator = DataCollatorForTLNN(tokenizer, model.config)
    cut = split_long_rows(vary_endings(rows), window_length(tokenizer.unit), tokenizer.unit)
    encoded = [collator.encode(row) for row in cut if row["text"].strip()]
    Trainer(model, args, collator, encoded, optimizers=(backbone_optimizer(model, options, args), None)).train()
    for part in parts:
        part.save_pretrained(folder)


def stored(folder: Path) -> Parts:
    return TLNNForTokenClassification.from_pretrained(folder), TLNNTokenizer.from_pretrained(folder)


def english(work: Path) -> Parts:
    maven, geneva, predicates, casie = corpus("maven-part"), corpus("geneva"), propbank(), sentences(corpus("casie"))
    corpora, rows = {"maven": maven, "propbank": predicates}, maven + geneva + predicates
    if not (work / "general" / "config.json").exists():
        parts = new_parts(DETECTORS["en"], rows, None, labels(corpora, rows, "word"))
        passes = [(maven, 3), (geneva, 7), (predicates, 3)]
        train(
            parts,
            passes,
            work / "general",
            frozen_layers=1,
            backbone_learning_rate=2.5e-4,
            per_device_train_batch_size=32,
        )
    if not (work / "en" / "config.json").exists():
        model, tokenizer = stored(work / "general")
        parts = with_new_labels(model, labels(corpora | {"casie": casie}, rows + casie, "word")), tokenizer
        # Stories of other things teach that an "attack" or a "patch" is not always one of CASIE's.
        others = [row | {"types": [*row["types"], *casie[0]["types"]]} for row in maven]
        passes = [
            (others, 1.2),
            (geneva, 3),
            (predicates, 1),
            (casie, 1.5),
            ([row for row in casie if row["events"]], 2),
        ]
        train(
            parts,
            passes,
            work / "en",
            frozen_layers=1,
            backbone_learning_rate=1.5e-4,
            per_device_train_batch_size=32,
            learning_rate=2e-3,
        )
    model, tokenizer = stored(work / "en")
    return without_predicates(
        model, labels({"maven": maven, "casie": casie}, maven + geneva + casie, "word")
    ), tokenizer


@torch.no_grad()
def without_predicates(model: Any, settings: dict[str, Any]) -> TLNNForTokenClassification:
    """PropBank's type goes. The types for which no corpus has roles read their arguments as its predicates did."""
    types, vectors = model.config.type_names, model.argument_tagger.types.weight
    for kind in (kind for group in settings["type_groups"] for kind in group if kind not in settings["roles"]):
        vectors[types.index(kind)], settings["roles"][kind] = vectors[types.index(PREDICATE)], GENERAL_ROLES
    return with_new_labels(model, settings)


def chinese(work: Path) -> Parts:
    if not (work / "zh" / "config.json").exists():
        # The copy of FewFC's training split has no arguments, so its validation split is trained on too.
        cec, fewfc, with_arguments = corpus("cec"), corpus("fewfc"), corpus("fewfc", "validation")
        rows = cec + fewfc + with_arguments
        settings = labels({"cec": cec, "fewfc": fewfc + with_arguments}, rows, "character")
        settings |= {"sense_size": 32, "type_prior": 0.25, "type_prior_size": 16_381, "argument_loss_weight": 0.5}
        parts = new_parts(DETECTORS["zh"], rows, frequent_words(rows), settings)
        train(parts, [(cec, 9), (fewfc, 2), (with_arguments, 9)], work / "zh", frozen_layers=4)
    return with_sense_vectors(*stored(work / "zh"))


def frequent_words(rows: list[Row]) -> Lexicon:
    """HowNet's words that occur twice in the training texts."""
    tokenizer = TLNNTokenizer.from_texts(["中"], lexicon := Lexicon(hownet.load_lexicon().to_list()))
    matcher = tokenizer.matcher
    assert matcher
    counts = Counter(word for row in rows for word in matcher.find_words(row["text"])[:, 0].tolist())
    return Lexicon({word: lexicon[word] for index, word in enumerate(matcher.words) if counts[index] > 1})


@torch.no_grad()
def with_sense_vectors(old: Any, tokenizer: Any) -> Parts:
    """The same model with a vector for each distinct sense in place of its sememes. It then holds no HowNet entry."""
    lexicon, size = tokenizer.lexicon, old.config.sense_size
    senses = [sense for word in lexicon for sense in lexicon.senses[word]]
    examples = {sense: index for index, sense in enumerate(senses)}
    names = {sense: str(number) for number, sense in enumerate(examples)}
    features = torch.from_numpy(tokenizer.matcher.features(torch.tensor(list(examples.values())).numpy())).long()
    table = torch.cat([torch.zeros(1, size), old.eval().tlnn.senses(features)])
    lexicon.names = {word: [names[sense] for sense in own] for word, own in lexicon.senses.items()}
    tokenizer.set_vocabulary("vectors", names.values())
    tokenizer.set_vocabulary("sememes", [])
    old.config.update({"vector_size": size, "vector_vocab_size": len(table), "sememe_vocab_size": 2})
    model = TLNNForTokenClassification(old.config)
    own = {"table": table, "vectors.weight": torch.eye(size), "sememes.weight": torch.zeros(2, size)}
    model.load_state_dict(old.state_dict() | {f"tlnn.senses.{name}": weights for name, weights in own.items()})
    return model, tokenizer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language", choices=DETECTORS)
    parser.add_argument("work", type=Path)
    options = parser.parse_args()
    set_seed(0)
    parts = (english if options.language == "en" else chinese)(options.work)
    pack(DETECTORS[options.language], *parts, MOST_BYTES[options.language])


if __name__ == "__main__":
    main()
