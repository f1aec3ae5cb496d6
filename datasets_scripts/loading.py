"""Rows as `datasets` datasets. That library takes a second to import, so the functions import it."""

import os
from collections.abc import Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from .finding import encoding_of, find_files
from .reading import as_table

if TYPE_CHECKING:
    from datasets import Dataset


def load(
    data: str | os.PathLike[str],
    kind: str | Sequence[str] = (),
    *,
    split: str | None = None,
    format: str | None = None,
    encoding: str = "utf-8",
    text_field: str | None = None,
    **config: Any,
) -> "Dataset":
    """Load a file, a folder or a known corpus, through the `datasets` cache.

    Args:
        data: A path, the name of a folder under `GRAPHBERT_DATA`, or the name of a corpus with a public home.
        kind: The kind of rows wanted ("questions", "chains", ...), or several, best first. By default, any.
        split: "train", "validation", "test" or "all", where a folder or corpus holds several.
        format: The layout's name, where it should not be told from the fields.
        encoding: Of the text files.
        text_field: The field or column that holds a row's text, where it is not `text` or `content`.
        **config: `cache_dir`, and options of the kind's builder.

    Returns:
        The checked rows. `kind_of` tells their kind.

    Raises:
        DataError: For a bad row, with its file and line.
    """
    from .builders import BUILDERS

    options: dict[str, Any] = {"format": format, "encoding": encoding_of(data, encoding), "text_field": text_field}
    found, files = find_files(data, kind, split=split, **options)
    config_class = BUILDERS[found].BUILDER_CONFIG_CLASS
    known = ["split", *options, "cache_dir", *(field.name for field in fields(config_class) if field.kw_only)]
    if unknown := [name for name in config if name not in known]:
        raise TypeError(f"load() has no option {unknown[0]!r} for {found}; its options are {', '.join(known)}")
    return BUILDERS[found].from_files(files, **options, **config)


def as_dataset(rows: Any, kind: str) -> "Dataset":
    """Check rows that are in memory, and give them the form that `load` gives.

    Args:
        rows: A list or other iterable of rows, a dataset, an Arrow table or a pandas DataFrame. Optional fields may be
            missing.
        kind: What they are: "chains", "questions", "triggers", ...
    """
    from .features import dataset_of

    return dataset_of(as_table(rows, kind), kind)
