"""The schemas as `datasets` features, and Arrow tables as datasets."""

from uuid import uuid4

import datasets
import pyarrow as pa

from .schemas import SCHEMAS, with_schema


def _features(schema: pa.Schema) -> datasets.Features:
    features = datasets.Features.from_arrow_schema(schema)
    if "meta" in features and hasattr(datasets, "Json"):  # older versions show `meta` as its JSON text
        features["meta"] = datasets.Json()
    return features


FEATURES = {kind: _features(schema) for kind, schema in SCHEMAS.items()}
CHAIN_FEATURES, QUESTION_FEATURES = FEATURES["chains"], FEATURES["questions"]


def dataset_of(table: pa.Table, kind: str) -> datasets.Dataset:
    """A table of checked rows as a dataset in memory. Missing columns become null."""
    # Without a fingerprint, `datasets` would hash the whole table.
    return datasets.Dataset(with_schema(table, FEATURES[kind].arrow_schema), fingerprint=uuid4().hex)
