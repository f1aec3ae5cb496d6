"""The two small files that every saved config, processor and tokenizer writes beside itself."""

import os
from pathlib import Path

from .subclasses import is_ours

# `Trainer` uploads its whole folder, but for what .gitignore names. Its pickled arguments hold the Hub token, and
# both files hold local paths. A checkpoint that the user asks it to push keeps its state, which resuming needs.
# The hashes of the training rows would let anyone test whether a text was among them.
TRAINING_ROWS_FILE = "training_rows.npy"
PRIVATE_FILES = ("training_args.bin", "/trainer_state.json", TRAINING_ROWS_FILE)


def write_side_files(part: object, folder: str | os.PathLike[str]) -> str:
    """Returns the name by which an `auto_map` finds the part's class.

    The module only imports the installed package, which registers its other classes and its pipelines.
    """
    ours = next(kind for kind in type(part).__mro__ if is_ours(kind))
    package = ours.__module__.partition(".")[0]
    Path(folder).mkdir(parents=True, exist_ok=True)
    Path(folder, f"{package}_classes.py").write_text(f"from {package} import *  # noqa: F403\n", encoding="utf-8")

    ignore_file = Path(folder, ".gitignore")
    lines = ignore_file.read_text(encoding="utf-8").splitlines() if ignore_file.exists() else []
    if missing := [name for name in PRIVATE_FILES if name not in lines]:
        ignore_file.write_text("\n".join([*lines, *missing, ""]), encoding="utf-8")
    return f"{package}_classes.{ours.__name__}"
