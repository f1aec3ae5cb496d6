"""Rank what happens next, among given candidates or those that a graph proposes: yours, or a small bundled one.

An event is a sentence, words such as "X order soup" (X is the protagonist), or a JSON object with a predicate.
"""

import argparse
import sys

from datasets_scripts.events import event_text, normalize_events
from datasets_scripts.output import json_line
from datasets_scripts.values import Row

from ..graph import UNKNOWN, EventGraph
from ..graph.suggestions import RECENT_EVENTS, Suggester
from ..pipelines.loading import load_pipeline
from ._evidence import print_ranking
from ._options import add_model_options, add_relation_option, event_argument, model_options, positive_integer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "events", nargs="+", type=event_argument, metavar="EVENT", help="what has happened, oldest first"
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--candidate", action="append", type=event_argument, metavar="EVENT", help="give two or more")
    source.add_argument("--graph", metavar="DIR", help="take the candidates from this graph, and show its evidence")
    parser.add_argument("--model", default="starter", help="a folder, a Hub id, starter (the default) or starter-zh")
    parser.add_argument("--top-k", type=positive_integer, help="default: all the candidates, or 10 from a graph")
    parser.add_argument("--json", action="store_true", help="print JSON Lines")
    add_relation_option(parser)
    add_model_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.candidate and len(args.candidate) < 2:
        raise ValueError("nothing to choose among: give --candidate twice or more, or leave it out to get suggestions")
    if args.graph is None and args.relation != "sequence":
        raise ValueError("--relation needs --graph: the bundled graph has only sequences")
    question = {"context": args.events, "candidates": args.candidate}
    context = normalize_events(question, "context", 1)  # before the model takes its time to load
    graph: EventGraph | str | None = None if args.candidate else "starter"
    if args.graph is not None:
        graph = EventGraph.load(args.graph).along(args.relation)
    pipe = load_pipeline(args.model, task="next-event", **model_options(args))
    ranking = pipe(question, graph=graph, top_k=args.top_k)
    if graph is not None:
        _print_nodes(context[-RECENT_EVENTS:], pipe.suggester(graph))
    if args.json:
        sys.stdout.writelines(map(json_line, ranking))
    else:
        print_ranking(ranking)


def _print_nodes(context: list[Row], suggester: Suggester) -> None:
    for event in context:
        node = suggester.node_of(event)
        found = "not found in the graph" if node == UNKNOWN else f"taken as {suggester.graph.describe(node)!r}"
        print(f"{event_text(event)!r} is {found}", file=sys.stderr)
