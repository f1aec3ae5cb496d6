"""Train event vectors with the defaults of `graphbert train event-tensor`, and grow a schema.

python examples/train_event_tensor.py CHAINS OUTPUT_DIR [--vectors FILE]
"""

import argparse

from transformers import pipeline

import graphbert

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("chains", help="chains, or a file of subject|predicate|object lines")
parser.add_argument("output_dir")
parser.add_argument("--vectors", help="a GloVe or word2vec text file, or a spaCy model (default: from an encoder)")
parser.add_argument("--seed-event", default="police|catch|robber")
args = parser.parse_args()

graphbert.train("event-tensor", train=args.chains, vectors=args.vectors, output_dir=args.output_dir)

pipe = pipeline("event-embedding", model=args.output_dir)
search = graphbert.EventSearch(pipe, graphbert.load(args.chains, "chains", split="train"))
print(*search.nearest(args.seed_event, 5), sep="\n")
print(graphbert.grow_schema(search, args.seed_event))
