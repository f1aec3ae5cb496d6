"""Score a model on labelled data, and print one JSON object of metrics."""

import argparse
import json

from ..core import processes
from ..pipelines.loading import TASKS, load_pipeline
from ._options import add_data_options, add_model_options, data_options, model_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a folder, a Hub id or 'starter'")
    parser.add_argument("data", help="a file, a folder or a known corpus")
    add_data_options(parser, split="validation")
    add_model_options(parser)


def run(args: argparse.Namespace) -> None:
    processes.join()
    pipe = load_pipeline(args.model, **model_options(args))
    print(json.dumps(TASKS[pipe.task].evaluate(pipe, args.data, **data_options(args)), ensure_ascii=False))
