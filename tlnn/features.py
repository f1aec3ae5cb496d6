"""What a unit may carry beside its own id: the baselines' features, and a pretrained encoder's pieces."""

from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from .units import fold, split_units, zero_digits

FEATURES = (None, "bigram", "segment", "characters", "pieces")
UNITS_REMEMBERED = 50_000
MAX_PARTS = 24  # of one unit; a longer one, such as a URL, is known by its beginning


def unit_features(feature: str | None, text: str, units: list[str], offsets: np.ndarray) -> list[list[str]]:
    if feature == "bigram":
        return [[f"{unit} {following}"] for unit, following in zip(units, [*units[1:], ""], strict=False)]
    if feature == "characters":
        return [list(unit[:MAX_PARTS]) for unit in units]
    words, spans = split_units(text, "segment")
    return [[zero_digits(words[index])] for index in np.searchsorted(spans[:, 1], offsets[:, 0], "right").tolist()]


class PieceEncoder:
    """A unit's ids as `BackboneEmbedding` reads them."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = Tokenizer.from_str(tokenizer.to_str())
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.specials = self.tokenizer.encode("").ids
        if len(self.specials) != 2:
            raise ValueError("the backbone must be an encoder that opens and closes a text with one token each")
        self.unknown = self.tokenizer.token_to_id(getattr(self.tokenizer.model, "unk_token", None) or "<unk>") or 0
        self._seen: dict[tuple[str, bool], list[int]] = {}

    def __call__(self, unit: str, after_space: bool) -> list[int]:
        if (ids := self._seen.get((unit, after_space))) is None:
            if len(self._seen) == UNITS_REMEMBERED:
                self._seen.clear()
            ids = self._seen[unit, after_space] = self._encode(unit, after_space)
        return ids

    def _encode(self, unit: str, after_space: bool) -> list[int]:
        # bert-base-chinese has lower-case letters only, but does not lower-case.
        for form in unit.encode(errors="replace").decode(), fold(unit):
            ids = self.tokenizer.encode(" " * after_space + form, add_special_tokens=False).ids or [self.unknown]
            if self.unknown not in ids:
                break
        return [id + 1 for id in (*self.specials, *ids[:MAX_PARTS])]

    def save(self, path: Path) -> None:
        self.tokenizer.save(str(path))
