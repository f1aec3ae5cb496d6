"""Whole columns of events at once: the factual ones, and each distinct one as a number."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .schemas import EVENT_TYPE, arrow_of
from .values import Row


def factual_chains(chains: Any) -> pa.Table:
    """The `id` and `events` of a dataset or table of chains, with only the events for which `is_factual` holds."""
    table = arrow_of(chains)
    chunks = [_factual(chunk) for chunk in table["events"].chunks]
    return pa.table({"id": table["id"], "events": pa.chunked_array(chunks, table["events"].type)})


def _factual(lists: pa.ListArray) -> pa.ListArray:
    events = lists.flatten()
    factual = events.field("modality").is_null()
    if not factual.false_count:
        return lists
    kept_before = np.append(0, factual.to_numpy(zero_copy_only=False).cumsum())
    offsets = kept_before[np.append(0, lists.value_lengths().to_numpy().cumsum())]
    return pa.ListArray.from_arrays(offsets, events.filter(factual))


def index_events(columns: Sequence[tuple[Any, str]]) -> tuple[list[Row], list[list[list[int]]]]:
    """The distinct events in some columns of event lists, and each column's lists as indices into them.

    Args:
        columns: Each is a dataset or Arrow table, and the name of one of its columns.
    """
    lists = [arrow_of(rows)[name] for rows, name in columns]
    events = pa.chunked_array([chunk.flatten() for column in lists for chunk in column.chunks], EVENT_TYPE)
    keys = pa.chunked_array([_written_out(chunk) for chunk in events.chunks], pa.string())
    ids = keys.dictionary_encode().combine_chunks().indices.to_numpy()
    distinct = events.take(np.unique(ids, return_index=True)[1]).to_pylist()
    indexed, start = [], 0
    for column in lists:
        offsets = np.append(0, pc.list_value_length(column).to_numpy().cumsum())
        flat = ids[start : start + offsets[-1]].tolist()
        indexed.append([flat[begin:end] for begin, end in pairwise(offsets.tolist())])
        start += offsets[-1]
    return distinct, indexed


def _written_out(values: pa.Array) -> pa.Array:
    """Each value as a string that tells it from any other, since Arrow cannot hash structs or lists."""
    if pa.types.is_struct(values.type):
        return pc.binary_join_element_wise(*map(_written_out, values.flatten()), "\x1f")
    if pa.types.is_list(values.type):
        return pc.binary_join(pa.ListArray.from_arrays(values.offsets, _written_out(values.values)), "\x1e")
    return values.cast(pa.string()).fill_null("")
