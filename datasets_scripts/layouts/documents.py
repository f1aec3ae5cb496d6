"""Raw documents: a text file each, or records with `text` or `sentences`."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ..files import DataError, Row, Source
from . import Layout
from .stories import STORY_COLUMNS

MAX_DOCUMENT_CHARACTERS = 5_000_000
RECORD_SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet")
TEXT_SUFFIXES = (".txt", ".text", ".md", "")


def document_fields(record: Mapping[str, Any]) -> Row:
    """A record's fields under our names. The ROCStories CSV has a column for each sentence."""
    sentences = [record.get(name) for name in STORY_COLUMNS] if "sentence1" in record else record.get("sentences")
    return {
        **record,
        "id": record.get("id", record.get("storyid")),
        "text": record.get("text", record.get("content")),
        "sentences": sentences,
    }


def read_records(
    source: Source, on_error: Callable[[DataError], None] | None = None
) -> Iterator[tuple[int | str, Row]]:
    return ((place, document_fields(record)) for place, record in source.records(on_error))


def read_text(source: Source, on_error: object = None) -> Iterator[tuple[int | str, Row]]:
    # Line ends stay as they are, so that offsets count the file's own characters.
    with source.open_text(newline="") as file:
        yield 1, {"text": file.read(MAX_DOCUMENT_CHARACTERS + 1)}


# Trigger rows and stories fit as well, and say more.
LAYOUTS = [
    Layout("documents", "documents", lambda source: source.has_fields("text"), read_records, priority=-5),
    Layout("text", "documents", lambda source: source.suffix == ".txt" and bool(source.head), read_text, priority=-6),
]
