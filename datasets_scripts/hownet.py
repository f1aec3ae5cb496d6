"""The builder of lexicons: words, their senses, and each sense's sememes."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import datasets
from datasets import Dataset, DownloadManager

from .builder import GITHUB, FilesConfig, RowBuilder
from .files import Row
from .loading import find_files
from .output import write_rows
from .values import DataError, brief, checked_text

MAX_WORD_CHARACTERS = 10_000
PUBLIC_FILES = (
    "thunlp/SE-WRL-SAT/cdaeace402c920434fc106f7592d555382b50850/data/Word_Sense_Sememe_File.txt",
    "thunlp/sememe_prediction/f83c98bf09d164407d5ecb5d13e9820571b148f4/hownet.txt",
)


def _copy_in(folder: Path, public_file: str) -> Path | None:
    name = Path(public_file).name
    return next((path for path in (folder / name, folder / f"{name}.gz") if path.is_file()), None)


def fetch(public_file: str) -> Path:
    """One of the public files: the copy in the folder `hownet` under `GRAPHBERT_DATA`, or else a cached download."""
    if (root := os.environ.get("GRAPHBERT_DATA")) and (copy := _copy_in(Path(root, "hownet"), public_file)):
        return copy
    url = f"{GITHUB}/{public_file}"
    try:
        return Path(DownloadManager(dataset_name="hownet").download(url))
    except OSError as error:
        raise DataError(f"cannot download {url}; give a copy with --lexicon, or --lexicon none") from error


def _export_openhownet(manager: DownloadManager, split: str | None) -> list[Path]:
    try:
        import OpenHowNet

        with redirect_stdout(sys.stderr):
            dictionary = OpenHowNet.HowNetDict()
        words = sorted(word for word in dictionary.get_zh_words() if word.strip())
    except (ImportError, OSError, AttributeError) as error:  # without its data, it makes a dictionary with no fields
        advice = 'pip install ".[hownet]", then python -c "import OpenHowNet; OpenHowNet.download()"'
        raise DataError(f"openhownet: not installed, or without its data; run {advice}") from error

    def row(word: str) -> Row:
        # Senses come in set order, and once for each English translation.
        senses = {sense.Def: sense for sense in sorted(dictionary.get_sense(word, language="zh"), key=lambda s: s.No)}
        return {
            "word": word,
            "senses": [sorted(one.zh for one in sense.get_sememe_list()) for sense in senses.values()],
        }

    path = Path(datasets.config.DOWNLOADED_DATASETS_PATH, "openhownet.jsonl")
    write_rows(map(row, words), path)
    return [path]


def _names(value: object, what: str) -> list[str]:
    if not isinstance(value, list):
        raise DataError(f"{what} must be a list, found {brief(value)}")
    return [checked_text(name, f"each of {what}", MAX_WORD_CHARACTERS) for name in value]


@dataclass
class HowNetConfig(FilesConfig):
    """`utf8_files` are read as UTF-8 whatever the `encoding`, so that the public files combine with a user's own."""

    utf8_files: tuple[str, ...] = ()


class HowNet(RowBuilder):
    """A lexicon, `{word, senses: [[sememe]], names}`. `names` are the senses' keys in a vector file, if it has any.

    Files combine: a word takes its senses from the first file that tells the most of them apart.
    """

    BUILDER_CONFIG_CLASS = HowNetConfig
    kind = "lexicon"
    corpora = {"hownet": lambda manager, split: list(map(fetch, PUBLIC_FILES)), "openhownet": _export_openhownet}

    def normalize(self, row: Row) -> Row:
        word, senses = row.get("word"), row.get("senses") or [[]]
        word = checked_text(str(word) if type(word) is int else word, "'word'", MAX_WORD_CHARACTERS).strip()
        if not word or "\0" in word:
            raise DataError(f"'word' must be text, found {brief(word)}; check the row")
        if not isinstance(senses, list):
            raise DataError(f"'senses' must be a list of lists of sememes, found {brief(senses)}")
        senses = [[sememe.replace(" ", "_") for sememe in _names(sense, "a sense's sememes")] for sense in senses]
        names = _names(row.get("names") or [], "'names'")
        return {"word": word, "senses": senses, "names": names or None}

    def _file_rows(self, file: str) -> Iterator[Row]:
        reader = HowNet() if file in self.config.utf8_files else self
        return RowBuilder.rows(reader, [file])

    def rows(self, files: list[str]) -> Iterator[Row]:
        merged: dict[str, Row] = {}
        for row in (row for file in files for row in self._file_rows(file)):
            if (known := merged.setdefault(row["word"], row)) is row:
                continue
            kept, other = sorted([known, row], key=lambda one: (-len(one["senses"]), not any(one["senses"])))
            if len(kept["senses"]) == len(other["senses"]):
                kept["names"] = kept["names"] or other["names"]
            merged[row["word"]] = kept
        return iter(merged.values())


def load_lexicon(sources: Sequence[str | os.PathLike[str]] = ("hownet",), encoding: str = "utf-8") -> Dataset:
    """The combined lexicon of files, folders, "hownet" (the public files) and "openhownet"."""
    files: list[Path] = []
    public: list[Path] = []
    for source in map(Path, sources):
        # A folder with the public files holds others too, which are no lexicons.
        copies = [copy for name in PUBLIC_FILES if (copy := _copy_in(source, name))]
        if not copies and str(source) in HowNet.corpora and not source.is_file():
            copies = HowNet.corpora[str(source)](DownloadManager(), None)
        public += copies
        files += copies or find_files(source, "lexicon", encoding=encoding)[1]
    return HowNet.from_files(files, encoding=encoding, utf8_files=tuple(str(file.absolute()) for file in public))
