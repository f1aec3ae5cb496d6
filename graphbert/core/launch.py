"""How this process was started. It needs no torch, so that a command without a model starts at once."""

import os
import sys
from pathlib import Path

# torchrun's and accelerate's, then those of the MPI launchers that accelerate knows.
_RANK_VARIABLES = ("RANK", "PMI_RANK", "OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK")


def started_as_command() -> bool:
    """Whether this process is `graphbert ...` or `python -m graphbert ...`, and not a program that imports us."""
    program = sys.argv[0] if sys.argv else ""
    if program == "-m":  # Python names the module only once it has imported the package.
        return sys.orig_argv[-len(sys.argv)] == "graphbert"
    return Path(program).name.lower() in ("graphbert", "graphbert.exe")


def is_main() -> bool:
    """Whether this is the first of the processes that were launched together, or the only one."""
    return next((os.environ[name] for name in _RANK_VARIABLES if name in os.environ), "0") in ("0", "-1")
