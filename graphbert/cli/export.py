"""Write a graph as GraphML, as node and edge CSV, or for Neo4j's importer."""

import argparse
import sys
from pathlib import Path

from datasets_scripts import read_table

from ..graph import EventGraph, write_csv, write_graphml, write_neo4j
from ._options import add_data_options, add_relation_option, data_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graph", help="a folder from graphbert graph")
    parser.add_argument("--output", required=True, help="a .graphml file, or a new folder for CSV files")
    add_relation_option(parser)
    parser.add_argument("--neo4j", action="store_true", help="write CSV for Neo4j's importer, with both relations")
    parser.add_argument("--chains", help="with --neo4j: add these chains' events, documents, participants and times")
    add_data_options(parser, split="train")


def run(args: argparse.Namespace) -> None:
    suffix = Path(args.output).suffix.lower()
    if suffix not in (("",) if args.neo4j else ("", ".graphml")):
        raise ValueError(f"{args.output}: give a .graphml file, or for CSV and Neo4j a folder's name without a suffix")
    if args.chains and not args.neo4j:
        raise ValueError("only the Neo4j export holds single events; add --neo4j, or leave --chains out")
    graph = EventGraph.load(args.graph).along(args.relation)
    if args.neo4j:
        chains = read_table(args.chains, "chains", **data_options(args)) if args.chains else None
        write_neo4j(graph, args.output, chains)
        print(f"Wrote nodes.csv and relationships.csv to {args.output}", file=sys.stderr)
    else:
        (write_graphml if suffix else write_csv)(graph, args.output)
        print(f"Wrote {graph.num_nodes:,} nodes and {graph.num_edges:,} edges to {args.output}", file=sys.stderr)
