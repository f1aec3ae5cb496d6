"""From what a user names (a file, a folder or a corpus) to the files to read."""

import os
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from .corpora import CORPORA
from .files import Source
from .layouts import UnknownTextError, find_layout
from .layouts.annotation.brat import text_file
from .schemas import SCHEMAS
from .splits import check_named_path, files_of_split
from .values import DataError

# Hidden files, Office's lock files, and "readme.md" or "LICENSE-MIT", but not "license-renewal.txt".
_NOT_DATA = re.compile(
    r"(\.|~\$).*|(?i:(readme|licen[cs]e)(([._-](en|zh|cn))*\.(txt|md|rst))?)"
    r"|(README|LICEN[CS]E)(\.(?!json|csv|tsv|parquet).*|[-_][^a-z]*(\.txt|\.md)?)"
)


def find_files(
    data: str | os.PathLike[str],
    kind: str | Sequence[str] = (),
    *,
    split: str | None = None,
    format: str | None = None,
    encoding: str = "utf-8",
    text_field: str | None = None,
) -> tuple[str, list[Path]]:
    """The kind of rows that `load` would give, and the files that it would read."""
    kinds = [kind] if isinstance(kind, str) else list(kind)
    if mistyped := [name for name in kinds if name not in SCHEMAS]:
        raise DataError(f"unknown kind of rows {mistyped[0]!r}; choose from {', '.join(SCHEMAS)}")
    by_kind: dict[str, list[Path]] = {}
    stand_ins: dict[str, list[Path]] = {}
    unknown = []
    files = resolve_files(data, split)
    if "triggers" in kinds or not kinds:
        files = _without_brat_parts(files)
    for file in files:
        try:
            layout = find_layout(source := Source(file, encoding, text_field), kinds, format)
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
    if not found:
        held, needed = " and ".join(by_kind) or "no files", " or ".join(kinds) or "rows"
        raise DataError(f"{data}: holds {held}, where {needed} are needed")
    if by_kind[found] != files and (folder := local_path(data)):
        # Without the files of other kinds, the names may tell a split after all.
        return found, files_of_split(folder, by_kind[found], split)
    return found, by_kind[found]


def _without_brat_parts(files: list[Path]) -> list[Path]:
    """A .ann file brings its own text, and a collection's settings are no data."""
    texts = set(filter(None, map(text_file, files)))
    return [file for file in files if not (file in texts or (texts and file.suffix == ".conf"))]


def resolve_files(data: str | os.PathLike[str], split: str | None) -> list[Path]:
    """The files of a path or of a known corpus, whatever they hold."""
    if path := local_path(data):
        check_named_path(path, split)
        if path.is_dir():
            return files_of_split(path, folder_files(path), split)
        if not path.is_file():
            raise DataError(f"{data}: not a regular file; save its contents to one first")
        return [path]
    if str(data) in CORPORA:
        return CORPORA[str(data)](split)
    raise DataError(f"{data!s:.500}: no such file, folder or known corpus; check the path")


def local_path(data: str | os.PathLike[str]) -> Path | None:
    """The file or folder of that name, here or else under `GRAPHBERT_DATA`."""
    paths = data, os.path.join(os.environ.get("GRAPHBERT_DATA", ""), data)
    return next((Path(path) for path in paths if os.path.exists(path)), None)


def encoding_of(data: str | os.PathLike[str], given: str) -> str:
    """A downloaded corpus is UTF-8, whatever the user's own files are."""
    return given if local_path(data) else "utf-8"


def folder_files(folder: Path) -> list[Path]:
    """A folder's files at any depth, without hidden ones, READMEs and licences."""
    return sorted(_walk(folder, set()))


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    seen.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if not path.is_dir():
            if path.is_file() and not _NOT_DATA.fullmatch(path.name):
                yield path
        elif not path.name.startswith(".") and path.resolve() not in seen:  # a link may lead back
            yield from _walk(path, seen)
