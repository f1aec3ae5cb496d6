"""Ready-made vectors of units, sememes and senses, and how a new model starts from them."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import torch

from graphbert.core.word_vectors import WordVectors

from ..units import vocabulary_form

logger = logging.getLogger(__name__)

MAX_ADDED_UNITS = 20_000  # beyond those seen in training; every row of the table costs time in each update


def _merged(table: WordVectors, more: WordVectors, source: str) -> WordVectors:
    """The first file to give a name wins."""
    if not table or table.size == more.size:
        return table.extended(more)
    if any(name not in table for name in more):
        logger.warning(f"{source}: left out vectors of size {more.size} where a file gave {table.size}.")
    return table


@dataclass
class InitialVectors:
    """What a new model's three tables start from. `senses` is keyed by `Lexicon.sense_names`, or by a word for all.

    Call `extend(tokenizer)`, pass `sizes()` to the config, then call `initialize(model, tokenizer)`.
    """

    units: WordVectors = field(default_factory=WordVectors)
    sememes: WordVectors = field(default_factory=WordVectors)
    senses: WordVectors = field(default_factory=WordVectors)

    def add(self, vectors: WordVectors, tokenizer: Any, source: str = "vectors") -> None:
        """Sorts one file's vectors into the tables by their names, and reports a file that matches almost nothing."""
        sememes = tokenizer.vocabularies["sememes"]
        shared = vectors.select(sememes)
        # Sememes are words too, so a file is taken for theirs only if it holds most of them and little else.
        if len(shared) > 0.9 * len(vectors) and 2 * len(shared) >= len(sememes) - 2:
            self.sememes = _merged(self.sememes, shared, source)
            return
        forms: dict[str, str] = {}
        for name in vectors:
            if len(name) == 1 or (tokenizer.unit != "character" and "#" not in name):
                forms.setdefault(vocabulary_form(name), name)
        keys = sense_keys(tokenizer) if any(len(name) > 1 for name in vectors) else ()
        senses = vectors.select(name for name in vectors if name in keys)
        self.units = _merged(self.units, vectors.renamed(forms), source)
        self.senses = _merged(self.senses, senses, source)

        seen_units, seen_words = list(tokenizer.vocabularies["units"])[2:], list(tokenizer.vocabularies["words"])[1:]
        unit_hits = sum(unit in forms for unit in seen_units)
        word_hits = sum(
            any(key in senses for key in (word, *tokenizer.lexicon.sense_names(word))) for word in seen_words
        )
        if 20 * unit_hits < len(seen_units) and 20 * word_hits <= len(seen_words):
            logger.warning(
                f"{source} matches almost nothing: {unit_hits:,} of the {len(seen_units):,} {tokenizer.unit}s and "
                f"{word_hits:,} of the {len(seen_words):,} lexicon words seen in training. Check its language and keys."
            )

    def extend(self, tokenizer: Any) -> None:
        """Adds the names that have vectors to the tokenizer's vocabularies."""
        tokenizer.set_vocabulary("units", [*tokenizer.vocabularies["units"], *self.units.words[:MAX_ADDED_UNITS]])
        tokenizer.set_vocabulary("vectors", self.senses)

    def sizes(self) -> dict[str, int]:
        tables = {"unit_size": self.units, "sense_size": self.sememes, "vector_size": self.senses}
        return {name: table.size for name, table in tables.items() if table}

    @torch.no_grad()
    def initialize(self, model: Any, tokenizer: Any) -> None:
        """Copies the vectors into a new model, scaled like the random ones beside them."""

        def copy(table: WordVectors, ids: Mapping[str, int], target: torch.Tensor) -> None:
            if known := table.select(ids):
                scale = model.config.initializer_range / known.vectors.square().mean().sqrt().clamp(min=1e-12)
                target[[ids[name] for name in known]] = (known.vectors * scale).to(target)

        body, vocabularies = model.base_model, tokenizer.vocabularies
        copy(self.units, vocabularies["units"], body.get_input_embeddings().weight)
        if self.sememes:
            copy(self.sememes, vocabularies["sememes"], body.senses.sememes.weight)
        if self.senses:
            copy(self.senses, vocabularies["vectors"], body.senses.table)


def sense_keys(tokenizer: Any) -> Collection[str]:
    """Every name under which a vector file may hold a vector for one of the lexicon's senses."""
    lexicon = tokenizer.lexicon or ()
    return {key for word in lexicon for key in (word, *tokenizer.lexicon.sense_names(word))}
