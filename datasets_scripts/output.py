"""Writing rows, and the checks that keep a command from destroying its input."""

import gzip
import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from .files import Source
from .finding import folder_files, local_path
from .layouts import find_layout
from .layouts.annotation import TOOLS
from .reading import as_table
from .schemas import arrow_of, is_columnar, rows_in, tables_of
from .values import DataError, Row, checked_meta
from .writing import atomic_output, json_line

__all__ = [
    "atomic_output",
    "compact",
    "json_line",
    "require_free_folder",
    "require_not_input",
    "require_rows_output",
    "write_annotations",
    "write_rows",
]


def require_free_folder(path: str | os.PathLike[str]) -> None:
    """Refuse, before any work is done, an output folder that already holds something."""
    folder = Path(path)
    if folder.is_file() or (folder.is_dir() and any(folder.iterdir())):
        raise DataError(f"{folder}: already exists and is not empty; choose another folder or remove it")


def require_rows_output(path: str | os.PathLike[str], source: object = None, replaces: str | None = None) -> None:
    """Refuse, before any work is done, a path that `write_rows` cannot write or that `require_not_input` refuses."""
    if not Path(path).name.lower().endswith((".jsonl", ".jsonl.gz", ".parquet")) or Path(path).is_dir():
        raise DataError(f"{path}: unknown output type; name a .jsonl, .jsonl.gz or .parquet file")
    require_not_input(path, source, replaces)


def require_not_input(path: str | os.PathLike[str], source: object, replaces: str | None = None) -> None:
    """Refuse an output that is the input, or a file of the input's folder, under whatever name or link.

    Args:
        path: The output.
        source: The input as the user named it. Anything but a path passes.
        replaces: "chains" or "questions", for a command that writes those and reads another kind. A file of them in
            the input's folder is an earlier output, and may be replaced.
    """
    output = Path(path)
    if not (output.is_file() and isinstance(source, str | os.PathLike) and (named := local_path(source))):
        return
    if output.samefile(named):
        raise DataError(f"{path}: is the input; choose another output")
    if named.is_dir() and any(map(output.samefile, folder_files(named))):
        with suppress(DataError):
            if replaces and find_layout(Source(output), ["documents"]).name == replaces:
                return
        raise DataError(f"{path}: is one of the inputs in {source}; choose an output outside that folder")


def compact(value: Any) -> Any:
    """A row as people write it: without empty fields, with plain events as strings and `meta` as an object."""
    if isinstance(value, list):
        return [compact(item) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {
        name: compact(item) if isinstance(item, (list, dict)) else item
        for name, item in value.items()
        if item is not None
    }
    if "meta" in fields:
        fields["meta"] = checked_meta(value["meta"])
    return fields["text"] if "predicate" in value and list(fields) == ["text"] else fields


def write_rows(rows: Iterable[Row], path: str | os.PathLike[str], kind: str | None = None) -> int:
    """Write rows to a .jsonl, .jsonl.gz or .parquet file, which appears only when it is complete.

    Args:
        rows: A dataset, an Arrow table or any iterable of rows.
        path: The file. An earlier one is replaced.
        kind: The kind of checked rows, so that Parquet gets its schema and is written as the rows come.

    Returns:
        The number of rows.

    Raises:
        DataError: If there are no rows. An earlier file then stays as it is.
    """
    require_rows_output(path)
    name = Path(path).name.lower()
    with atomic_output(path) as temporary:
        count = 0
        if name.endswith(".parquet"):
            count = _write_parquet(rows, temporary, kind)
        else:
            with (gzip.open if name.endswith(".gz") else open)(temporary, "wt", encoding="utf-8", newline="\n") as file:
                for count, row in enumerate(rows_in(rows), 1):  # noqa: B007
                    file.write(json_line(compact(row)))
        if not count:
            raise DataError(f"{path}: not written, since there are no rows")
    return count


def write_annotations(rows: Any, path: str | os.PathLike[str], tool: str) -> int:
    """Write texts with their events for an annotation tool, in a form that `load` reads again.

    Args:
        rows: Rows of triggers, as a list, a dataset or a DataFrame.
        path: A .jsonl file for "doccano", a .json file for "label-studio", or a new folder for "brat".
        tool: One of those three.

    Returns:
        The number of rows.
    """
    if tool not in TOOLS:
        raise DataError(f"unknown annotation tool {tool!r}; choose from {', '.join(TOOLS)}")
    if not (suffix := TOOLS[tool].SUFFIX):
        require_free_folder(path)
    elif Path(path).suffix.lower() != suffix or Path(path).is_dir():
        raise DataError(f"{path}: {tool} imports a {suffix} file; name one")
    if not (listed := as_table(rows, "triggers").to_pylist()):
        raise DataError(f"{path}: not written, since there are no rows")
    with atomic_output(path) as temporary:
        TOOLS[tool].write(listed, temporary)
    return len(listed)


def _write_parquet(rows: Iterable[Row], path: Path, kind: str | None) -> int:
    import pyarrow.parquet as pq

    if is_columnar(rows):
        tables = iter([arrow_of(rows)])
    elif kind:
        tables = tables_of(rows, kind)
    else:
        listed = list(rows_in(rows))
        tables = iter([pa.Table.from_struct_array(pa.array(listed))] if listed else [])
    if (first := next(tables, None)) is None:
        return 0
    count = 0
    with pq.ParquetWriter(path, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)
            count += len(table)
    return count
