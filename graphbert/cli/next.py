"""Rank what happens next, among given candidates or those that a graph proposes.

An event is a sentence, words such as "X order soup" (X is the protagonist), or a JSON object with a predicate.
"""

import argparse
import sys

from datasets_scripts.events import normalize_events
from datasets_scripts.output import json_line

from ..graph import EventGraph
from ..pipelines.loading import load_pipeline
from ._evidence import print_ranking
from ._options import add_model_options, event_argument, model_options, positive_integer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "events", nargs="+", type=event_argument, metavar="EVENT", help="what has happened, oldest first"
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--candidate", action="append", type=event_argument, metavar="EVENT", help="give two or more")
    source.add_argument("--graph", metavar="DIR", help="take the candidates from this graph, and show its evidence")
    parser.add_argument("--model", default="starter", help="a folder, a Hub id or starter (the default)")
    parser.add_argument("--top-k", type=positive_integer, help="default: all the candidates, or 10 from a graph")
    parser.add_argument("--json", action="store_true", help="print JSON Lines")
    add_model_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.graph is None and len(args.candidate or ()) < 2:
        raise ValueError("nothing to choose among: give --candidate twice or more, or --graph DIR to take them from")
    question = {"context": args.events, "candidates": args.candidate}
    normalize_events(question, "context", 1)  # before the model takes its time to load
    graph = None if args.graph is None else EventGraph.load(args.graph)
    pipe = load_pipeline(args.model, task="next-event", **model_options(args))
    ranking = pipe(question, graph=graph, top_k=args.top_k)
    if args.json:
        sys.stdout.writelines(map(json_line, ranking))
    else:
        print_ranking(ranking)
