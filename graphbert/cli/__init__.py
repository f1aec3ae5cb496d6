"""The `graphbert` command: parsing and printing only.

Each public module here is a command: a docstring, `add_arguments(parser)` and `run(args)`. One that needs a parser of
its own defines `main(argv)` instead.
"""

import gc
import importlib
import io
import os
import pkgutil
import sys
import warnings
from collections.abc import Sequence
from importlib.metadata import version
from types import ModuleType

import datasets
import transformers

from .. import processes
from ._options import Parser, summary

SHARED_COMMANDS = ("train", "evaluate", "predict", "extract")


def main(argv: Sequence[str] | None = None) -> int:
    arguments = [str(argument) for argument in (sys.argv[1:] if argv is None else argv)]
    transformers.logging.disable_progress_bar()
    if not sys.stderr.isatty():
        datasets.disable_progress_bars()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # as the files are, whatever the locale
    warnings.formatwarning = lambda message, *_, **__: f"graphbert: warning: {message}\n"  # type: ignore[assignment]
    try:
        # Under `accelerate launch`, a command that does not share its work is run by the main process alone.
        if processes.is_main() or (arguments and arguments[0] in SHARED_COMMANDS):
            with processes.only_main_prints():
                _dispatch(arguments)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except (ValueError, OSError) as error:
        if os.environ.get("GRAPHBERT_TRACEBACK"):
            raise
        print(f"graphbert: error: {' '.join(str(error).splitlines())}", file=sys.stderr)
        return 1
    return 0


def program() -> int:
    """`main` for a process of its own."""
    gc.freeze()  # Or every full collection, and the exit, walks through all that torch and transformers imported.
    return main()


def _dispatch(arguments: list[str]) -> None:
    names = [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]
    if arguments and arguments[0] in names:
        command = _command(arguments[0])
        if hasattr(command, "main"):
            command.main(arguments[1:])
            return
        parser = Parser(prog=f"graphbert {arguments[0]}", description=command.__doc__)
        command.add_arguments(parser)
        command.run(parser.parse_intermixed_args(arguments[1:]))
        return
    parser = Parser(prog="graphbert", description="Find events in text and predict what happens next.")
    parser.add_argument("--version", action="version", version=version("graphbert"))
    listing = parser.add_subparsers(metavar="COMMAND")
    for name in names:
        listing.add_parser(name, help=summary(_command(name)))
    parser.parse_args(arguments or ["--help"])


def _command(name: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{name}")
