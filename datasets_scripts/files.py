"""Files to lines and records, with errors that name the place."""

import csv
import gzip
import hashlib
import io
import json
import re
import zlib
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa

from .tables import MAX_TITLE_LINES, find_header, table_rows
from .values import MAX_LINE_CHARACTERS, DataError, Row, id_text, named_fields, parse_json

Placed = Iterator[tuple[int | str | None, Row]]  # each row with its place, for `Source.error`; None for a whole file
OnError = Callable[[DataError], None] | None

# A gzipped file that is read whole is refused once it has unpacked to more than both of these.
MAX_UNPACKED_BYTES, MAX_UNPACKING_RATIO = 100_000_000, 100
TABLE_SUFFIXES = (".csv", ".tsv")
RECORD_SUFFIXES = (".jsonl", ".ndjson", ".json", ".parquet", *TABLE_SUFFIXES)
COLUMN_NAME = re.compile(r"id|text|content|context|events|subject|predicate|word|target|(input)?sentence\d*s?")

_SAVE_AS_CSV, _SAVE_AS_TEXT = "save it as CSV (UTF-8)", "save it as .docx or plain text"
# What to call a file that is not text: by its first bytes, and then by its suffix.
_BINARY_TYPES = {
    rb"%PDF-": "a PDF; end its name with .pdf, and give it where documents are read",
    rb"PK\x03\x04": "a zip archive or an Office file; unpack it, or save it as CSV or plain text",
    rb"\xd0\xcf\x11\xe0": "an Office file; save it as CSV or plain text",
    rb"\{\\rtf": f"an RTF file; {_SAVE_AS_TEXT}",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "compressed, and not with gzip; unpack it",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image; run OCR on it, or move it away from the data",
    rb"PAR1\x15": "a Parquet file; end its name with .parquet",
}
_OFFICE_TYPES = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls"), f"an Excel workbook; {_SAVE_AS_CSV}"),
    **dict.fromkeys((".ods", ".numbers"), f"a spreadsheet; {_SAVE_AS_CSV}"),
    **dict.fromkeys((".doc", ".odt", ".pages"), f"a word processor's file; {_SAVE_AS_TEXT}"),
    ".docx": "a Word file; give it where documents are read, without --format",
}

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))


