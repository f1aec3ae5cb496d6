"""What a document looks like, and a stream of them that survives bad ones."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from .files import RECORD_SUFFIXES, Placed, Source
from .finding import resolve_files
from .layouts import documents as layouts
from .layouts.cec_chains import read_cec_document
from .layouts.conllu import is_forest, read_conllu
from .schemas import rows_in
from .values import DataError, Row, brief, checked_meta, checked_offset, checked_text, id_text, named_fields, parse_json

Documents = str | os.PathLike[str] | Iterable[str | Mapping[str, Any]]

_READERS: dict[str, Callable[..., Placed]] = {
    **{layout.name: layout.read for layout in layouts.LAYOUTS},
    "conllu": read_conllu,
    "cec": read_cec_document,
}
_FORMAT_BY_SUFFIX = {
    **dict.fromkeys(layouts.TEXT_SUFFIXES, "text"),
    **dict.fromkeys(RECORD_SUFFIXES, "documents"),
    **layouts.OFFICE_FORMATS,
    ".conllu": "conllu",
    ".xml": "cec",
}
_TOKEN_TYPES = {
    **dict.fromkeys(("word", "lemma", "pos", "tag", "relation", "entity"), str),
    **{"head": int, "start": int, "opens_sentence": bool},
}


def normalize_document(row: Mapping[str, Any]) -> Row:
    """A document's `text` or `sentences`, and its `clusters`, `tokens` and `meta`, checked."""
    text, sentences = row.get("text"), row.get("sentences")
    if text is not None:
        sentences = None
    elif sentences is None:
        raise DataError("found neither 'text' nor 'sentences'; name the text's field with --text-field")
    elif not isinstance(sentences, list | tuple) or not all(isinstance(sentence, str) for sentence in sentences):
        raise DataError(f"'sentences' must be a list of strings, found {brief(sentences)}")
    document = {"text": text, "sentences": sentences}
    whole = checked_text(full_text(document), "the document", layouts.MAX_DOCUMENT_CHARACTERS)
    if "\0" in whole:
        raise DataError("the document holds NUL characters; remove them")
    clusters, tokens = checked_clusters(row.get("clusters"), whole), _tokens(row.get("tokens"), whole)
    return {**document, "clusters": clusters, "tokens": tokens, "meta": checked_meta(row.get("meta"))}


def full_text(document: Mapping[str, Any]) -> str:
    """The text in which offsets count: `text`, or the sentences joined by spaces."""
    return " ".join(document["sentences"]) if document["text"] is None else document["text"]


def _tokens(value: Any, text: str) -> list[Row] | None:
    # Other corpora have a `tokens` of their own: plain words.
    if not isinstance(value, list) or not value or not isinstance(value[0], dict) or "opens_sentence" not in value[0]:
        return None
    advice = "convert the CoNLL-U file again"
    for token in value:
        if not isinstance(token, dict) or any(type(token.get(name)) is not kind for name, kind in _TOKEN_TYPES.items()):
            raise DataError(f"each of 'tokens' needs {', '.join(_TOKEN_TYPES)}; {advice}")
        if not token["word"] or not 0 <= token["start"] <= len(text):
            raise DataError(f"the token {brief(token['word'])} is not in the text; {advice}")
        for label in token.values():
            if type(label) is str and not label.isascii():
                checked_text(label, "a token", layouts.MAX_DOCUMENT_CHARACTERS)
    if not is_forest([token["head"] for token in value]):
        raise DataError(f"the heads of 'tokens' do not form trees; {advice}")
    return value


def checked_clusters(value: Any, text: str) -> list[list[list[int]]] | None:
    """Coreference clusters, each a list of `[start, end)` offsets in `text`."""
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    try:
        given = parse_json(value) if isinstance(value, str) else value  # a CSV cell holds them as JSON
        clusters = [[[checked_offset(offset, "") for offset in (start, end)] for start, end in one] for one in given]
    except (TypeError, ValueError):
        raise DataError(f"'clusters' must be lists of [start, end) offsets, found {brief(value)}") from None
    if outside := [span for cluster in clusters for span in cluster if not 0 <= span[0] < span[1] <= len(text)]:
        raise DataError(f"a cluster holds {outside[0]}: give [start, end) offsets within the {len(text)} characters")
    return clusters


def stream_documents(
    documents: Documents,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    split: str | None = None,
    text_field: str | None = None,
    ignore: Path | None = None,
) -> Iterator[Row | DataError]:
    """Each document, with its `id` and `place`, or in its stead the error that says why it cannot be read.

    Args:
        documents: The path of a file or folder, or a dataset, a DataFrame or another iterable of texts or rows.
        format: The files' layout, where their suffixes do not tell it.
        encoding: Of the text files.
        split: Which split to take, where a folder holds several.
        text_field: The field or column that holds a row's text, where it is not `text` or `content`.
        ignore: A file in the folder that is no input.
    """
    if isinstance(documents, Mapping):
        raise DataError("expected several documents: put a single one in a list, or choose one split of a dataset")
    if not isinstance(documents, str | os.PathLike):
        if format or split:
            raise DataError("format and split are for a path; documents in memory take neither")
        return (_in_memory(item, number, text_field) for number, item in enumerate(rows_in(documents)))
    if format not in (None, *_READERS):
        raise DataError(f"unknown format {format!r} of documents; choose from {', '.join(_READERS)}")
    files = [file for file in resolve_files(documents, split) if not (ignore and _same(file, ignore))]
    # A corpus that was named has no folder of the user's.
    is_folder = Path(documents).is_dir() or not files
    root = Path(documents) if is_folder else Path(os.path.commonpath([file.parent for file in files]))
    sources = (Source(file, encoding, text_field) for file in files)
    return (item for source in sources for item in _read(source, format, source.path.relative_to(root).as_posix()))


def _same(file: Path, other: Path) -> bool:
    return other.exists() and file.samefile(other)


def _in_memory(item: Any, number: int, text_field: str | None) -> Row | DataError:
    try:
        row = layouts.document_fields(named_fields(item, text_field)) if isinstance(item, Mapping) else {"text": item}
    except DataError as error:
        return DataError(f"document {number}: {error}")
    return _checked(row, str(number), f"document {number}")


def _read(source: Source, format: str | None, name: str) -> Iterator[Row | DataError]:
    errors: list[DataError] = []
    try:
        if not (format := format or _FORMAT_BY_SUFFIX.get(source.suffix)):
            source.read_start(0)  # which names a workbook, an archive or an image for what it is
            raise source.error(None, f"cannot read {source.suffix} files; save it as .txt, or give --format")
        for number, (place, row) in enumerate(_READERS[format](source, errors.append)):
            yield from errors
            errors.clear()
            yield _checked(row, name if place is None else f"{name}:{number}", source.place(place))
    except DataError as error:
        errors.append(error)
    except OSError as error:
        errors.append(source.error(None, str(error)))
    yield from errors


def _checked(row: Row, default_id: str, place: str) -> Row | DataError:
    try:
        return {"id": id_text(row.get("id"), id_text(default_id)), **normalize_document(row), "place": place}
    except ValueError as error:
        return DataError(f"{place}: {error}")
