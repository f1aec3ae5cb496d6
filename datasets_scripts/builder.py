"""The base of every builder: files in any known layout become checked rows."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import datasets
import pyarrow as pa
from datasets.exceptions import DatasetGenerationError

from .features import FEATURES
from .files import DataError, Row, Source
from .layouts import find_layout
from .schemas import tables_of
from .values import id_text

GITHUB = "https://raw.githubusercontent.com"


@dataclass
class FilesConfig(datasets.BuilderConfig):
    """`format` names the files' layout where it should not be told from their fields."""

    format: str | None = None
    encoding: str = "utf-8"

    def create_config_id(self, config_kwargs: dict[str, Any], custom_features: Any = None) -> str:
        # The cache follows the files' bytes and the readers' code, so that an edit to either never gives stale rows.
        digests = [_digest(Path(file)) for files in (self.data_files or {}).values() for file in files]
        return super().create_config_id({**config_kwargs, "digests": [*digests, _code_digest()]}, custom_features)


class RowBuilder(datasets.ArrowBasedBuilder):
    """Subclasses set `kind`, and check one row in `normalize`."""

    BUILDER_CONFIG_CLASS = FilesConfig
    kind: ClassVar[str]
    # Corpora with a public home: name -> function of (download manager, split or None) that gives the local files.
    corpora: ClassVar[dict[str, Callable[[datasets.DownloadManager, str | None], list[Path]]]] = {}

    def normalize(self, row: Row) -> Row:
        """The row in the shape of its kind, or a ValueError that says what is wrong with it."""
        raise NotImplementedError

    @classmethod
    def from_files(cls, files: list[Path], **config: Any) -> datasets.Dataset:
        # Given as resolved files: `datasets` would read brackets and stars in a name as a pattern.
        resolved = datasets.data_files.DataFilesList([str(file.absolute()) for file in files], [()] * len(files))
        builder = cls(data_files=datasets.data_files.DataFilesDict(train=resolved), **config)
        try:
            builder.download_and_prepare()
        except DatasetGenerationError as error:
            if isinstance(error.__cause__, ValueError | OSError | LookupError):
                raise error.__cause__ from None
            raise
        return builder.as_dataset(split="train")

    def rows(self, files: list[str]) -> Iterator[Row]:
        """The files' checked rows, streamed. A row without an id gets its position, from 0."""
        position = 0
        for file in files:
            source = Source(Path(file), self.config.encoding)
            layout = find_layout(source, [self.kind], self.config.format)
            if layout.kind != self.kind:
                raise source.error(None, f"holds {layout.kind}, where {self.kind} are needed")
            for place, raw in layout.read(source):
                try:
                    row = self.normalize(raw)
                except ValueError as error:
                    raise source.error(place, str(error)) from error
                if "id" in FEATURES[self.kind]:
                    row["id"] = id_text(raw.get("id"), str(position))
                position += 1
                yield row
        if not position:
            raise DataError(f"{', '.join(files)}: found no rows")

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(description=self.__doc__ or "", features=FEATURES[self.kind])

    def _split_generators(self, dl_manager: datasets.DownloadManager) -> list[datasets.SplitGenerator]:
        if not self.config.data_files:
            raise DataError(f"{type(self).__name__} needs data_files")
        return [
            datasets.SplitGenerator(name=split, gen_kwargs={"files": tuple(files)})
            for split, files in self.config.data_files.items()
        ]

    def _generate_tables(self, files: tuple[str, ...]) -> Iterator[tuple[int, pa.Table]]:
        yield from enumerate(tables_of(self.rows(list(files)), self.kind))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _code_digest() -> str:
    return "".join(_digest(path) for path in sorted(Path(__file__).parent.rglob("*.py")))
