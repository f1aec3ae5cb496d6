"""Convert any known layout to graphbert's rows, or texts and their events for an annotation tool."""

import argparse
import sys
import warnings
from collections import Counter
from collections.abc import Iterator

from datasets_scripts.layouts.annotation import TOOLS, label_studio
from datasets_scripts.output import require_not_input, require_rows_output, write_annotations, write_rows
from datasets_scripts.reading import read_rows
from datasets_scripts.values import Row

from ._options import add_data_options, data_options

MOST_LISTED = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", help="a file, a folder or a known corpus")
    parser.add_argument("--output", required=True, help="a .jsonl, .jsonl.gz or .parquet file")
    parser.add_argument("--to", choices=TOOLS, help="write for this tool instead: .jsonl, .json, or a folder for brat")
    parser.add_argument("--text-field", metavar="NAME", help="the field that holds the text (default: text or content)")
    add_data_options(parser)


def run(args: argparse.Namespace) -> None:
    (require_not_input if args.to else require_rows_output)(args.output, args.data)
    left_out: Counter[str] = Counter()
    kind, rows = read_rows(
        args.data, ["triggers"] if args.to else [], text_field=args.text_field, left_out=left_out, **data_options(args)
    )
    in_meta: Counter[str] = Counter()
    if args.to:
        count = write_annotations(listed := list(rows), args.output, args.to)
        if args.to == label_studio.LAYOUT.name:
            print(label_studio.interface(listed))
    else:
        count = write_rows(_noting_meta(rows, in_meta), args.output, kind)
    if left_out:
        warnings.warn(f"rows of {kind} have no place for these, which are left out: {_listed(left_out)}", stacklevel=1)
    kept = f", with these fields under meta: {_listed(in_meta)}" if in_meta else ""
    print(f"Wrote {count:,} rows of {kind} to {args.output}{kept}", file=sys.stderr)


def _noting_meta(rows: Iterator[Row], names: Counter[str]) -> Iterator[Row]:
    for row in rows:
        names.update(list(row.get("meta") or ()))
        yield row


def _listed(counts: Counter[str]) -> str:
    more = f" and {len(counts) - MOST_LISTED:,} more" if len(counts) > MOST_LISTED else ""
    return ", ".join(f"{what} ({times:,})" for what, times in counts.most_common(MOST_LISTED)) + more
