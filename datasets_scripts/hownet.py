"""The builder of lexicons: words, their senses, and each sense's sememes."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from datasets import Dataset

from .builder import FilesConfig, RowBuilder
from .corpora import CORPORA, HOWNET_FILES, hownet_copy
from .files import Source
from .finding import find_files
from .values import Row


@dataclass(kw_only=True)
class HowNetConfig(FilesConfig):
    """`utf8_files` are read as UTF-8 whatever the `encoding`, so that the public files combine with a user's own."""

    utf8_files: tuple[str, ...] = ()


class HowNet(RowBuilder):
    """A lexicon, `{word, senses: [[sememe]], names}`. `names` are the senses' keys in a vector file, if it has any.

    Files combine: a word takes its senses from the first file that tells the most of them apart.
    """

    BUILDER_CONFIG_CLASS = HowNetConfig
    kind = "lexicon"

    def rows(self, sources: list[Source]) -> Iterator[Row]:
        """One entry for each word."""
        utf8 = self.config.utf8_files
        return super().rows([replace(one, encoding="utf-8") if str(one.path) in utf8 else one for one in sources])


def load_lexicon(sources: Sequence[str | os.PathLike[str]] = ("hownet",), encoding: str = "utf-8") -> Dataset:
    """The combined lexicon of files, folders, "hownet" (the public files) and "openhownet"."""
    files: list[Path] = []
    public: list[Path] = []
    for source in map(Path, sources):
        # A folder with the public files holds others too, which are no lexicons.
        copies = [copy for name in HOWNET_FILES if (copy := hownet_copy(source, name))]
        if not copies and str(source) in ("hownet", "openhownet") and not source.is_file():
            copies = CORPORA[str(source)](None)
        public += copies
        files += copies or find_files(source, "lexicon", split="all", encoding=encoding)[1]
    return HowNet.from_files(files, encoding=encoding, utf8_files=tuple(str(file.absolute()) for file in public))
