"""Raw documents: a text file each, or records with `text` or `sentences`."""

from collections.abc import Mapping
from typing import Any

from ..files import OnError, Placed, Row, Source
from . import Layout
from .stories import STORY_FIELDS, other_fields, story_fields

MAX_DOCUMENT_CHARACTERS = 5_000_000
TEXT_SUFFIXES = (".txt", ".text", ".md", "")
_OWN_FIELDS = (*STORY_FIELDS, "text", "content", "clusters", "tokens")


def document_fields(record: Mapping[str, Any]) -> Row:
    """A record's fields under our names."""
    fields = {**record, **story_fields(record), "text": record.get("text", record.get("content"))}
    return {**fields, "meta": other_fields(record, _OWN_FIELDS)}


def read_records(source: Source, on_error: OnError = None) -> Placed:
    return ((place, document_fields(record)) for place, record in source.records(on_error))


def read_text(source: Source, on_error: OnError = None) -> Placed:
    # Line ends stay as they are, so that offsets count the file's own characters.
    text = source.read_start(MAX_DOCUMENT_CHARACTERS + 1, newline="")
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        raise source.error(None, f"over the limit of {MAX_DOCUMENT_CHARACTERS:,} characters a document; split it")
    yield 1, {"text": text}


def _holds_documents(source: Source) -> bool:
    return source.has_any_field("text", "content", "sentences", "sentence1")


def _is_text(source: Source) -> bool:
    return source.suffix == ".txt" and bool(source.first_lines)


LAYOUTS = [
    # Trigger rows and stories fit as well, and say more.
    Layout("documents", "documents", _holds_documents, read_records, priority=-2),
    Layout("text", "documents", _is_text, read_text, priority=-3, last_resort=True),
]
