"""Writing that leaves either the whole result or nothing."""

import errno
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .values import Row


@contextmanager
def atomic_output(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path for a file or folder, and move it to `path` when the block ends without an error.

    A file is replaced, and keeps its permissions. A folder that holds anything never is: see `require_free_folder`.
    Close what you opened before the block ends, since Windows cannot move an open file.
    """
    target = Path(path).absolute()
    with full_disk_named(path, "write elsewhere"):
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent, ignore_cleanup_errors=True) as staging:
            yield (temporary := Path(staging, target.name))
            if target.is_file():
                shutil.copymode(target, temporary)
            elif target.is_dir() and temporary.is_dir():
                target.rmdir()  # Windows moves nothing onto a folder, even an empty one.
            try:
                temporary.replace(target)
            except PermissionError as error:
                raise OSError(f"{path}: cannot be replaced; close any program that has it open") from error


@contextmanager
def full_disk_named(path: str | os.PathLike[str], advice: str) -> Iterator[None]:
    """Say where the disk ran full, which the system's own error does not."""
    try:
        yield
    except OSError as error:
        # `datasets` reports any such error as a missing data file, with the real one as its context.
        code = error.errno or getattr(error.__context__, "errno", None)
        if code not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise OSError(f"{path}: no room to write ({os.strerror(code)}); free some space, or {advice}") from error


def json_line(row: Row) -> str:
    """A row as one line of JSON Lines."""
    return json.dumps(row, ensure_ascii=False) + "\n"
