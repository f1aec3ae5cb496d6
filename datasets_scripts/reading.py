"""Checked rows and Arrow tables, from files or from memory, without `datasets` and without a cache."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from .documents import normalize_document
from .events import normalize_chain, normalize_contrast, normalize_question, normalize_rated_pair
from .files import Source
from .finding import encoding_of, find_files
from .layouts import find_layout
from .layouts.nyt_graph import read_nyt_graph
from .lexicon import merged_entries, normalize_entry
from .schemas import SCHEMAS, arrow_of, is_columnar, rows_in, table_of, with_schema
from .triggers import normalize_triggers
from .values import DataError, Row, brief, id_text, lower_names

_NORMALIZERS: dict[str, Callable[[Row], Row]] = {
    "chains": normalize_chain,
    "questions": normalize_question,
    "triggers": normalize_triggers,
    "documents": normalize_document,
    "similarity contrasts": normalize_contrast,
    "rated pairs": normalize_rated_pair,
    "lexicon": normalize_entry,
}
_OPTIONAL_COLUMNS = ("protagonist", "links", "meta")


def read_table(data: str | os.PathLike[str], kind: str | Sequence[str] = (), **options: Any) -> pa.Table:
    """The rows that `load` gives, as an Arrow table in memory.

    Args:
        data: A file, a folder or a known corpus.
        kind: The kind of rows wanted, or several, best first. By default, any.
        **options: `split`, `format`, `encoding` and `text_field`, as for `load`.
    """
    found, rows = read_rows(data, kind, **options)
    return table_of(rows, found)


def read_rows(
    data: str | os.PathLike[str],
    kind: str | Sequence[str] = (),
    *,
    split: str | None = None,
    format: str | None = None,
    encoding: str = "utf-8",
    text_field: str | None = None,
    left_out: Counter[str] | None = None,
) -> tuple[str, Iterator[Row]]:
    """The kind of rows that `load` gives for the same arguments, and a stream of them.

    As the rows are read, `left_out` counts each thing in the files that they have no place for.
    """
    encoding = encoding_of(data, encoding)
    found, files = find_files(data, kind, split=split, format=format, encoding=encoding, text_field=text_field)
    return found, checked_rows(found, [Source(file, encoding, text_field, left_out) for file in files], format)


def table_of_files(kind: str, files: Sequence[Path], *, format: str | None = None, encoding: str = "utf-8") -> pa.Table:
    """The rows of files that `find_files` gave, as an Arrow table in memory."""
    sources = [Source(file, encoding) for file in files]
    return read_nyt_graph(sources) if kind == "edges" else table_of(checked_rows(kind, sources, format), kind)


def checked_rows(kind: str, sources: Sequence[Source], format: str | None = None) -> Iterator[Row]:
    """The files' checked rows, streamed. A row without an id gets its position, from 0."""
    if kind == "edges":
        return rows_in(read_nyt_graph(list(sources)))
    rows = _file_rows(kind, sources, format)
    return merged_entries(rows) if kind == "lexicon" else rows


def _file_rows(kind: str, sources: Sequence[Source], format: str | None) -> Iterator[Row]:
    position = 0
    root = os.path.commonpath([source.path.absolute().parent for source in sources])
    for source in sources:
        layout = find_layout(source, [kind], format)
        if layout.kind != kind:
            raise source.error(None, f"holds {layout.kind}, where {kind} are needed")
        for place, raw in layout.read(source):
            name = source.path.absolute().relative_to(root).as_posix() if place is None else position
            try:
                yield _checked(raw, kind, name)
            except ValueError as error:
                raise source.error(place, str(error)) from error
            position += 1
        layout.count_unread_fields(source)
    if not position:
        raise DataError(f"{', '.join(str(source.path) for source in sources):.500}: found no rows")


def _checked(row: Row, kind: str, default_id: object) -> Row:
    checked = _NORMALIZERS[kind](row)
    return checked if kind == "lexicon" else {"id": id_text(row.get("id")) or id_text(default_id), **checked}


def as_table(rows: Any, kind: str) -> pa.Table:
    """What `as_dataset` gives, as an Arrow table. Rows that are in that form already are not checked or copied."""
    if kind not in _NORMALIZERS:
        raise DataError(f"unknown kind of rows {kind!r}; choose from {', '.join(_NORMALIZERS)}")
    if isinstance(rows, str | os.PathLike | Mapping):
        advice = "put a single row in a list, choose one split of a dataset, or read a file with load()"
        raise DataError(f"expected a list or dataset of {kind}, found {brief(rows)}; {advice}")
    if is_columnar(rows) and _holds(table := arrow_of(rows), kind):
        return with_schema(table, SCHEMAS[kind])
    return table_of((_checked_in_memory(row, kind, number) for number, row in enumerate(rows_in(rows))), kind)


def _checked_in_memory(row: Any, kind: str, number: int) -> Row:
    try:
        if not isinstance(row, Mapping):
            raise DataError(f"expected {kind} as objects with named fields, found {brief(row)}")
        return _checked(lower_names(row), kind, number)
    except DataError as error:
        raise DataError(f"row {number}: {error}") from None


def kind_of(rows: Any) -> str:
    """Which kind of rows a dataset from `load`, or a table from `read_table`, holds beside any further columns."""
    table = rows if isinstance(rows, pa.Table) else rows.data
    for kind in SCHEMAS:
        if _holds(table, kind):
            return kind
    raise DataError(f"no kind of row has the columns {', '.join(table.column_names)}; read the data with load()")


def _holds(table: pa.Table, kind: str) -> bool:
    types = {field.name: getattr(field.type, "storage_type", field.type) for field in table.schema}
    return all(
        types.get(field.name, field.type if field.name in _OPTIONAL_COLUMNS else None) == field.type
        for field in SCHEMAS[kind]
    )
