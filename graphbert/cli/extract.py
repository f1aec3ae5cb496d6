"""Extract event chains from English or Chinese documents.

An interrupted run resumes when the same command is given again. A bad document is reported and skipped: the rest are
written, and the exit status is 1.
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
from ._options import add_data_options, add_device_option, data_options, positive_integer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("documents", help="a .txt, .md, .jsonl, .csv, .docx, .pdf, .html... file, or a folder of them")
    parser.add_argument(
        "--output",
        required=True,
        help="chains as .jsonl, .jsonl.gz or .parquet, or a row for each event as any .csv or as *events.parquet",
    )
    parser.add_argument("--text-field", metavar="NAME", help="the field or column that holds a row's text")
    parser.add_argument("--parser", metavar="SPACY_MODEL", help="default: the small model of each document's language")
    parser.add_argument("--triggers", metavar="MODEL", help="an event detector that picks and types the events")
    parser.add_argument(
        "--chains",
        choices=GROUPINGS,
        help="one chain of all a document's events (the default), its main participant's, or one for each participant",
    )
    parser.add_argument("--min-events", type=positive_integer, help="of a chain (default: 1 for a document's, else 2)")
    parser.add_argument("--workers", type=positive_integer, help="processes (default: one a core, for a large input)")
    parser.add_argument("--strict", action="store_true", help="stop at a bad document, rather than skip it")
    add_device_option(parser)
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
    extractor = Extractor(args.parser, args.triggers, args.chains, args.min_events, device=args.device)
    if not is_main():
        serve_extraction(extractor)
        return
    report = extract_to_file(
        args.documents,
        args.output,
        extractor,
        workers="launched" if launched else args.workers,
        on_error=_stop if args.strict else _skip,
        text_field=args.text_field,
        **data_options(args),
    )
    notes = {
        "done by an earlier run": report.resumed,
        "without a chain": report.without_chain,
        "skipped as bad": report.failed,
    }
    remarks = "".join(f"; {count:,} {note}" for note, count in notes.items() if count)
    print(
        f"Wrote {report.chains:,} chains of {report.events:,} events to {args.output} "
        f"({report.documents:,} documents{remarks})",
        file=sys.stderr,
    )
    if report.failed:
        raise DataError(f"skipped {report.failed:,} of {report.documents:,} documents; the rest are in {args.output}")
