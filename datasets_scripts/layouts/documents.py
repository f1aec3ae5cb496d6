"""Raw documents: a text, Word, PDF or HTML file each, or records with `text` or `sentences`."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from ..files import OnError, Placed, Source
from ..values import DataError, Row, checked_meta
from . import office
from .layout import Layout
from .stories import STORY_COLUMNS, story_fields

MAX_DOCUMENT_CHARACTERS = 5_000_000
TEXT_SUFFIXES = (".txt", ".text", ".md", "")
OFFICE_FORMATS = {".docx": "docx", ".pdf": "pdf", ".html": "html", ".htm": "html", ".xhtml": "html"}


def document_fields(record: Mapping[str, Any]) -> Row:
    """A record's fields under our names. All the others go into `meta`, beside those of any `meta` that it has."""
    text_field = "content" if record.get("text") is None else "text"
    fields = {**story_fields(record), "text": record.get(text_field), "clusters": record.get("clusters")}
    used = {"", "id", "storyid", "clusters", text_field}
    if fields["text"] is None:
        used |= {"sentences", *STORY_COLUMNS}
    match record.get("tokens"):  # Other corpora have a `tokens` of their own: plain words.
        case [{"opens_sentence": _}, *_] as tokens:
            fields["tokens"] = tokens
            used.add("tokens")
    given: Row = {}
    with suppress(DataError):  # a `meta` that is no object is one more field
        given = checked_meta(record.get("meta")) or {}
        used.add("meta")
    others = {name: value for name, value in record.items() if name not in used and value is not None}
    return {**fields, "meta": {**others, **given}}


def read_records(source: Source, on_error: OnError = None) -> Placed:
    """A document for each record. `on_error` is given each bad one."""
    return ((place, document_fields(record)) for place, record in source.records(on_error))


def read_text(source: Source, on_error: OnError = None) -> Placed:
    """The file as one document. Line ends stay as they are, so that offsets count the file's own characters."""
    text = source.read_start(MAX_DOCUMENT_CHARACTERS + 1, newline="")
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        raise source.error(None, f"over the limit of {MAX_DOCUMENT_CHARACTERS:,} characters a document; split it")
    yield None, {"text": text}


def _office_layout(name: str, read: Callable[[Source], Row]) -> Layout:
    def read_whole(source: Source, on_error: OnError = None) -> Placed:
        yield None, read(source)

    return Layout(name, "documents", lambda source: OFFICE_FORMATS.get(source.suffix) == name, read_whole, priority=2)


def _holds_documents(source: Source) -> bool:
    return source.has_any_field("text", "content", "sentences", "sentence1")


def _is_text(source: Source) -> bool:
    return source.suffix in (".txt", ".text", ".md") and bool(source.first_lines)


LAYOUTS = [
    _office_layout("docx", office.read_docx),
    _office_layout("pdf", office.read_pdf),
    _office_layout("html", office.read_html),
    # Trigger rows and stories fit as well, and say more.
    Layout("documents", "documents", _holds_documents, read_records, priority=-2),
    Layout("text", "documents", _is_text, read_text, priority=-3, last_resort=True),
]
