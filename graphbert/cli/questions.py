"""Cut cloze questions from chains."""

import argparse
import sys
from dataclasses import fields

from datasets_scripts import read_table, write_rows
from datasets_scripts.cloze import CUTS, DISTRACTORS, RULES, ClozeSettings, generate_questions
from datasets_scripts.output import require_rows_output

from ._options import add_data_options, data_options, positive_integer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("chains", help="a file, a folder or a known corpus")
    parser.add_argument("--output", required=True, help="a .jsonl, .jsonl.gz or .parquet file")
    parser.add_argument("--num-candidates", type=positive_integer, help="default: %(default)s")
    parser.add_argument("--min-context", type=positive_integer, help="shorter chains give no question")
    parser.add_argument("--max-context", type=positive_integer, help="default: %(default)s")
    parser.add_argument("--cut", choices=CUTS, help="which event is the answer (default: last)")
    parser.add_argument("--rules", choices=RULES, help="default: %(default)s")
    parser.add_argument(
        "--distractors", choices=DISTRACTORS, help="same-chain gives each of the kinds after it (default: %(default)s)"
    )
    parser.add_argument("--modal", action="store_true", help="also use events with a modality: possible, intended...")
    parser.add_argument("--seed", type=int, help="default: %(default)s")
    parser.set_defaults(**vars(ClozeSettings()))
    add_data_options(parser)


def run(args: argparse.Namespace) -> None:
    require_rows_output(args.output, args.chains, replaces="questions")
    settings = ClozeSettings(**{field.name: getattr(args, field.name) for field in fields(ClozeSettings)})
    chains = read_table(args.chains, "chains", **data_options(args))
    count = write_rows(generate_questions(chains, settings), args.output, "questions")
    print(f"Wrote {count:,} questions to {args.output}", file=sys.stderr)
