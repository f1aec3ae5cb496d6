"""Convert any known layout to graphbert's rows."""

import argparse
import sys

from datasets_scripts import kind_of, load, write_rows
from datasets_scripts.output import require_rows_output

from ._options import add_data_options, data_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", help="a file, a folder or a known corpus")
    parser.add_argument("--output", required=True, help="a .jsonl, .jsonl.gz or .parquet file")
    add_data_options(parser)


def run(args: argparse.Namespace) -> None:
    require_rows_output(args.output, args.data)
    rows = load(args.data, **data_options(args))
    write_rows(rows, args.output)
    print(f"Wrote {len(rows):,} rows of {kind_of(rows)} to {args.output}", file=sys.stderr)
