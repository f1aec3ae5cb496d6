"""From what a user names (a file, a folder or a corpus) to a dataset of our rows."""

import importlib
import os
import pkgutil
import re
import warnings
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import datasets

from .builder import RowBuilder
from .features import FEATURES, dataset_of
from .files import DataError, Source
from .layouts import UnknownTextError, find_layout
from .schemas import table_of
from .values import id_text

SPLIT_WORDS = {"train": "train", "validation": "validation", "valid": "validation", "val": "validation"}
SPLIT_WORDS |= {"dev": "validation", "test": "test"}


def load(
    data: str | os.PathLike[str],
    kind: str | Sequence[str] = (),
    *,
    split: str | None = None,
    format: str | None = None,
    encoding: str = "utf-8",
    **config: Any,
) -> datasets.Dataset:
    """Load a file, a folder or a known corpus. `kind_of` tells which kind of rows came back.

    Args:
        data: A path, the name of a folder under `GRAPHBERT_DATA`, or the name of a corpus with a public home.
        kind: The kind of rows wanted ("questions", "chains", ...), or several, best first. By default, any.
        split: Which split to take, where a folder or corpus holds several.
        format: The layout's name, where it should not be told from the fields.
        config: Options of the kind's builder.
    """
    if _local_path(str(data)) is None:  # A downloaded corpus is UTF-8, whatever the user's own files are.
        encoding = "utf-8"
    found_kind, files = find_files(data, kind, split=split, format=format, encoding=encoding)
    return builders()[found_kind].from_files(files, format=format, encoding=encoding, **config)


def as_dataset(rows: Any, kind: str) -> datasets.Dataset:
    """Rows in memory, checked and in the form that `load` gives them."""
    if isinstance(rows, datasets.Dataset) and rows.features == FEATURES[kind]:
        return rows
    normalize = builders()[kind]().normalize
    checked = ({**normalize(row), "id": id_text(row.get("id"), str(number))} for number, row in enumerate(rows))
    return dataset_of(table_of(checked, kind), kind)


def find_files(
    data: str | os.PathLike[str],
    kind: str | Sequence[str] = (),
    *,
    split: str | None = None,
    format: str | None = None,
    encoding: str = "utf-8",
) -> tuple[str, list[Path]]:
    """The kind of rows that `load` would give, and the files that it would read."""
    kinds = [kind] if isinstance(kind, str) else list(kind)
    by_kind: dict[str, list[Path]] = {}
    stand_ins: dict[str, list[Path]] = {}
    unknown = []
    for file in resolve_files(str(data), split):
        try:
            layout = find_layout(source := Source(file, encoding), kinds, format)
            # Stories can be read as unlabelled texts, but must not join the labelled ones in their folder.
            stands_in = layout.name == "unlabelled" and source.has_fields("sentences")
            (stand_ins if stands_in else by_kind).setdefault(layout.kind, []).append(file)
        except UnknownTextError as error:  # a folder may hold word vectors beside its rows, say
            unknown.append(error)
    by_kind = stand_ins | by_kind
    if not kinds and len(by_kind) > 1:
        raise DataError(f"{data}: holds {' and '.join(by_kind)}; name one of its files")
    found = next((wanted for wanted in kinds or by_kind if wanted in by_kind), None)
    if unknown and not (kinds and found):
        raise unknown[0]
    for passed_over in unknown:
        warnings.warn(f"passed over {passed_over}", stacklevel=3)
    if found:
        return found, by_kind[found]
    raise DataError(
        f"{data}: holds {' and '.join(by_kind) or 'no files'}, where {' or '.join(kinds) or 'rows'} are needed"
    )


def kind_of(dataset: datasets.Dataset) -> str:
    """Which of our kinds of rows a dataset holds, beside any further columns."""
    for kind, features in FEATURES.items():
        if all(dataset.features.get(name) == feature for name, feature in features.items()):
            return kind
    raise DataError(f"no kind of row has the columns {', '.join(dataset.column_names)}; read the data with load()")


@cache
def builders() -> dict[str, type[RowBuilder]]:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        importlib.import_module(f"{__package__}.{module.name}")
    return {builder.kind: builder for builder in RowBuilder.__subclasses__()}


def resolve_files(data: str, split: str | None) -> list[Path]:
    """The files of a path or of a known corpus, whatever they hold."""
    if found := _local_path(data):
        if os.path.isdir(found):
            return _folder_files(Path(found), split)
        if not os.path.isfile(found):
            raise DataError(f"{data}: not a regular file; save its contents to one first")
        return [Path(found)]
    for builder in builders().values():
        if data in builder.corpora:
            try:
                return builder.corpora[data](datasets.DownloadManager(dataset_name=data), split)
            except OSError as error:  # Its message is often the address alone.
                advice = "check the network, or give the path of your own copy"
                raise DataError(f"{data}: cannot download this corpus ({error}); {advice}") from error
    raise DataError(f"{data:.500}: no such file, folder or known corpus; check the path")


def _local_path(data: str) -> str | None:
    return next(filter(os.path.exists, [data, os.path.join(os.environ.get("GRAPHBERT_DATA", ""), data)]), None)


def _folder_files(folder: Path, split: str | None) -> list[Path]:
    """A folder's data files: all of them, or one split's where their names tell splits apart."""
    names = [file.relative_to(folder) for file in sorted(folder.rglob("*")) if file.is_file()]
    names = [name for name in names if not re.search(r"(^|/)(\.|readme\b|licen[cs]e\b)", name.as_posix().lower())]
    splits = {name: _split_in(name) for name in names}
    present = {found for found in splits.values() if found}
    # A split's name in one file among others ("train-ride.txt") is only a word.
    if len(present) < 2 or (split is None and None in splits.values()):
        return [folder / name for name in names]
    wanted = chosen_split(folder, split, present)
    chosen = [name for name in names if splits[name] == wanted]
    # Files named for the split at the top win over other copies of the corpus in subfolders.
    return [folder / name for name in [name for name in chosen if len(name.parts) == 1] or chosen]


def chosen_split(corpus: str | Path, split: str | None, present: Collection[str]) -> str:
    """Our name for the split that the user asked for, which must be one of `present`."""
    if (name := SPLIT_WORDS.get(split or "", "")) not in present:
        listed = ", ".join(one for one in dict.fromkeys(SPLIT_WORDS.values()) if one in present)
        raise DataError(f"{corpus}: holds the splits {listed}; choose one with --split")
    return name


def _split_in(name: Path) -> str | None:
    return next((SPLIT_WORDS[word] for word in re.findall("[a-z]+", str(name).lower()) if word in SPLIT_WORDS), None)
