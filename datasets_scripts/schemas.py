"""The Arrow schema of each kind of row. A plain-string event is a struct with only `text`."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import pyarrow as pa

from .events import WORD_FIELDS
from .values import Row

ROWS_PER_TABLE = 2048

_TEXT, _OFFSET = pa.string(), pa.int64()
_SPAN = {"start": _OFFSET, "end": _OFFSET}
_ARGUMENT = {"role": _TEXT, "text": _TEXT, **_SPAN}
_TRIGGER = pa.struct({**_SPAN, "type": _TEXT, "arguments": pa.list_(pa.struct(_ARGUMENT))})
_LINKS = pa.list_(pa.struct({"source": _OFFSET, "target": _OFFSET, "type": _TEXT, "cue": _TEXT}))
_TOKEN_LABELS = dict.fromkeys(("word", "lemma", "pos", "tag", "relation", "entity"), _TEXT)

EVENT_TYPE = pa.struct(
    {
        **dict.fromkeys((*WORD_FIELDS, "role"), _TEXT),
        "negated": pa.bool_(),
        "text": _TEXT,
        "document": _TEXT,
        **_SPAN,
        "type": _TEXT,
        "modality": _TEXT,
        "arguments": pa.list_(pa.struct({**_ARGUMENT, "value": _TEXT})),
    }
)
_EVENTS = pa.list_(EVENT_TYPE)

# `meta` is JSON text, since its fields differ from one document to the next.
SCHEMAS = {
    "chains": pa.schema({"id": _TEXT, "events": _EVENTS, "protagonist": _TEXT, "links": _LINKS, "meta": _TEXT}),
    "questions": pa.schema(
        {
            "id": _TEXT,
            "context": _EVENTS,
            "candidates": _EVENTS,
            "label": pa.int64(),
            "kinds": pa.list_(_TEXT),
            "ask_for": _TEXT,
        }
    ),
    "triggers": pa.schema({"id": _TEXT, "text": _TEXT, "events": pa.list_(_TRIGGER)}),
    "documents": pa.schema(
        {
            "id": _TEXT,
            "text": _TEXT,
            "sentences": pa.list_(_TEXT),
            "clusters": pa.list_(pa.list_(pa.list_(_OFFSET))),
            "tokens": pa.list_(
                pa.struct({**_TOKEN_LABELS, "head": _OFFSET, "start": _OFFSET, "opens_sentence": pa.bool_()})
            ),
            "meta": _TEXT,
        }
    ),
    "similarity contrasts": pa.schema({"id": _TEXT, "similar": _EVENTS, "dissimilar": _EVENTS}),
    "rated pairs": pa.schema({"id": _TEXT, "pair": _EVENTS, "rating": pa.float64()}),
    "lexicon": pa.schema({"word": _TEXT, "senses": pa.list_(pa.list_(_TEXT)), "names": pa.list_(_TEXT)}),
    "edges": pa.schema({"source": _TEXT, "target": _TEXT, "count": pa.float64()}),
}


def tables_of(rows: Iterable[Row], kind: str) -> Iterator[pa.Table]:
    """Checked rows as Arrow tables of a few thousand rows each. Missing fields become null."""
    stored = (
        {**row, "meta": json.dumps(row["meta"], ensure_ascii=False)} if isinstance(row.get("meta"), dict) else row
        for row in rows
    )
    while batch := list(islice(stored, ROWS_PER_TABLE)):
        yield pa.Table.from_pylist(batch, schema=SCHEMAS[kind])


def table_of(rows: Iterable[Row], kind: str) -> pa.Table:
    """Checked rows as one Arrow table."""
    return pa.concat_tables(list(tables_of(rows, kind)) or [SCHEMAS[kind].empty_table()])


def with_schema(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """The table with just the columns of `schema`. Those that it lacks are null."""
    columns = [
        table[field.name].cast(field.type) if field.name in table.column_names else pa.nulls(len(table), field.type)
        for field in schema
    ]
    return pa.table(columns, schema=schema)


def arrow_of(rows: Any) -> pa.Table:
    """The table behind a `datasets.Dataset`, or a table as it is."""
    return rows if isinstance(rows, pa.Table) else rows.with_format("arrow")[:]


def is_columnar(rows: Any) -> bool:
    """Whether `arrow_of` takes these rows."""
    return isinstance(rows, pa.Table) or (hasattr(rows, "with_format") and hasattr(rows, "data"))


def rows_in(rows: Any) -> Iterator[Any]:
    """The rows of a dataset, an Arrow table or a DataFrame as plain dicts, or the items of any other iterable."""
    if is_columnar(rows):
        return (row for batch in arrow_of(rows).to_batches(ROWS_PER_TABLE) for row in batch.to_pylist())
    if hasattr(rows, "itertuples"):
        cells = rows.astype(object).where(rows.notna(), None).itertuples(index=False, name=None)
        return (_plain(dict(zip(rows.columns, row, strict=True))) for row in cells)
    return iter(rows)


def _plain(value: Any) -> Any:
    """pandas holds a list as an array, and an empty field within one as NaN."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    return None if isinstance(value, float) and value != value else value
