"""The builders of the event similarity sets, and the public homes of those and of CMCNC."""

import math
from collections.abc import Callable
from pathlib import Path

from datasets import DownloadManager

from .builder import GITHUB, RowBuilder
from .events import normalize_events
from .files import Row
from .loading import chosen_split
from .values import DataError, brief

SIMILARITY_HOME = "MagiaSN/CommonsenseERL_EMNLP_2019/043e9e6875c6b6b4bf59cd16f26693166ca34e6e/data"
CMCNC_HOME = "StonyBrookNLP/event-tensors/43c545cd48b40ec836f796957badf6c2b10c946e/data"
CMCNC_FILES = {"validation": "cmcnc_dev.txt", "test": "cmcnc_test_final.txt"}


def _similarity_set(name: str) -> Callable[[DownloadManager, str | None], list[Path]]:
    return lambda manager, split: [Path(manager.download(f"{GITHUB}/{SIMILARITY_HOME}/{name}"))]


def download_cmcnc(manager: DownloadManager, split: str | None) -> list[Path]:
    name = CMCNC_FILES[chosen_split("cmcnc", split, CMCNC_FILES)]
    return [Path(manager.download(f"{GITHUB}/{CMCNC_HOME}/{name}"))]


class HardSimilarity(RowBuilder):
    """Contrasts, `{id, similar, dissimilar}`: two pairs of events, of which the first should be the closer."""

    kind = "similarity contrasts"
    corpora = {
        "hard-similarity": _similarity_set("hard.txt"),
        "hard-similarity-extended": _similarity_set("hard_extend.txt"),
    }

    def normalize(self, row: Row) -> Row:
        return {"similar": _pair(row, "similar"), "dissimilar": _pair(row, "dissimilar")}


class TransitiveSimilarity(RowBuilder):
    """Rated pairs, `{id, pair, rating}`: two events, and how alike people found them."""

    kind = "rated pairs"
    corpora = {"transitive-similarity": _similarity_set("transitive.txt")}

    def normalize(self, row: Row) -> Row:
        try:
            rating = float(str(row.get("rating")))
        except ValueError:
            rating = math.nan
        if not math.isfinite(rating):
            raise DataError(f"the rating is {brief(row.get('rating'))}; write a number such as 4.5")
        return {"pair": _pair(row, "pair"), "rating": rating}


def _pair(row: Row, field: str) -> list[Row]:
    if isinstance(events := row.get(field), list) and len(events) != 2:
        raise DataError(f"{field!r} has {len(events):,} events; give two")
    return normalize_events(row, field, at_least=2)
