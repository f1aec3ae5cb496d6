"""Lists of events as numbers, with each distinct event kept once."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from datasets import Dataset

from .events import EVENT_FEATURES
from .files import Row


def index_events(columns: Sequence[tuple[Dataset, str]]) -> tuple[list[Row], list[list[list[int]]]]:
    """The distinct events in some columns of event lists, and each column's lists as indices into them."""
    lists = [dataset.with_format("arrow")[name][:] for dataset, name in columns]
    events = pa.chunked_array([chunk.flatten() for column in lists for chunk in column.chunks])
    fields = [pc.struct_field(events, name).cast(pa.string()).fill_null("") for name in EVENT_FEATURES]
    ids = pc.binary_join_element_wise(*fields, "\x1f").dictionary_encode().combine_chunks().indices.to_numpy()
    distinct = events.take(np.unique(ids, return_index=True)[1]).to_pylist()
    indexed, start = [], 0
    for column in lists:
        offsets = np.append(0, pc.list_value_length(column).to_numpy().cumsum())
        flat = ids[start : start + offsets[-1]].tolist()
        indexed.append([flat[begin:end] for begin, end in pairwise(offsets.tolist())])
        start += offsets[-1]
    return distinct, indexed
