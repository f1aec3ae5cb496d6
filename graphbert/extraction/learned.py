"""The small learned part of extraction: tables of weights, keyed by the hash of a word or a feature.

weights/README.md says what each table holds and how it is rebuilt.
"""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from zlib import crc32

from safetensors.numpy import load_file

WEIGHTS = Path(__file__).with_name("weights") / "model.safetensors"


@cache
def tables() -> dict[str, dict[int, float]]:
    arrays = load_file(WEIGHTS)
    names = [name.removesuffix(".keys") for name in arrays if name.endswith(".keys")]
    return {name: dict(zip(arrays[f"{name}.keys"].tolist(), arrays[name].tolist(), strict=True)) for name in names}


def key(feature: str) -> int:
    return crc32(feature.encode())


def look_up(table: str, word: str) -> float | None:
    return tables()[table].get(key(word))


def is_a(table: str, word: str) -> bool:
    return key(word) in tables()[table]


def log_odds(table: str, features: Iterable[str]) -> float:
    """A logistic regression's score."""
    weights = tables()[table]
    return sum(weights.get(key(feature), 0.0) for feature in features)
