"""Show what follows, precedes or causes an event in a graph, or the likeliest path to another."""

import argparse
import sys

from datasets_scripts.events import Event
from datasets_scripts.output import json_line

from ..graph import UNKNOWN, EventGraph
from ..graph.event_graph import RANKINGS
from ..graph.matching import listed
from ._evidence import print_sentences
from ._options import add_relation_option, event_argument, positive_integer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graph", help="a folder from graphbert graph")
    parser.add_argument(
        "event", type=event_argument, help='a sentence, words ("X order soup"), a node\'s key (order_subj) or JSON'
    )
    direction = parser.add_mutually_exclusive_group()
    direction.add_argument("--before", action="store_true", help="what precedes it, rather than what follows")
    direction.add_argument(
        "--to", type=event_argument, metavar="EVENT", help="the likeliest path from it to this event"
    )
    add_relation_option(parser)
    parser.add_argument(
        "--rank",
        choices=RANKINGS,
        default="lift",
        help="by how much likelier here than anywhere (default), or by count",
    )
    parser.add_argument("--top-k", type=positive_integer, default=10)
    parser.add_argument("--json", action="store_true", help="print JSON Lines")


def run(args: argparse.Namespace) -> None:
    graph = EventGraph.load(args.graph).along(args.relation)
    start = _describe(graph, args.event)
    before, after = ("Causes of", "Effects of") if args.relation == "cause" else ("Before", "After")
    if args.to is not None:
        title, steps = f"From {start} to {_describe(graph, args.to)}", graph.path(args.event, args.to)
    elif args.before:
        title, steps = f"{before} {start}, by {args.rank}", graph.predecessors(args.event, args.top_k, args.rank)
    else:
        title, steps = f"{after} {start}, by {args.rank}", graph.successors(args.event, args.top_k, args.rank)
    print(f"{title}:" if steps else f"{title}: nothing in this graph", file=sys.stderr)
    for step in steps:
        if args.json:
            sys.stdout.write(json_line(step))
        else:
            print(f"{step['share']:6.1%}  {step['event']}  ({step['count']:,.10g}×, lift {step['lift']:.1f})")
            print_sentences(step["sentences"], indent=10)


def _describe(graph: EventGraph, event: Event) -> str:
    if (node := graph.find(event)) == UNKNOWN:
        near = graph.near(event)
        advice = f"it has {listed(near)}" if near else "search it with graphbert explore, or ask graphbert next"
        raise ValueError(f"{event!r} is not in the graph; {advice}")
    return repr(graph.describe(node))
