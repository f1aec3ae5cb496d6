"""The builder of texts with their event triggers."""

import hashlib
from pathlib import Path

from datasets import Dataset, DownloadManager

from .builder import GITHUB, RowBuilder
from .events import normalize_arguments
from .files import MAX_LINE_CHARACTERS, Row
from .loading import chosen_split
from .values import DataError, brief, checked_offset, checked_text, id_text

UNTYPED = "Event"
FEWFC_URL = f"{GITHUB}/TimeBurningFish/FewFC/ec6cac90238c04b45d4512a695ee6375fc72af2f/rearranged"
CEC_URL = "https://github.com/shijiebei2009/CEC-Corpus/archive/3779039d69e1cb0343ebe4364769136aeb13548a.zip"


def _download_fewfc(manager: DownloadManager, split: str | None) -> list[Path]:
    split = chosen_split("fewfc", split, ("train", "test"))
    return [Path(manager.download(f"{FEWFC_URL}/{split}_{part}.json")) for part in ("base", "trans")]


def cec_split(file_name: str) -> str:
    """CEC is published whole, so a document's name decides."""
    bucket = int(hashlib.sha1(file_name.encode()).hexdigest(), 16) % 20
    return "test" if bucket < 3 else "validation" if bucket < 6 else "train"


def _download_cec(manager: DownloadManager, split: str | None) -> list[Path]:
    wanted = split and chosen_split("cec", split, ("train", "validation", "test"))
    files = sorted(Path(manager.download_and_extract(CEC_URL)).glob("*/CEC/**/*.xml"))
    return [file for file in files if not wanted or cec_split(file.name) == wanted]


class EventDetection(RowBuilder):
    """Texts with their triggers, `{id, text, events: [{start, end, type, arguments}]}`. `events` may be null."""

    kind = "triggers"
    corpora = {"fewfc": _download_fewfc, "cec": _download_cec}

    def normalize(self, row: Row) -> Row:
        text = checked_text(row["text"], "'text'", MAX_LINE_CHARACTERS)
        if "\0" in text:
            raise DataError("'text' holds NUL characters; remove them")
        if row.get("events") is None:
            return {"text": text, "events": None}
        # Events that share a trigger and a type are one trigger, with the arguments of them all.
        triggers: dict[tuple[int, int, str], list[Row] | None] = {}
        for event in row["events"]:
            known = triggers.setdefault(key := _trigger(text, event), None)
            if (arguments := normalize_arguments(event.get("arguments"))) is not None:
                placed = [*(known or []), *(_placed(text, argument) for argument in arguments)]
                triggers[key] = list({tuple(argument.values()): argument for argument in placed}.values())
        events = [
            {"start": start, "end": end, "type": kind, "arguments": triggers[start, end, kind]}
            for start, end, kind in sorted(triggers)
        ]
        return {"text": text, "events": events}


def _placed(text: str, argument: Row) -> Row:
    """The argument with the words that its offsets hold."""
    if argument["start"] is None or argument["end"] is None:
        return argument
    start, end = _span(text, argument, argument["text"], "argument")
    return {**argument, "text": text[start:end]}


def _span(text: str, marked: Row, word: str | None, what: str) -> tuple[int, int]:
    start, end = (checked_offset(marked[name], f"a {what}'s offset") for name in ("start", "end"))
    if word is not None and word != text[start:end]:
        raise DataError(
            f"the {what} is {brief(word)}, but {start}:{end} holds {text[start:end]!r:.60}; mend the offsets"
        )
    if not 0 <= start < end <= len(text):
        raise DataError(f"the {what} spans {start}:{end} of {len(text)} characters; mend it (the end is exclusive)")
    return start, end


def _trigger(text: str, event: Row) -> tuple[int, int, str]:
    start, end = _span(text, event, event.get("trigger"), "trigger")
    kind = event["type"]
    if not isinstance(kind, str | int | None):
        raise DataError(f"a trigger's type is {brief(kind)}; give one name, and repeat the span for each further type")
    return start, end, id_text(kind, UNTYPED)


def labelled_rows(rows: Dataset, name: str) -> list[Row]:
    """The rows, for work that needs labels. Among labelled rows, one without `events` has no triggers."""
    listed = rows.to_list()
    if all(row["events"] is None for row in listed):
        raise DataError(f"{name}: no row has 'events'; give labelled data, or name its layout with --format")
    return [{**row, "events": row["events"] or []} for row in listed]
