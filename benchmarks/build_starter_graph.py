"""Rebuild the bundled graph from roc-mcnc's training chains: frequent short events, and no source sentence.

GRAPHBERT_DATA=... python benchmarks/build_starter_graph.py
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import pyarrow.compute as pc

import graphbert
from graphbert.graph import EventGraph, storage
from graphbert.graph.examples import SENTENCES, Examples
from graphbert.pipelines.next_event import STARTER_GRAPH

# An edge or an event that several stories share is no one story's text.
LEAST_EDGE_COUNT, LEAST_EVENT_COUNT, MOST_WORDS = 2, 3, 5

chains = graphbert.load("roc-mcnc", "chains", split="train")
with tempfile.TemporaryDirectory() as scratch:
    whole, small = Path(scratch, "whole"), Path(scratch, "small")
    EventGraph.from_chains(chains, "predicate", sentences=1).prune(LEAST_EDGE_COUNT).save(whole)
    contents = storage.read(whole, "the graph")
    words = pc.list_value_length(pc.utf8_split_whitespace(pc.field("text")))
    events = contents.examples.events.filter((pc.field("count") >= LEAST_EVENT_COUNT) & (words <= MOST_WORDS))
    small.mkdir()
    storage.save_keyed(replace(contents, examples=Examples(events, SENTENCES.empty_table(), 1)), small, sentences=False)
    STARTER_GRAPH.mkdir(exist_ok=True)
    for file in small.iterdir():
        (STARTER_GRAPH / file.name).write_bytes(file.read_bytes())
print(EventGraph.load(STARTER_GRAPH), f"with {len(events):,} whole events")
