"""Write a graph as one HTML page to explore offline."""

import argparse
import sys

from ..graph import EventGraph, write_explorer
from ._options import add_relation_option, page_name


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graph", help="a folder from graphbert graph")
    parser.add_argument("--output", required=True, type=page_name, help="an .html file")
    add_relation_option(parser)


def run(args: argparse.Namespace) -> None:
    note = write_explorer(EventGraph.load(args.graph).along(args.relation), args.output)
    print(f"Wrote {args.output}: {note}", file=sys.stderr)
