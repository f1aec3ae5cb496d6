"""Grow a schema from a seed event, or list its nearest events."""

import argparse
import sys
from dataclasses import asdict

from datasets_scripts import load
from datasets_scripts.output import json_line, require_free_folder

from ..pipelines.loading import load_pipeline
from ..schemas.growing import ALPHA, BETA, GAMMA, MAX_SIZE, NEIGHBOURS, check_settings, grow_schema
from ..schemas.search import EventSearch, bare_event, is_saved_search
from ._options import add_data_options, add_device_option, data_options, event_argument, positive_integer

SETTINGS = ("alpha", "beta", "gamma", "k", "max_size", "min_count", "light_verbs")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="an event-tensor model: embedder, a folder or a Hub id")
    parser.add_argument("chains", help="a file, a folder or a known corpus; or a folder from --save")
    parser.add_argument(
        "--event",
        type=event_argument,
        action="append",
        default=[],
        help="'subject|predicate|object', words, or JSON; may be repeated",
    )
    parser.add_argument("--save", metavar="FOLDER", help="keep the embedded corpus, to give in place of the chains")
    parser.add_argument("--nearest", type=positive_integer, metavar="N", help="list the N nearest events instead")
    parser.add_argument("--alpha", type=float, default=ALPHA, help="least distance between predicates (%(default)s)")
    parser.add_argument("--beta", type=float, default=BETA, help="most distance to an entity (%(default)s)")
    parser.add_argument("--gamma", type=float, default=GAMMA, help="most mean distance to the schema (%(default)s)")
    parser.add_argument("-k", "--k", type=positive_integer, default=NEIGHBOURS, help="neighbours tried (%(default)s)")
    parser.add_argument("--max-size", type=positive_integer, default=MAX_SIZE, help="events in a schema (%(default)s)")
    parser.add_argument("--min-count", type=positive_integer, default=1, help="pass over rarer corpus events")
    parser.add_argument("--light-verbs", action="store_true", help="let a schema hold be, have, do, say, go and get")
    parser.add_argument("--json", action="store_true", help="print one JSON line for each seed")
    add_device_option(parser)
    add_data_options(parser, split="train")


def run(args: argparse.Namespace) -> None:
    if args.save:
        require_free_folder(args.save)
    elif not args.event:
        raise ValueError("give a seed with --event, or --save to only embed the chains")
    seeds = list(map(bare_event, args.event))
    check_settings(args.alpha, args.beta, args.gamma)
    pipe = load_pipeline(args.model, task="event-embedding", device=args.device)
    if is_saved_search(args.chains):
        search = EventSearch.load(pipe, args.chains)
    else:
        search = EventSearch(pipe, load(args.chains, "chains", **data_options(args)))
    if args.save:
        search.save(args.save)
        print(f"Wrote {len(search):,} distinct events to {args.save}", file=sys.stderr)
    results = []
    for seed in seeds:
        if args.nearest:
            neighbours = search.nearest(seed, args.nearest, min_count=args.min_count)
            row, text = {"event": seed, "nearest": list(map(asdict, neighbours))}, "\n".join(map(str, neighbours))
        else:
            schema = grow_schema(search, seed, **{name: getattr(args, name) for name in SETTINGS})
            row, text = schema.to_dict(), str(schema)
            if len(schema.events) == 1 < args.max_size:
                print("No neighbour passed the three rules; try a larger --gamma, --beta or --k.", file=sys.stderr)
        results.append(json_line(row) if args.json else f"{text}\n")
    sys.stdout.write(("" if args.json else "\n").join(results))
