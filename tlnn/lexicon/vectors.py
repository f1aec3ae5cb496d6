"""Ready-made vectors of units, sememes and senses, and how a new model starts from them."""

import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from ..units import vocabulary_form

logger = logging.getLogger(__name__)

MAX_ADDED_UNITS = 20_000  # beyond those seen in training; every row of the table costs time in each update
Table = dict[str, np.ndarray]


def _scaled(table: Table, names: Iterable[str], deviation: float) -> torch.Tensor:
    matrix = torch.from_numpy(np.stack([table[name] for name in names])).float()
    return matrix * (deviation / matrix.square().mean().sqrt().clamp(min=1e-12))


def _width(table: Table) -> int:
    return len(next(iter(table.values())))


@dataclass
class Vectors:
    """Three tables. `senses` is keyed by `Lexicon.sense_names`, or by a word for all of its senses.

    Call `extend(tokenizer)`, pass `sizes()` to the config, then call `initialize(model, tokenizer)`.
    """

    units: Table = field(default_factory=dict)
    sememes: Table = field(default_factory=dict)
    senses: Table = field(default_factory=dict)

    def add(self, names: Sequence[str], matrix: np.ndarray, tokenizer: Any, source: str = "vectors") -> None:
        """Sorts one file's vectors into the tables by their names, and reports a file that matches almost nothing."""
        table, sememes = dict(zip(names, matrix, strict=True)), tokenizer.vocabularies["sememes"]
        shared = sum(name in sememes for name in names)
        # Sememes are words too, so a file is taken for theirs only if it holds most of them and little else.
        if shared > 0.9 * len(names) and 2 * shared >= len(sememes) - 2:
            self._update(self.sememes, {name: table[name] for name in names if name in sememes}, source)
            return
        units = {
            name: table[name] for name in names if len(name) == 1 or (tokenizer.unit != "character" and "#" not in name)
        }
        forms: Table = {}
        for name, vector in units.items():
            forms.setdefault(vocabulary_form(name), vector)
        keys = sense_keys(tokenizer)
        senses = {name: table[name] for name in names if name in keys} if any(len(name) > 1 for name in names) else {}
        self._update(self.units, forms, source)
        self._update(self.senses, senses, source)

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

    @staticmethod
    def _update(table: Table, more: Table, source: str) -> None:
        """The first file to give a name wins."""
        if table and more and _width(table) != _width(more):
            if more.keys() - table.keys():
                logger.warning(f"{source}: left out vectors of size {_width(more)} where a file gave {_width(table)}.")
            return
        table.update({name: vector for name, vector in more.items() if name not in table})

    def extend(self, tokenizer: Any) -> None:
        """Adds the names that have vectors to the tokenizer's vocabularies."""
        tokenizer.set_vocabulary("units", [*tokenizer.vocabularies["units"], *list(self.units)[:MAX_ADDED_UNITS]])
        tokenizer.set_vocabulary("vectors", self.senses)

    def sizes(self) -> dict[str, int]:
        tables = {"unit_size": self.units, "sense_size": self.sememes, "vector_size": self.senses}
        return {name: _width(table) for name, table in tables.items() if table}

    @torch.no_grad()
    def initialize(self, model: Any, tokenizer: Any) -> None:
        """Copies the vectors into a new model, scaled like the random ones beside them."""

        def copy(table: Table, ids: Mapping[str, int], target: torch.Tensor) -> None:
            if names := [name for name in table if name in ids]:
                target[[ids[name] for name in names]] = _scaled(table, names, model.config.initializer_range).to(target)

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
