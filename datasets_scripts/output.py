"""Writing that leaves either the whole result or nothing."""

import gzip
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
from datasets import Dataset

from .values import DataError, Row, checked_meta


@contextmanager
def atomic_output(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path for a file or folder, and move it to `path` when the block ends without an error.

    A file is replaced. A folder that holds anything never is: see `require_free_folder`.
    """
    target = Path(path).absolute()
    target.parent.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=".partial-", dir=target.parent))
    try:
        yield staging / target.name
        (staging / target.name).replace(target)
    finally:
        shutil.rmtree(staging)


def require_free_folder(path: str | os.PathLike[str]) -> None:
    """Refuse, before any work is done, an output folder that already holds something."""
    folder = Path(path)
    if folder.is_file() or (folder.is_dir() and any(folder.iterdir())):
        raise DataError(f"{folder}: already exists and is not empty; choose another folder or remove it")


def compact(value: Any) -> Any:
    """A row as people write it: without empty fields, and with plain events as strings."""
    if isinstance(value, list):
        return [compact(item) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {name: compact(item) for name, item in value.items() if item is not None}
    if "meta" in fields:
        fields["meta"] = checked_meta(value["meta"])
    return fields["text"] if "predicate" in value and list(fields) == ["text"] else fields


def json_line(row: Row) -> str:
    return json.dumps(row, ensure_ascii=False) + "\n"


def require_rows_output(path: str | os.PathLike[str], source: object = None) -> None:
    """Refuse, before any work is done, a path that `write_rows` cannot write, or that is the `source` of the rows."""
    output = Path(path)
    if not output.name.lower().endswith((".jsonl", ".jsonl.gz", ".parquet")) or output.is_dir():
        raise DataError(f"{path}: unknown output type; name a .jsonl, .jsonl.gz or .parquet file")
    if isinstance(source, str | os.PathLike) and output.resolve() == Path(source).resolve():
        raise DataError(f"{path}: is the input; choose another output")


def write_rows(rows: Dataset | Iterable[Row], path: str | os.PathLike[str]) -> None:
    """Write rows to a .jsonl, .jsonl.gz or .parquet file."""
    require_rows_output(path)
    name = Path(path).name.lower()
    with atomic_output(path) as temporary:
        if name.endswith(".parquet"):
            dataset = rows if isinstance(rows, Dataset) else Dataset.from_list(list(rows))
            pq.write_table(dataset.with_format("arrow")[:], temporary)
        else:
            with (gzip.open if name.endswith(".gz") else open)(temporary, "wt", encoding="utf-8") as file:
                file.writelines(json_line(compact(row)) for row in rows)
