"""Propose groups of predicates that mean the same, as a file to review and give to graphbert graph --synonyms."""

import argparse
import json
import sys
from pathlib import Path

from datasets_scripts import read_table
from datasets_scripts.output import atomic_output

from ..synonyms.grouping import ENCODER, ENTAILMENT_MODEL, propose_synonyms
from ._options import add_data_options, data_options, positive_integer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("chains", help="a file, a folder or a known corpus")
    parser.add_argument("--output", required=True, help="a new .json file")
    parser.add_argument(
        "--min-count", type=positive_integer, default=2, help="pass over rarer predicates (%(default)s)"
    )
    parser.add_argument("--lexicon", action="append", help="the senses of Chinese words (default: hownet)")
    parser.add_argument("--encoder", default=ENCODER, help="for Chinese (default: %(default)s)")
    parser.add_argument("--entailment-model", default=ENTAILMENT_MODEL, help="for English (default: %(default)s)")
    add_data_options(parser, split="train")


def run(args: argparse.Namespace) -> None:
    # An earlier file holds the user's review, so it is never replaced.
    if Path(args.output).suffix.lower() != ".json" or Path(args.output).exists():
        raise ValueError(f"{args.output}: name a .json file that does not exist yet")
    groups = propose_synonyms(
        read_table(args.chains, "chains", **data_options(args)),
        min_count=args.min_count,
        lexicon=args.lexicon or ["hownet"],
        encoder=args.encoder,
        entailment_model=args.entailment_model,
    )
    lines = (json.dumps({kept: others}, ensure_ascii=False)[1:-1] for kept, others in groups.items())
    with atomic_output(args.output) as temporary:
        temporary.write_text("{" + ",".join(f"\n  {line}" for line in lines) + "\n}\n", encoding="utf-8")
    print(f"Wrote {len(groups):,} groups to {args.output}. Delete the wrong ones before you use it.", file=sys.stderr)
