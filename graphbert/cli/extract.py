"""Extract event chains from English or Chinese documents.

An interrupted run resumes when the same command is given again. A bad document is reported and skipped.
"""

import argparse
import sys

from tqdm import tqdm

from datasets_scripts import DataError

from ..core import processes
from ..core.launch import is_main
from ..extraction import Extractor, extract_to_file
from ..extraction.chains import GROUPINGS
from ..extraction.jobs import serve_extraction
from ._options import add_data_options, data_options, positive_integer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("documents", help="a .txt, .jsonl, .csv, .parquet or .conllu file, or a folder of them")
    parser.add_argument("--output", required=True, help="a .jsonl, .jsonl.gz or .parquet file")
    parser.add_argument("--parser", metavar="SPACY_MODEL", help="default: the small model of each document's language")
    parser.add_argument("--triggers", metavar="MODEL", help="a TLNN model that picks and types the events")
    parser.add_argument(
        "--chains",
        choices=GROUPINGS,
        help="a chain for the main participant (the default), for each one, or of all events (with --triggers)",
    )
    parser.add_argument("--min-events", type=positive_integer, default=2, help="of a chain (default: 2)")
    parser.add_argument("--workers", type=positive_integer, help="processes (default: one a core, for a large input)")
    parser.add_argument("--strict", action="store_true", help="stop at a bad document, rather than skip it")
    add_data_options(parser)


def _skip(error: DataError) -> None:
    tqdm.write(f"graphbert: skipped: {error}", file=sys.stderr)


def _stop(error: DataError) -> None:
    raise error


def run(args: argparse.Namespace) -> None:
    processes.join()
    launched = processes.count() > 1
    if launched and args.workers:
        raise ValueError("under accelerate launch, --num_processes sets the processes; leave --workers out")
    extractor = Extractor(args.parser, args.triggers, args.chains, args.min_events)
    if not is_main():
        serve_extraction(extractor)
        return
    report = extract_to_file(
        args.documents,
        args.output,
        extractor,
        workers="launched" if launched else args.workers,
        on_error=_stop if args.strict else _skip,
        **data_options(args),
    )
    notes = {
        "done by an earlier run": report.resumed,
        f"without a chain of {args.min_events} events": report.without_chain,
        "skipped as bad": report.failed,
    }
    remarks = "".join(f"; {count:,} {note}" for note, count in notes.items() if count)
    print(
        f"Wrote {report.chains:,} chains of {report.events:,} events to {args.output} "
        f"({report.documents:,} documents{remarks})",
        file=sys.stderr,
    )
