"""Write a graph as GraphML, or as node and edge CSV."""

import argparse
import sys
from pathlib import Path

from ..graph import EventGraph, write_csv, write_graphml


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graph", help="a folder from graphbert graph")
    parser.add_argument("--output", required=True, help="a .graphml file, or a new folder for nodes.csv and edges.csv")


def run(args: argparse.Namespace) -> None:
    write = {".graphml": write_graphml, "": write_csv}.get(Path(args.output).suffix.lower())
    if write is None:
        raise ValueError(f"{args.output}: give a .graphml file, or for CSV a folder's name without a suffix")
    graph = EventGraph.load(args.graph)
    write(graph, args.output)
    print(f"Wrote {graph.num_nodes:,} nodes and {graph.num_edges:,} edges to {args.output}", file=sys.stderr)
