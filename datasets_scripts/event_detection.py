"""The builder of texts with their event triggers."""

import hashlib
from pathlib import Path
from typing import Any

from datasets import Dataset, DownloadManager, Features, List, Value

from .builder import GITHUB, RowBuilder
from .files import DataError, Row
from .loading import SPLIT_WORDS

UNTYPED = "Event"
FEWFC_URL = f"{GITHUB}/TimeBurningFish/FewFC/ec6cac90238c04b45d4512a695ee6375fc72af2f/rearranged"
CEC_URL = "https://github.com/shijiebei2009/CEC-Corpus/archive/3779039d69e1cb0343ebe4364769136aeb13548a.zip"


def _chosen_split(corpus: str, split: str | None, splits: tuple[str, ...]) -> str:
    if (name := SPLIT_WORDS.get(split or "")) not in splits:
        raise DataError(f"{corpus}: is published with the splits {', '.join(splits)}; choose one with --split")
    return str(name)


def _download_fewfc(manager: DownloadManager, split: str | None) -> list[Path]:
    split = _chosen_split("fewfc", split, ("train", "test"))
    return [Path(manager.download(f"{FEWFC_URL}/{split}_{part}.json")) for part in ("base", "trans")]


def cec_split(file_name: str) -> str:
    """CEC is published whole, so a document's name decides."""
    bucket = int(hashlib.sha1(file_name.encode()).hexdigest(), 16) % 20
    return "test" if bucket < 3 else "validation" if bucket < 6 else "train"


def _download_cec(manager: DownloadManager, split: str | None) -> list[Path]:
    wanted = split and _chosen_split("cec", split, ("train", "validation", "test"))
    files = sorted(Path(manager.download_and_extract(CEC_URL)).glob("*/CEC/**/*.xml"))
    return [file for file in files if not wanted or cec_split(file.name) == wanted]


class EventDetection(RowBuilder):
    """Texts with their triggers, `{id, text, events: [{start, end, type}]}`. An unlabelled text's `events` is null."""

    kind = "triggers"
    row_features = Features(
        {
            "id": Value("string"),
            "text": Value("string"),
            "events": List({"start": Value("int64"), "end": Value("int64"), "type": Value("string")}),
        }
    )
    corpora = {"fewfc": _download_fewfc, "cec": _download_cec}

    def normalize(self, row: Row) -> Row:
        if not isinstance(text := row["text"], str):
            raise DataError(f"'text' must be a string, found {text!r:.60}")
        if "\0" in text:
            raise DataError("holds NUL characters: it is not text, or needs --encoding utf-16")
        text.encode()  # raises here, where the line is known, on half of a surrogate pair
        if row.get("events") is None:
            return {"text": text, "events": None}
        triggers = sorted({_trigger(text, event) for event in row["events"]})
        return {"text": text, "events": [{"start": start, "end": end, "type": kind} for start, end, kind in triggers]}


def _offset(value: Any) -> int:
    if isinstance(value, bool) or not str(value).strip().removesuffix(".0").removeprefix("-").isdecimal():
        raise DataError(f"a trigger's offset is {value!r:.40}; use a whole number")
    return int(float(value))


def _trigger(text: str, event: Row) -> tuple[int, int, str]:
    start, end, word, kind = _offset(event["start"]), _offset(event["end"]), event.get("trigger"), event["type"]
    if word is not None and word != text[start:end]:
        raise DataError(
            f"the trigger is {word!r:.60}, but {start}:{end} holds {text[start:end]!r:.60}; mend the offsets"
        )
    if not 0 <= start < end <= len(text):
        raise DataError(f"a trigger spans {start}:{end} of {len(text)} characters; mend it (the end is exclusive)")
    if not isinstance(kind, str | int | None):
        raise DataError(f"a trigger's type is {kind!r:.60}; give one name, and repeat the span for each further type")
    return start, end, ("" if kind is None else str(kind).strip()) or UNTYPED


def labelled_rows(rows: Dataset, name: str) -> list[Row]:
    """The rows, for work that needs labels. Among labelled rows, one without `events` has no triggers."""
    listed = rows.to_list()
    if all(row["events"] is None for row in listed):
        raise DataError(f"{name}: no row has 'events'; give labelled data, or name its layout with --format")
    return [{**row, "events": row["events"] or []} for row in listed]
