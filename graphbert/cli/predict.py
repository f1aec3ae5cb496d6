"""Print a model's prediction for each row, as JSON Lines in input order."""

import argparse
import shutil
import sys
import tempfile

from datasets_scripts.output import json_line

from ..core import processes
from ..pipelines.loading import TASKS, load_pipeline
from ._options import add_data_options, add_model_options, data_options, model_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a folder, a Hub id or ready weights, such as starter or detector-zh")
    parser.add_argument("data", help="a file, a folder or a known corpus")
    parser.add_argument("--types", nargs="+", metavar="TYPE", help="for a detector: only these types or type sets")
    add_data_options(parser)
    add_model_options(parser)


def run(args: argparse.Namespace) -> None:
    processes.join()
    pipe = load_pipeline(args.model, **model_options(args))
    if args.types and pipe.task != "event-detection":
        raise ValueError(f"--types is for an event detector, and {args.model} is none; leave it out")
    options = data_options(args) | ({"types": args.types} if args.types else {})
    # Printed only once every row has its answer: a failure must not leave output that looks whole.
    refused = 0
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as answers:
        for row in TASKS[pipe.task].predict(pipe, args.data, **options):
            answers.write(json_line(row))
            refused += "error" in row
        answers.seek(0)
        shutil.copyfileobj(answers, sys.stdout)
    if refused:
        raise ValueError(f"the model cannot read {refused:,} of the rows; each has an error in place of its answer")
