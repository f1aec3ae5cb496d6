"""Files to lines and records, with errors that name the place."""

import csv
import gzip
import io
import json
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa
import pyarrow.parquet as pq

Row = dict[str, Any]

MAX_LINE_CHARACTERS = 50_000_000
MAX_TITLE_LINES = 20
# A table's header is its first row with one of these names; rows above it are titles.
COLUMN_NAME = re.compile(r"id|text|content|context|events|predicate|source|(input)?sentence\d*s?")


class DataError(ValueError):
    """Input that the user must mend. The message is one line that names the place."""


@dataclass(frozen=True)
class Source:
    """One input file, gzipped or not."""

    path: Path
    encoding: str = "utf-8"

    @property
    def suffix(self) -> str:
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    def error(self, place: int | str | None, message: str) -> DataError:
        """An error at `place`: a line number, a phrase such as "row 3", or None for the whole file."""
        where = "" if place is None else f", line {place}" if isinstance(place, int) else f", {place}"
        return DataError(f"{self.path}{where}: {message}")

    @contextmanager
    def open_bytes(self) -> Iterator[io.BufferedIOBase]:
        try:
            with gzip.open(self.path) if self.path.suffix.lower() == ".gz" else self.path.open("rb") as file:
                yield file
        except FileNotFoundError as error:
            raise self.error(None, "no such file; check the path") from error
        except (gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise self.error(None, f"the file is damaged or cut short ({error}); copy it again") from error

    @contextmanager
    def open_text(self, newline: str | None = None) -> Iterator[TextIO]:
        encoding = "utf-8-sig" if self.encoding.lower() in ("utf-8", "utf8") else self.encoding
        try:
            with self.open_bytes() as file:
                yield io.TextIOWrapper(file, encoding=encoding, newline=newline)  # type: ignore[type-var,arg-type]
        except UnicodeError as error:
            raise self.error(
                None, f"not {self.encoding} text; name its encoding with --encoding (gbk or utf-16, say)"
            ) from error

    def lines(self) -> Iterator[tuple[int, str]]:
        """Every line with its number, without the line end."""
        with self.open_text() as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
                if len(line) > MAX_LINE_CHARACTERS:
                    raise self.error(number, f"over the limit of {MAX_LINE_CHARACTERS:,} characters a line; split it")
                yield number, line.rstrip("\n")

    @cached_property
    def magic(self) -> bytes:
        with self.open_bytes() as file:
            return file.read(64)

    @cached_property
    def head(self) -> str:
        """The start of the text, for telling layouts apart. Empty for Parquet."""
        if self.suffix == ".parquet":
            return ""
        with self.open_text() as file:
            return file.read(1 << 16).lstrip()

    @cached_property
    def first_record(self) -> Row:
        """The first record, for telling layouts apart. Empty where the file holds no records."""
        declared = self.suffix in (".parquet", ".csv", ".tsv", ".json", ".jsonl")
        if not declared and not re.match(r'(\[\s*)?\{\s*"', self.head):
            return {}
        return next(self.records(), (0, {}))[1]

    def has_fields(self, *names: str) -> bool:
        return all(name in self.first_record for name in names)

    def records(self, on_error: Callable[[DataError], None] | None = None) -> Iterator[tuple[int | str, Row]]:
        """The records of JSON Lines, a JSON array, CSV or Parquet, with their places. Field names are lower-cased.

        With `on_error`, a bad record is passed to it and skipped. Damage to the file as a whole is always raised.
        """
        reader = {".parquet": self._parquet_records, ".csv": self._table_records, ".tsv": self._table_records}
        for place, record in reader.get(self.suffix, self._json_records)():
            if isinstance(record, dict):
                yield place, {name.strip().lower(): value for name, value in record.items()}
                continue
            if not isinstance(record, DataError):
                record = self.error(place, f"expected an object with named fields, found {record!r:.60}")
            if on_error is None:
                raise record
            on_error(record)

    def _json_records(self) -> Iterator[tuple[int | str, Any]]:
        if self.head.startswith("[") or re.match(r"\{[ \t]*\n", self.head):
            with self.open_text() as file:
                value = self._parse_json(file.read(), first_line=1)
            for index, record in enumerate(value if isinstance(value, list) else [value], 1):
                yield f"item {index}", record
        else:
            yield from ((number, self._parse_json(line, number)) for number, line in self.lines() if line.strip())

    def _parse_json(self, text: str, first_line: int) -> Any:
        """The value, or the error for `records` to raise or report."""
        try:
            return json.loads(text)
        except json.JSONDecodeError as error:
            return self.error(
                first_line + error.lineno - 1, f"not valid JSON ({error.msg} at column {error.colno}); mend that line"
            )
        except RecursionError:
            return self.error(first_line, "JSON nested too deeply; flatten it")

    def _parquet_records(self) -> Iterator[tuple[int | str, Any]]:
        try:
            with self.open_bytes() as file:
                rows = (row for batch in pq.ParquetFile(file).iter_batches(1024) for row in batch.to_pylist())
                yield from ((f"row {index}", row) for index, row in enumerate(rows, 1))
        except pa.ArrowException as error:
            raise self.error(None, f"not a whole Parquet file ({error})") from error

    def _table_records(self) -> Iterator[tuple[int | str, Any]]:
        header_line, delimiter, names = self._table_header()
        csv.field_size_limit(MAX_LINE_CHARACTERS)
        with self.open_text(newline="") as file:
            reader = csv.reader(
                islice(file, header_line, None), delimiter=delimiter, skipinitialspace=True, strict=True
            )
            try:
                for cells in reader:
                    if not any(cell.strip() for cell in cells):
                        continue
                    line = header_line + reader.line_num
                    if len(cells) < len(names) or any(cell.strip() for cell in cells[len(names) :]):
                        problem = f"{len(cells)} cells under a header of {len(names)}; check the row's quotes"
                        yield line, self.error(line, problem)
                    else:
                        yield line, dict(zip(names, cells, strict=False))
            except csv.Error as error:
                raise self.error(header_line + reader.line_num, f"{error}; check the row's quotes") from error

    def _table_header(self) -> tuple[int, str, list[str]]:
        for number, line in islice(self.lines(), MAX_TITLE_LINES):
            splits = {mark: next(csv.reader([line], delimiter=mark, skipinitialspace=True), []) for mark in ",;\t|"}
            delimiter = max(splits, key=lambda mark: len(splits[mark]))
            names = [name.strip().lower() for name in splits[delimiter]]
            if any(COLUMN_NAME.fullmatch(name) for name in names):
                while not names[-1]:
                    names.pop()
                if repeated := [name for name in names if name and names.count(name) > 1]:
                    raise self.error(number, f"two columns are named {repeated[0]!r}; rename one")
                return number, delimiter, names
        raise self.error(None, "found no header row with a known column name, such as id or text; add one")
