"""A run's folder. While the run lasts it holds checkpoints; a `config.json` at its top means a whole model."""

import json
import re
import shutil
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from transformers.utils import CONFIG_NAME, SAFE_WEIGHTS_NAME

from ..core.launch import is_main

LAST = "last"
STAGING_NAME = ".unfinished"  # marks a run that has begun; its model is saved in here first
STATE_NAME = "trainer_state.json"
_LOCK_NAME = ".training.lock"


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keep other runs out of the folder, and say so if its disk fills. The lock ends with the process."""
    if not is_main():
        yield
        return
    if folder.is_file():
        raise ValueError(f"{folder}: already exists, as a file; choose another --output-dir")
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK_NAME).acquire(blocking=False)
    except Timeout:
        raise ValueError(f"{folder}: another run is training into it; choose another --output-dir") from None
    try:
        with lock:
            yield
    except Exception as error:
        # torch and safetensors each have an error of their own for it.
        if "No space left" in str(error) or "os error 112" in str(error) or not shutil.disk_usage(folder).free:
            raise OSError(f"{folder}: the disk is full; make room, and add --resume-from-checkpoint") from error
        raise
    finally:
        with suppress(OSError):
            (folder / _LOCK_NAME).unlink(missing_ok=True)
            if is_new:
                folder.rmdir()  # only if the run left nothing


def starting_point(folder: Path, resume: str | None, processes: int) -> Path | None:
    """The checkpoint to go on from, if any. Refuses a folder in which a run would overwrite other work.

    Args:
        resume: A checkpoint, `LAST` for the folder's latest whole one, or None for a new run.
    """
    if (folder / CONFIG_NAME).exists():
        raise ValueError(f"{folder}: already exists and holds a model; choose another --output-dir or remove it")
    whole = [checkpoint for checkpoint in checkpoints(folder) if _is_whole(checkpoint)]
    interrupted = bool(whole) or (folder / STAGING_NAME).is_dir()
    is_used = any(path.name not in (STAGING_NAME, _LOCK_NAME) for path in folder.glob("*"))
    if is_used and not interrupted:
        raise ValueError(f"{folder}: already exists and is not empty; choose another --output-dir or remove it")
    if is_used and not resume:
        raise ValueError(f"{folder}: holds an unfinished run; add --resume-from-checkpoint to go on, or remove it")
    if not resume or (resume == LAST and not whole):
        return None
    chosen = whole[-1] if resume == LAST else Path(resume)
    if not _is_whole(chosen):
        raise ValueError(f"{resume}: not a whole checkpoint; give --resume-from-checkpoint alone for the last that is")
    if whole and not chosen.resolve().parent.samefile(folder):
        raise ValueError(f"{folder}: holds a run that {resume} is not from; choose another --output-dir")
    if (saved_by := len(_random_states(chosen))) != processes:
        warnings.warn(f"{chosen}: saved by {saved_by} processes, not {processes}; the result will differ", stacklevel=2)
    return chosen


def checkpoints(folder: Path) -> list[Path]:
    """Oldest first."""
    found = [path for path in folder.glob("checkpoint-*") if re.fullmatch(r"checkpoint-\d+", path.name)]
    return sorted(found, key=lambda path: int(path.name.removeprefix("checkpoint-")))


def _is_whole(checkpoint: Path) -> bool:
    """`Trainer` writes a checkpoint in place, its state last, and deletes an old one's files in any order."""
    try:
        json.loads((checkpoint / STATE_NAME).read_bytes())
    except (OSError, ValueError):
        return False
    random_states = _random_states(checkpoint)
    # Only a lone process leaves its number out of the name.
    has_all = (checkpoint / "rng_state.pth").exists() or len(random_states) > 1
    archives = [checkpoint / "optimizer.pt", checkpoint / "scheduler.pt", *random_states]
    return has_all and (checkpoint / SAFE_WEIGHTS_NAME).exists() and all(map(zipfile.is_zipfile, archives))


def _random_states(checkpoint: Path) -> list[Path]:
    return list(checkpoint.glob("rng_state*.pth"))


def publish(staging: Path) -> None:
    """Move a saved model up into the run's folder. Until the last move, nothing there can be loaded as a model."""
    folder = staging.parent
    if (folder / CONFIG_NAME).exists():
        raise FileExistsError(f"{folder}: another run has left its model there; this one's is in {staging}")
    for source in sorted(staging.iterdir(), key=lambda path: path.name == CONFIG_NAME):
        shutil.rmtree(folder / source.name, ignore_errors=True)  # left by a run that was killed here
        source.replace(folder / source.name)
    staging.rmdir()
