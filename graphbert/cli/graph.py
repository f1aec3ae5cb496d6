"""Count an event graph from chains, merge it with other graphs, and save it."""

import argparse
import sys
from pathlib import Path

from datasets_scripts.edges import NODE_KEYS
from datasets_scripts.finding import find_files
from datasets_scripts.output import require_free_folder
from datasets_scripts.reading import table_of_files

from ..graph import EventGraph
from ..graph.storage import SETTINGS_FILE
from ..graph.synonyms import read_synonyms
from ._options import add_data_options, data_options, positive_integer

DEFAULT_SENTENCES = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("chains", nargs="+", help="files or folders of chains, saved graphs, or Li et al.'s two files")
    parser.add_argument("--output", required=True, help="a new folder")
    parser.add_argument(
        "--key", choices=NODE_KEYS, help="what makes two events one node (default: a given graph's, or phrase)"
    )
    parser.add_argument("--min-count", type=positive_integer, help="drop edges counted less often")
    parser.add_argument("--synonyms", metavar="FILE", help='predicates to join, as in {"purchase": "buy"}')
    parser.add_argument(
        "--sentences",
        type=int,
        help=f"source sentences kept for each edge (default: {DEFAULT_SENTENCES}, or all of a given graph's; "
        "0 keeps only node keys and counts)",
    )
    parser.add_argument(
        "--modal", action="store_true", help="also count events with a modality: possible, intended, future..."
    )
    add_data_options(parser, split="train")


def run(args: argparse.Namespace) -> None:
    require_free_folder(args.output)
    if args.sentences is not None and args.sentences < 0:
        raise ValueError(f"--sentences is {args.sentences}; give 0 or more")
    synonyms = read_synonyms(args.synonyms, args.encoding) if args.synonyms else None
    saved = [data for data in args.chains if Path(data, SETTINGS_FILE).is_file()]
    graphs = [EventGraph.load(folder) for folder in saved]
    key = args.key or (graphs[0].key if graphs else None)
    if graphs and graphs[0].key != key:
        raise ValueError(f"{saved[0]}: is keyed by {graphs[0].key}; leave --key out")
    if uncounted := [data for data in args.chains if data not in saved]:
        graphs.append(_count(uncounted, key, args))
    graph = graphs[0].merge(*graphs[1:]) if len(graphs) > 1 else graphs[0]
    if synonyms is not None:
        before, graph = graph.nodes, graph.fold(synonyms)
        if graph.nodes == before:
            print(f"graphbert: warning: no word in {args.synonyms} is a predicate of this graph", file=sys.stderr)
    if args.min_count:
        graph = graph.prune(args.min_count)
    if args.sentences is not None:
        graph = graph.keep_sentences(args.sentences)
    graph.save(args.output)
    edges = f"{graph.num_edges:,} sequence edges and {graph.along('cause').num_edges:,} cause edges"
    print(f"Wrote {graph.num_nodes:,} nodes, {edges} to {args.output}", file=sys.stderr)


def _count(sources: list[str], key: str | None, args: argparse.Namespace) -> EventGraph:
    found = [find_files(data, ("chains", "edges"), **data_options(args)) for data in sources]
    kind, files = found[0][0], [file for _, files in found for file in files]
    table = table_of_files(kind, files, format=args.format, encoding=args.encoding)
    if kind == "edges":
        if key not in (None, "predicate"):
            raise ValueError("Li et al.'s graph is keyed by predicate; count what you merge with it by --key predicate")
        return EventGraph.from_edges(table)
    sentences = DEFAULT_SENTENCES if args.sentences is None else args.sentences
    return EventGraph.from_chains(table, key or "phrase", sentences, modal=args.modal)