@dataclass(frozen=True)
class Source:
    """One input file, gzipped or not.

    Attributes:
        text_field: The field that `records` gives as `text`.
        left_out: Where `leave_out` counts, if anybody asks.
    """

    path: Path
    encoding: str = "utf-8"
    text_field: str | None = None
    left_out: Counter[str] | None = field(default=None, compare=False)

    @cached_property
    def _unzipped_name(self) -> Path:
        return Path(re.sub(r"(?i)(?<=.)\.gz$", "", id_text(self.path.name)))

    @property
    def stem(self) -> str:
        """The file's name without its suffixes."""
        return self._unzipped_name.stem

    @property
    def suffix(self) -> str:
        """The suffix before any .gz, in lower case."""
        return self._unzipped_name.suffix.lower()

    def place(self, place: int | str | None) -> str:
        """From a line number, a phrase such as "row 3", or None for the whole file."""
        if place is None:
            return str(self.path)
        return f"{self.path}, line {place}" if isinstance(place, int) else f"{self.path}, {place}"

    def error(self, place: int | str | None, message: str) -> DataError:
        """The error for something wrong at that place."""
        return DataError(f"{self.place(place)}: {message}")

    def quote_error(self, line: int) -> DataError:
        """The error for a table's row whose quotes are broken."""
        return self.error(line, 'a stray quotation mark; wrap the cell in quotes, and write its own twice ("")')

    def leave_out(self, what: str, times: int = 1) -> None:
        """Note something in the file that the rows have no place for."""
        if self.left_out is not None and times:
            self.left_out[what] += times

    @contextmanager
    def _open_bytes(self) -> Iterator[io.BufferedIOBase]:
        try:
            with self.path.open("rb") as file:
                yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        except (FileNotFoundError, IsADirectoryError) as error:
            raise self.error(None, "no such file; check the path") from error
        except (gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise self.error(None, f"the file is damaged or cut short ({error}); copy it again") from error

    @contextmanager
    def _open_text(self, newline: str | None = None) -> Iterator[TextIO]:
        with self._open_bytes() as file:
            try:
                text = io.TextIOWrapper(file, encoding=self.encoding, newline=newline)  # type: ignore[type-var]
            except LookupError:
                raise DataError(f"unknown encoding {self.encoding!r}; give --encoding one such as gbk") from None
            try:
                yield text
            except UnicodeError as error:
                raise self._not_text() from error

    def _not_text(self) -> DataError:
        if self._binary_type:
            return self.error(None, f"is {self._binary_type}")
        advice = "name its encoding with --encoding (gbk, utf-16 or utf-16-le, say), or save it as plain text"
        return self.error(None, f"not {self.encoding} text; {advice}")

    @cached_property
    def _binary_type(self) -> str | None:
        types = (what for pattern, what in _BINARY_TYPES.items() if re.match(pattern, self.magic))
        what = next(types, None)
        return what and _OFFICE_TYPES.get(self.suffix, what)

    def _opening(self, text: str) -> str:
        """Text from the file's start, without a byte order mark. UTF-16 can pass for UTF-8, but is full of NULs."""
        if "\0" in text[:1000] or self._binary_type:
            raise self._not_text()
        return text.removeprefix("\ufeff")

    def read_start(self, characters: int, newline: str | None = None) -> str:
        """The first characters of the text, and perhaps one more."""
        with self._open_text(newline) as file:
            return self._opening(file.read(characters + 1))

    def read_bytes(self) -> bytes:
        """The whole file, unpacked."""
        content = io.BytesIO()
        with self._open_bytes() as file:
            while content.write(file.read(1 << 20)):
                self.check_unpacked(content.tell())
        return content.getvalue()

    def check_unpacked(self, size: int) -> None:
        """Refuse a file that swells out of all proportion when it is unpacked."""
        if size > (limit := max(MAX_UNPACKED_BYTES, MAX_UNPACKING_RATIO * self.path.stat().st_size)):
            raise self.error(None, f"unpacks to over the limit of {limit:,} bytes; unpack it first")

    def read_text(self) -> str:
        """The whole text."""
        try:
            return self._opening(self.read_bytes().decode(self.encoding))
        except (UnicodeError, LookupError) as error:
            raise self._not_text() from error

    def lines(self, keep_ends: bool = False) -> Iterator[tuple[int, str]]:
        """Every line with its number."""
        with self._open_text(newline="") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS + 3), ""), 1):
                line = self._opening(line) if number <= MAX_TITLE_LINES else line
                if len(bare := line.rstrip("\r\n")) > MAX_LINE_CHARACTERS:
                    raise self.error(number, f"over the limit of {MAX_LINE_CHARACTERS:,} characters a line; split it")
                yield number, line if keep_ends else bare

    @cached_property
    def magic(self) -> bytes:
        """The first bytes, once unpacked."""
        with self._open_bytes() as file:
            return file.read(8)

    @cached_property
    def head(self) -> str:
        """The start of the text, for telling layouts apart. Empty for Parquet."""
        return "" if self.suffix == ".parquet" else self.read_start(1 << 16)

    @cached_property
    def first_lines(self) -> list[tuple[int, str]]:
        """The first lines that are not blank, with their numbers."""
        numbered = enumerate(self.head.split("\n"), 1)
        return list(islice(((number, line) for number, line in numbered if line.strip()), 2 * MAX_TITLE_LINES))

    def mostly(self, pattern: str) -> bool:
        """Whether most of the first lines match, so that a damaged one does not hide the layout."""
        return 2 * sum(bool(re.fullmatch(pattern, line.strip())) for _, line in self.first_lines) > len(
            self.first_lines
        )

    @cached_property
    def holds_json(self) -> bool:
        """Whether the text looks like JSON objects, whatever the suffix."""
        return bool(re.match(r'\s*(\[\s*)?\{\s*"', self.head)) or self.mostly(r'\{".*')

    @cached_property
    def first_record(self) -> Row:
        """The first record, for telling layouts apart. Empty where the file holds no records."""
        if self.suffix not in RECORD_SUFFIXES and not self.holds_json:
            return {}
        with closing(self.records()) as records:  # Windows cannot replace a file that is still open
            return next(records, (0, {}))[1]

    def has_fields(self, *names: str) -> bool:
        """Whether the first record has all of these fields."""
        return all(name in self.first_record for name in names)

    def has_any_field(self, *names: str) -> bool:
        """Whether the first record has any of these fields."""
        return any(name in self.first_record for name in names)

    def records(self, on_error: OnError = None) -> Generator[tuple[int | str, Row], None, None]:
        """The records of JSON Lines, a JSON array, CSV or Parquet, with their places. Field names are lower-cased.

        With `on_error`, a bad record is passed to it and skipped. Damage to the file as a whole is always raised.
        """
        readers = {".parquet": self._parquet_records, **dict.fromkeys(TABLE_SUFFIXES, self._table_records)}
        for place, record in readers.get(self.suffix, self._json_records)():
            if not isinstance(record, DataError):
                try:
                    fields = named_fields(record, self.text_field)
                except DataError as error:
                    record = self.error(place, str(error))
                else:
                    yield place, fields
                    continue
            if on_error is None:
                raise record
            on_error(record)

    def _json_records(self) -> Iterator[tuple[int | str, Any]]:
        if re.match(r"\s*(\[|\{[ \t]*\n)", self.head):
            value = self._parse_json(self.read_text(), None)
            for index, record in enumerate(value if isinstance(value, list) else [value], 1):
                yield f"item {index}", record
        else:
            yield from ((number, self._parse_json(line, number)) for number, line in self.lines() if line.strip())

    def _parse_json(self, text: str, line: int | None) -> Any:
        """The value of one line or of the whole file, or the error for `records` to raise or report."""
        try:
            return parse_json(text.rstrip())
        except json.JSONDecodeError as error:
            near = text[max(0, error.pos - 15) : error.pos + 15]
            problem = f"not valid JSON ({error.msg} at column {error.colno}, near {near!r}); mend that line"
            return self.error(line or error.lineno, problem)
        except DataError as error:
            return self.error(line, str(error))

    def _parquet_records(self) -> Iterator[tuple[int | str, Any]]:
        import pyarrow.parquet as pq

        with self._open_bytes() as file:
            try:
                rows = (row for batch in pq.ParquetFile(file).iter_batches(1024) for row in batch.to_pylist())
                yield from ((f"row {index}", row) for index, row in enumerate(rows, 1))
            except (pa.ArrowException, OSError, ValueError) as error:
                raise self.error(None, f"not a whole Parquet file ({' '.join(str(error).split())})") from error

    def _table_records(self) -> Iterator[tuple[int | str, Any]]:
        known = re.compile(re.escape(self.text_field.strip().lower())) if self.text_field else COLUMN_NAME
        if (header := find_header(self.first_lines, known)) is None:
            advice = "add one, or name the text's column with --text-field"
            raise self.error(None, f"found no header row with the column {self.text_field or 'id or text'}; {advice}")
        line, separator, names = header
        if repeated := [name for name, times in Counter(names).items() if name and times > 1]:
            raise self.error(line, f"two columns are named {repeated[0]!r}; rename one")
        if self.suffix == ".tsv" and len(names) == 1:
            separator = "\t"
        for number, cells in table_rows(islice(self.lines(keep_ends=True), line, None), separator, len(names)):
            if cells is None:
                yield number, self.quote_error(number)
            elif not any(cell.strip() for cell in cells):
                continue
            elif len(cells) < len(names) or any(cell.strip() for cell in cells[len(names) :]):
                problem = f"{len(cells)} cells under a header of {len(names)}; check the row's quotes"
                yield number, self.error(number, problem)
            else:
                yield number, dict(zip(names, cells, strict=False))


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
