"""The builder of documents, and a stream of them that survives bad ones."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from datasets import Features, List, Value

from .builder import RowBuilder
from .files import DataError, Row, Source
from .layouts import documents as layouts
from .layouts.cec_chains import read_cec_document
from .layouts.conllu import is_forest, read_conllu
from .loading import resolve_files

Documents = str | os.PathLike[str] | Iterable[str | Mapping[str, Any]]

_READERS: dict[str, Callable[..., Iterator[tuple[int | str, Row]]]] = {
    "text": layouts.read_text,
    "documents": layouts.read_records,
    "conllu": read_conllu,
    "cec": read_cec_document,
}
_FORMAT_BY_SUFFIX = {
    **dict.fromkeys(layouts.TEXT_SUFFIXES, "text"),
    **dict.fromkeys(layouts.RECORD_SUFFIXES, "documents"),
    ".conllu": "conllu",
    ".xml": "cec",
}
_TOKEN_FEATURES = {
    **{name: Value("string") for name in ("word", "lemma", "pos", "tag", "relation", "entity")},
    **{"head": Value("int64"), "start": Value("int64"), "opens_sentence": Value("bool")},
}


class DocumentRows(RowBuilder):
    """Documents, `{id, text}` or `{id, sentences}`, with coreference `clusters` and parsed `tokens` where known."""

    kind = "documents"
    row_features = Features(
        {
            "id": Value("string"),
            "text": Value("string"),
            "sentences": List(Value("string")),
            "clusters": List(List(List(Value("int64")))),
            "tokens": List(_TOKEN_FEATURES),
        }
    )

    def normalize(self, row: Row) -> Row:
        return normalize_document(row)


def normalize_document(row: Mapping[str, Any]) -> Row:
    text, sentences, clusters, tokens = (row.get(name) for name in ("text", "sentences", "clusters", "tokens"))
    if text is not None:
        sentences = None
        if not isinstance(text, str):
            raise DataError(f"'text' must be a string, found {text!r:.60}")
    elif sentences is None:
        raise DataError("found neither 'text' nor 'sentences'; give the document's field one of those names")
    elif not isinstance(sentences, list | tuple) or not all(isinstance(sentence, str) for sentence in sentences):
        raise DataError(f"'sentences' must be a list of strings, found {sentences!r:.60}")
    document = {"text": text, "sentences": sentences, "clusters": _clusters(clusters), "tokens": _tokens(tokens)}
    whole = full_text(document)
    if len(whole) > layouts.MAX_DOCUMENT_CHARACTERS:
        raise DataError(f"over the limit of {layouts.MAX_DOCUMENT_CHARACTERS:,} characters a document; split it")
    if "\0" in whole:
        raise DataError("holds NUL characters: it is not text, or needs --encoding utf-16")
    whole.encode()  # Raises here, where the document is known, on half of a surrogate pair.
    return document


def full_text(document: Mapping[str, Any]) -> str:
    """The text in which offsets count: `text`, or the sentences joined by spaces."""
    return " ".join(document["sentences"]) if document["text"] is None else document["text"]


def _tokens(value: Any) -> list[Row] | None:
    # Other corpora have a `tokens` of their own: plain words.
    if not isinstance(value, list) or not value or not isinstance(value[0], dict) or "opens_sentence" not in value[0]:
        return None
    whole = all(isinstance(token, dict) and token.keys() >= _TOKEN_FEATURES.keys() for token in value)
    if not whole or not all(type(token["head"]) is int for token in value):
        raise DataError(f"each of 'tokens' needs {', '.join(_TOKEN_FEATURES)}; convert the CoNLL-U file again")
    if not is_forest([token["head"] for token in value]):
        raise DataError("the heads of 'tokens' do not form trees; convert the CoNLL-U file again")
    return value


def _clusters(value: Any) -> list[list[list[int]]] | None:
    if value is None or value == "":
        return None
    try:
        clusters = json.loads(value) if isinstance(value, str) else value  # a CSV cell holds them as JSON
        return [[[int(start), int(end)] for start, end in cluster] for cluster in clusters]
    except (TypeError, ValueError):
        raise DataError(f"'clusters' must be lists of [start, end) offsets, found {value!r:.60}") from None


def stream_documents(
    documents: Documents,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    split: str | None = None,
    ignore: Path | None = None,
) -> Iterator[Row | DataError]:
    """Each document, with its `id` and `place`, or in its stead the error that says why it cannot be read.

    Args:
        documents: The path of a file or folder, or a dataset or other iterable of texts or rows.
        ignore: A file in the folder that is no input.
    """
    if isinstance(documents, Mapping):
        raise DataError("expected several documents: put a single one in a list, or choose one split of a dataset")
    if not isinstance(documents, str | os.PathLike):
        return (_checked(_as_row(item), str(number), f"document {number}") for number, item in enumerate(documents))
    if format not in (None, *_READERS):
        raise DataError(f"unknown format {format!r} of documents; choose from {', '.join(_READERS)}")
    files = [file for file in resolve_files(str(documents), split) if not (ignore and _same(file, ignore))]
    root = Path(documents) if Path(documents).is_dir() else Path(os.path.commonpath([file.parent for file in files]))
    return (item for file in files for item in _read(Source(file, encoding), format, file.relative_to(root).as_posix()))


def _same(file: Path, other: Path) -> bool:
    return file.name == other.name and file.resolve() == other.resolve()


def _as_row(item: Any) -> Row:
    return layouts.document_fields(item) if isinstance(item, Mapping) else {"text": item}


def _read(source: Source, format: str | None, name: str) -> Iterator[Row | DataError]:
    errors: list[DataError] = []
    try:
        if not (format := format or _FORMAT_BY_SUFFIX.get(source.suffix)):
            raise source.error(None, f"cannot read {source.suffix} files; save it as .txt, or give --format")
        for number, (place, row) in enumerate(_READERS[format](source, errors.append)):
            yield from errors
            errors.clear()
            whole_file = format in ("text", "cec")
            where = str(source.error(None if whole_file else place, "")).removesuffix(": ")
            yield _checked(row, name if whole_file else f"{name}:{number}", where)
    except DataError as error:
        errors.append(error)
    except OSError as error:
        errors.append(source.error(None, str(error)))
    yield from errors


def _checked(row: Row, default_id: str, place: str) -> Row | DataError:
    try:
        name = default_id if row.get("id") in (None, "") else str(row["id"]).strip()
        return {"id": name.encode(errors="replace").decode(), **normalize_document(row), "place": place}
    except ValueError as error:
        return DataError(f"{place}: {error}")
