"""Score a model on labelled data, and print one JSON object of metrics with their 95% intervals.

With two models, it also gives their paired difference.
"""

import argparse
import json

from ..core import processes
from ..pipelines.evaluation import compare_models, evaluate_model
from ..pipelines.loading import load_pipeline
from ._options import add_data_options, add_model_options, data_options, model_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "models",
        nargs="+",
        metavar="model",
        help="one or two: a folder, a Hub id or ready weights, such as starter or detector-zh",
    )
    parser.add_argument("data", help="a file, a folder or a known corpus")
    add_data_options(parser, split="validation")
    add_model_options(parser)


def run(args: argparse.Namespace) -> None:
    if len(args.models) > 2:
        raise ValueError(f"found {len(args.models)} models before the data; give one, or two to compare")
    processes.join()
    pipes = [load_pipeline(model, **model_options(args)) for model in args.models]
    if len(pipes) == 1:
        report = evaluate_model(pipes[0], args.data, **data_options(args))
    else:
        report = compare_models(pipes[0], pipes[1], args.data, **data_options(args))
    print(json.dumps(report, ensure_ascii=False))
