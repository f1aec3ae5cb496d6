"""Chains as a table with a row for each event."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from datasets_scripts.events import WORD_FIELDS
from datasets_scripts.files import Row
from datasets_scripts.output import atomic_output
from datasets_scripts.values import checked_meta

from .clause import BEFORE, CAUSE

if TYPE_CHECKING:
    from pandas import DataFrame

_ROWS_AT_ONCE = 10_000
_SEPARATOR = "; "
_COLUMN_OF_ROLE = {role: f"{role}_name" for role in ("subject", "object", "indirect_object")}
_COLUMN_OF_ROLE |= {role: role for role in ("time", "place", "amount")}
_COLUMN_OF_LINK = {CAUSE: "caused_by", BEFORE: "preceded_by"}
_COLUMNS = {
    "chain": pa.string(),
    "event": pa.int64(),
    **dict.fromkeys((*WORD_FIELDS, "role"), pa.string()),
    "negated": pa.bool_(),
    **dict.fromkeys(("modality", "type", "protagonist", *_COLUMN_OF_ROLE.values(), "other", "event_date"), pa.string()),
    **dict.fromkeys((*_COLUMN_OF_LINK.values(), "cues", "document"), pa.string()),
    **dict.fromkeys(("start", "end"), pa.int64()),
    "text": pa.string(),
}
_ARROW_TYPES = {(bool,): pa.bool_(), (int,): pa.int64(), (float,): pa.float64(), (float, int): pa.float64()}


def event_table(chains: Iterable[Row]) -> DataFrame:
    """A row for each event, with its participants' names, time, place, links and its document's `meta`.

    `chain` is the chain's id and `event` the place in it, to which `caused_by` and `preceded_by` refer. Several
    values in one cell are joined by "; ". Each field of `meta` is a column, with `meta_` before a name that is taken.
    """
    rows = list(chains)
    schema = _schema(rows)
    return pa.Table.from_batches(_batches(rows, schema), schema).to_pandas()


def names_table(path: Path) -> bool:
    """Whether an output is the event table: any .csv, or a .parquet whose name ends in "events"."""
    return path.name.lower().endswith((".csv", "events.parquet"))


def write_table(chains: Callable[[], Iterable[Row]], path: Path) -> None:
    """Write the table in pieces. The chains are read twice, first for the columns of their `meta`."""
    schema = _schema(chains())
    writer_class = pyarrow.csv.CSVWriter if path.suffix.lower() == ".csv" else pyarrow.parquet.ParquetWriter
    with atomic_output(path) as temporary, temporary.open("wb") as file, writer_class(file, schema) as writer:
        for batch in _batches(chains(), schema):
            writer.write_batch(batch)


def _meta(chain: Row) -> Row:
    fields = checked_meta(chain.get("meta")) or {}
    return {f"meta_{name}" if name in _COLUMNS else name: value for name, value in fields.items() if value is not None}


def _schema(chains: Iterable[Row]) -> pa.Schema:
    kinds: dict[str, set[type]] = defaultdict(set)
    for chain in chains:
        for name, value in _meta(chain).items():
            kinds[name].add(str if isinstance(value, int) and abs(value) > 2**53 else type(value))
    types = {name: _ARROW_TYPES.get(tuple(sorted(each, key=str)), pa.string()) for name, each in kinds.items()}
    return pa.schema({**_COLUMNS, **types})


def _batches(chains: Iterable[Row], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    rows = (row for chain in chains for row in _rows(chain, schema))
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        yield pa.RecordBatch.from_pylist(batch, schema)


def _rows(chain: Row, schema: pa.Schema) -> Iterator[Row]:
    meta = _meta(chain)
    for name, value in meta.items():
        if schema.field(name).type == pa.string() and not isinstance(value, str):
            meta[name] = json.dumps(value, ensure_ascii=False)
    links_to = defaultdict(list)
    for link in chain.get("links") or []:
        links_to[link["target"]].append(link)
    for number, event in enumerate(chain["events"]):
        event = {"text": event} if isinstance(event, str) else event
        cells = defaultdict(list)
        for argument in event.get("arguments") or []:
            role, text, value = argument["role"], argument["text"], argument.get("value")
            cells[_COLUMN_OF_ROLE.get(role, "other")].append(text if role == "time" else value or text)
            cells["event_date"].append(value if role == "time" and not any(cells["event_date"]) else None)
        for link in links_to[number]:
            cells[_COLUMN_OF_LINK[link["type"]]].append(str(link["source"]))
            cells["cues"].append(link.get("cue"))
        joined = {name: _SEPARATOR.join(filter(None, values)) or None for name, values in cells.items()}
        yield {
            **meta,
            **event,
            **joined,
            "chain": chain.get("id"),
            "event": number,
            "protagonist": chain.get("protagonist"),
        }
