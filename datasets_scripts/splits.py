"""Telling training, validation and test files apart by their names."""

import re
import warnings
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from .values import DataError

ALL = "all"
SPLITS = ("train", "validation", "test")
_SPLIT_OF_WORD = {
    **{split: split for split in SPLITS},
    **{"training": "train", "valid": "validation", "val": "validation", "dev": "validation", "testing": "test"},
}
_WORD = f"(?P<word>{'|'.join(_SPLIT_OF_WORD)})"
_ANYWHERE = re.compile(rf"(?<![a-z]){_WORD}(?![a-z])")
# All of a name, or of a part between dots, but for numbers: "train/a", "chains.train.jsonl", "train-2-of-4.parquet".
_ALONE = re.compile(rf"(?<![^/.]){_WORD}(?:[-_ \d]|of)*(?![^/.])")


def chosen_split(corpus: str | Path, split: str | None, present: Collection[str]) -> str:
    """Our name for the split that the user asked for, which must be one of `present`."""
    if (name := _SPLIT_OF_WORD.get(split or "", "")) not in present:
        listed = ", ".join(one for one in SPLITS if one in present)
        held = f"the splits {listed}" if len(present) > 1 else f"only the split {listed}"
        lacking = f", and no {name}" if name else ""
        raise DataError(f"{corpus}: holds {held}{lacking}; choose one with --split, or name a file")
    return name


def check_named_path(path: Path, split: str | None) -> None:
    """Refuse an unknown split, and the test split of a file or folder that is itself named for another.

    Training and validation are the commands' defaults, which give way to a path that the user names.
    """
    if split not in (None, ALL, *_SPLIT_OF_WORD):
        raise DataError(f"unknown split {split!r}; choose from {', '.join(SPLITS)} or {ALL}")
    match = _ALONE.search(path.name.lower()) or (path.is_file() and _ANYWHERE.search(path.name.lower()))
    if match and _SPLIT_OF_WORD.get(split or "") == "test" != (named := _SPLIT_OF_WORD[match["word"]]):
        raise DataError(f"{path}: is named for the split {named}, not test; name the test data, or leave --split out")


def files_of_split(folder: Path, files: list[Path], split: str | None) -> list[Path]:
    """Those of a folder's files that are in `split`, or all of them where their names tell no splits."""
    names = {file: file.relative_to(folder).as_posix().lower() for file in files}
    matches = {file: match for file, name in names.items() if (match := _ALONE.search(name) or _ANYWHERE.search(name))}
    splits = {file: _SPLIT_OF_WORD[match["word"]] for file, match in matches.items()}
    present, unnamed = set(splits.values()), [file for file in files if file not in splits]
    is_certain = any(match.re is _ALONE for match in matches.values()) or _any_are_twins(matches.values())
    # Beside "cafe.txt", the words in "train-ride.txt" and "driving-test.txt" are only words.
    if split == ALL or not present or (unnamed and not is_certain) or (split is None and len(present) == 1):
        return files
    if split is None:
        held = f"the splits {', '.join(one for one in SPLITS if one in present)}"
        raise DataError(f"{folder}: holds {held}; choose one with --split, or read every file with --split {ALL}")
    wanted = chosen_split(folder, split, present)
    if present == {"train"}:
        return files
    chosen = [file for file in splits if splits[file] == wanted]
    types = {_file_type(file) for file in chosen if file.parent == folder}
    copies = {file for file in chosen if types and _file_type(file) not in types}
    _passed_over(unnamed, "no split is named")
    _passed_over(
        sorted(copies), f"taken for another copy of the corpus, being in a subfolder and not {min(types or ' ')}"
    )
    _passed_over([] if is_certain else [file for file in splits if splits[file] != wanted], "named for another split")
    return [file for file in chosen if file not in copies]


def _any_are_twins(matches: Collection[re.Match[str]]) -> bool:
    """Whether two names hold different splits, after the same words or with nothing else but numbers different."""
    splits = defaultdict(set)
    for match in matches:
        before, after = match.string[: match.start()], match.string[match.end() :]
        rest = before if before[-1:] not in ("", "/") else before + re.sub(r"\d", "", after.partition(".")[0])
        splits[rest].add(_SPLIT_OF_WORD[match["word"]])
    return any(len(found) > 1 for found in splits.values())


def _file_type(file: Path) -> str:
    return Path(file.name.lower().removesuffix(".gz")).suffix


def _passed_over(files: list[Path], reason: str) -> None:
    if files:
        more = f" and {len(files) - 3:,} more" if len(files) > 3 else ""
        warnings.warn(f"passed over {', '.join(map(str, files[:3]))}{more}: {reason}", stacklevel=2)
