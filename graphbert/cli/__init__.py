"""The `graphbert` command: parsing and printing only.

Each command is a module here with `add_arguments(parser)` and `run(args)`, or with `main(argv)` if it needs a parser of
its own. Only the chosen one is imported.
"""

import importlib
import io
import logging
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from types import ModuleType
from typing import NamedTuple

from ..core.launch import is_main
from ..core.speedups import lasting_objects
from ._options import Parser


class Command(NamedTuple):
    summary: str
    uses_model: bool = False
    shares_work: bool = False  # among the processes of `accelerate launch`; any other command runs in the first alone


COMMANDS = {
    "demo": Command("take a tour on bundled stories", uses_model=True),
    "extract": Command("extract event chains from documents", uses_model=True, shares_work=True),
    "graph": Command("count an event graph from chains"),
    "synonyms": Command("propose predicates to merge in a graph", uses_model=True),
    "query": Command("show what follows or precedes an event in a graph"),
    "explore": Command("write a graph as a page to explore offline"),
    "export": Command("write a graph as GraphML or CSV"),
    "next": Command("rank what happens next", uses_model=True),
    "schema": Command("grow a schema from a seed event", uses_model=True),
    "convert": Command("convert a known layout to graphbert's rows"),
    "questions": Command("cut cloze questions from chains"),
    "train": Command("train a model", uses_model=True, shares_work=True),
    "evaluate": Command("score a model, or compare two", uses_model=True, shares_work=True),
    "predict": Command("print a model's prediction for each row", uses_model=True, shares_work=True),
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    arguments = [str(argument) for argument in (sys.argv[1:] if argv is None else argv)]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # as the files are, whatever the locale
    warnings.formatwarning = lambda message, *_, **__: f"graphbert: warning: {message}\n"  # type: ignore[assignment]
    try:
        if not arguments or arguments[0] not in COMMANDS:
            _overview(arguments)
        elif is_main():
            _run(*arguments)
        elif COMMANDS[arguments[0]].shares_work:
            with _silence():
                _run(*arguments)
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
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_DATASETS_DISABLE_PROGRESS_BARS", "1")
    if len(sys.argv) > 1 and sys.argv[1] in COMMANDS:
        with lasting_objects():
            _imported(sys.argv[1])
    return main()


def _overview(arguments: list[str]) -> None:
    from importlib.metadata import version

    parser = Parser(prog="graphbert", description="Find events in text and predict what happens next.")
    parser.add_argument("--version", action="version", version=version("graphbert"))
    listing = parser.add_subparsers(metavar="COMMAND")
    for name, command in COMMANDS.items():
        listing.add_parser(name, help=command.summary)
    parser.parse_args(arguments or ["--help"])


def _imported(name: str) -> ModuleType:
    if COMMANDS[name].uses_model:
        import transformers

        from ..models import families  # noqa: F401

        transformers.logging.disable_progress_bar()
    return importlib.import_module(f"{__name__}.{name}")


def _run(name: str, *arguments: str) -> None:
    module = _imported(name)
    if hasattr(module, "main"):
        module.main(list(arguments))
        return
    parser = Parser(prog=f"graphbert {name}", description=module.__doc__)
    module.add_arguments(parser)
    module.run(parser.parse_intermixed_args(arguments))


@contextmanager
def _silence() -> Iterator[None]:
    with open(os.devnull, "w", encoding="utf-8") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
        logging.disable(logging.WARNING)
        try:
            yield
        finally:
            logging.disable(logging.NOTSET)
