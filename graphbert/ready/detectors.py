"""The ready detectors: TLNNs with arguments, each kept as its difference from a backbone on the Hub."""

import gzip
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import torch
from transformers import AutoTokenizer, Pipeline, pipeline

from tlnn.configuration_tlnn import TLNNConfig
from tlnn.features import PieceEncoder
from tlnn.lexicon import Lexicon
from tlnn.modeling_tlnn import ENCODER, TLNNForTokenClassification
from tlnn.tokenization_tlnn import TLNNTokenizer

from .differences import WEIGHTS_FILE, add_difference, save_difference
from .starters import STARTERS

VOCABULARY_FILE = "vocabulary.json.gz"
_MADE_ON_LOADING = ("encoder_config", "id2label", "label2id", "provenance", "auto_map")


class Detector(NamedTuple):
    """`layers` is how many of the backbone's it keeps, from the lowest."""

    folder: Path
    backbone: str
    revision: str
    layers: int
    data: list[str]


DETECTORS = {
    "en": Detector(
        Path(__file__).parent / "detector-en",
        STARTERS["en"].backbone,
        STARTERS["en"].revision,
        6,
        ["MAVEN", "GENEVA", "PropBank", "CASIE"],
    ),
    "zh": Detector(
        Path(__file__).parent / "detector-zh",
        "google-bert/bert-base-chinese",
        "8f23c25b06e129b6c986331a13d8d025a92cf0ea",
        8,
        ["CEC", "FewFC"],
    ),
}


def load_detector(language: str = "en", *, dtype: str | torch.dtype = "float32", **options: Any) -> Pipeline:
    """An "event-detection" pipeline on the bundled weights. Its `save_pretrained` writes an ordinary checkpoint.

    Args:
        language: "en" or "zh". The first call downloads the backbone: 90 MB for English, 410 MB for Chinese.
        dtype: "bfloat16" is faster on a processor that has it.
        options: Those of `transformers.pipeline`, such as `device`, and the pipeline's own, such as `types`.
    """
    if language not in DETECTORS:
        raise ValueError(f"no detector for the language {language!r}; use {' or '.join(DETECTORS)}")
    model, tokenizer = unpack(DETECTORS[language])
    model.to(getattr(torch, dtype) if isinstance(dtype, str) else dtype)
    model.record_training(DETECTORS[language].data, lexicon=["hownet"] if model.config.use_lattice else None)
    return pipeline("event-detection", model=model, tokenizer=tokenizer, **options)


def on_backbone(detector: Detector, config: TLNNConfig) -> TLNNForTokenClassification:
    """An untrained model on the detector's backbone."""
    options = {"revision": detector.revision, "num_hidden_layers": detector.layers}
    return TLNNForTokenClassification.from_backbone(detector.backbone, config, **options)


def pack(detector: Detector, model: TLNNForTokenClassification, tokenizer: TLNNTokenizer, most_bytes: int) -> None:
    """Write a model into the detector's folder."""
    settings = model.config.to_diff_dict()
    config = {name: value for name, value in settings.items() if name not in _MADE_ON_LOADING}
    weights = on_backbone(detector, TLNNConfig.from_dict(config)).state_dict()
    pretrained = {name: tensor for name, tensor in weights.items() if name.startswith(ENCODER)}
    lexicon = tokenizer.lexicon or Lexicon()
    vocabulary = {
        "vocabularies": {name: list(tokens) for name, tokens in tokenizer.vocabularies.items()},
        "senses": {word: lexicon.sense_names(word) for word in lexicon},
    }
    detector.folder.mkdir(parents=True, exist_ok=True)
    save_difference(model.state_dict(), pretrained, detector.folder / WEIGHTS_FILE, most_bytes)
    (detector.folder / "config.json").write_text(_json(config), encoding="utf-8")
    (detector.folder / VOCABULARY_FILE).write_bytes(gzip.compress(_json(vocabulary).encode(), mtime=0))


def unpack(detector: Detector) -> tuple[TLNNForTokenClassification, TLNNTokenizer]:
    """Read what `pack` wrote. A sense is known by the name of its vector, and has no sememes."""
    model = on_backbone(detector, TLNNConfig.from_json_file(detector.folder / "config.json"))
    add_difference(model, detector.folder / WEIGHTS_FILE, ENCODER)
    stored = json.loads(gzip.decompress((detector.folder / VOCABULARY_FILE).read_bytes()))
    entries = ({"word": word, "senses": [""] * len(names), "names": names} for word, names in stored["senses"].items())
    tokenizer = TLNNTokenizer(
        unit=str(model.config.unit),
        feature="pieces",
        vocabularies=stored["vocabularies"],
        lexicon=Lexicon(entries) if model.config.use_lattice else None,
    )
    pieces = AutoTokenizer.from_pretrained(detector.backbone, revision=detector.revision)
    tokenizer.pieces = PieceEncoder(pieces.backend_tokenizer)
    return model.eval(), tokenizer


def _json(content: Mapping[str, Any]) -> str:
    return json.dumps(content, ensure_ascii=False, sort_keys=True) + "\n"
