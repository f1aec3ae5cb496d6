"""Count an event graph from chains, or read Li et al.'s, and save it."""

import argparse
import sys

from datasets_scripts.event_chains import EventChains
from datasets_scripts.event_graph import NODE_KEYS, EventGraphEdges
from datasets_scripts.loading import find_files
from datasets_scripts.output import require_free_folder

from ..graph import EventGraph
from ._options import add_data_options, data_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("chains", nargs="+", help="files or folders of chains, or Li et al.'s two files")
    parser.add_argument("--output", required=True, help="a new folder")
    parser.add_argument("--key", choices=NODE_KEYS, default="predicate", help="what makes two events the same node")
    add_data_options(parser, split="train")


def run(args: argparse.Namespace) -> None:
    require_free_folder(args.output)
    found = [find_files(data, ("chains", "edges"), **data_options(args)) for data in args.chains]
    files, reading = [file for _, files in found for file in files], {"format": args.format, "encoding": args.encoding}
    if found[0][0] == "edges":
        graph = EventGraph.from_edges(EventGraphEdges.from_files(files, key=args.key, **reading), args.key)
    else:
        graph = EventGraph.from_chains(EventChains.from_files(files, **reading), args.key)
    graph.save(args.output)
    print(f"Wrote {graph.num_nodes:,} nodes and {graph.num_edges:,} edges to {args.output}", file=sys.stderr)
