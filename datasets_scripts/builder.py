"""The base of every builder: the readers' rows, in the `datasets` cache."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import datasets
import pyarrow as pa
from datasets.exceptions import DatasetGenerationError

from .features import FEATURES
from .files import Source, file_digest
from .layouts.annotation.brat import text_file
from .reading import checked_rows
from .schemas import tables_of
from .values import DataError, Row
from .writing import full_disk_named


@dataclass
class FilesConfig(datasets.BuilderConfig):
    """How to read the files: `format`, `encoding` and `text_field` are those of `load`."""

    format: str | None = None
    encoding: str = "utf-8"
    text_field: str | None = None

    def create_config_id(self, config_kwargs: dict[str, Any], custom_features: Any = None) -> str:
        """The cache's key. It follows the files' bytes and the readers' code, so that no edit gives stale rows."""
        paths = [Path(file) for files in (self.data_files or {}).values() for file in files]
        paths += [text for text in map(text_file, paths) if text and text.is_file()]
        digests = list(map(file_digest, paths))
        return super().create_config_id({**config_kwargs, "digests": [*digests, _code_digest()]}, custom_features)


class RowBuilder(datasets.ArrowBasedBuilder):
    """Builds the rows of one `kind`, which a subclass names, from `data_files` in any known layout."""

    BUILDER_CONFIG_CLASS = FilesConfig
    kind: ClassVar[str]

    @classmethod
    def from_files(cls, files: list[Path], **config: Any) -> datasets.Dataset:
        """The files' rows as one dataset. A bad row raises its own `DataError`."""
        # Given as resolved files: `datasets` would read brackets and stars in a name as a pattern.
        resolved = datasets.data_files.DataFilesList([str(file.absolute()) for file in files], [()] * len(files))
        with full_disk_named(config.get("cache_dir") or datasets.config.HF_DATASETS_CACHE, "move HF_DATASETS_CACHE"):
            builder = cls(data_files=datasets.data_files.DataFilesDict(train=resolved), **config)
            try:
                builder.download_and_prepare()
            except DatasetGenerationError as error:
                if isinstance(error.__cause__, ValueError | OSError | LookupError):
                    raise error.__cause__ from None
                raise
        return builder.as_dataset(split="train")

    def rows(self, sources: list[Source]) -> Iterator[Row]:
        """The files' checked rows, streamed."""
        return checked_rows(self.kind, sources, self.config.format)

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
        sources = [Source(Path(file), self.config.encoding, self.config.text_field) for file in files]
        yield from enumerate(self._tables(sources))

    def _tables(self, sources: list[Source]) -> Iterator[pa.Table]:
        return tables_of(self.rows(sources), self.kind)


@cache
def _code_digest() -> str:
    return "".join(file_digest(path) for path in sorted(Path(__file__).parent.rglob("*.py")))
