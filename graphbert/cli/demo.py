"""A tour on bundled, model-written stories: rank next events, build and ask a graph, and detect events."""

import argparse
from pathlib import Path

from datasets_scripts import load

from .. import sample
from ..extraction import Extractor
from ..extraction.spacy_parser import MissingParserError
from ..graph import EventGraph, write_explorer
from ..pipelines.loading import load_pipeline
from ..ready.detectors import load_detector
from ._evidence import print_ranking
from ._options import page_name

QUESTIONS = [
    {
        "context": ["Lena's car would not start.", "She opened the hood and saw a loose cable.", "She tightened it."],
        "candidates": ["She baked a cake for her aunt.", "The engine started at once.", "Her team lost the final."],
    },
    {
        "context": ["Omar trained for the marathon all winter.", "On race day he felt strong.", "He kept a fast pace."],
        "candidates": ["He returned the sofa to the store.", "The soup was too salty.", "He finished in first place."],
    },
    {
        "context": ["X enter restaurant", "X read menu", "X order steak", "X eat meal"],
        "candidates": ["X board plane", "X plant tree", "X leave tip", "X fail exam"],
    },
]
OPEN_CONTEXT = ["X feel dizzy", "X call nurse", "X drive to hospital"]
NEWS = {
    "en": "A storm destroyed the bridge, and the army sent engineers to the town.",
    "zh": "今晨，一家书店起火，店员救出了一名顾客。",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--output", type=page_name, default="graphbert-demo.html", help="the explorer page (default: %(default)s)"
    )
    parser.add_argument("--model", default="starter", help="a folder, a Hub id or starter (the default)")


def run(args: argparse.Namespace) -> None:
    pipe = load_pipeline(args.model, task="next-event")
    _heading("1. What happens next? (X is the protagonist)")
    for question, ranking in zip(QUESTIONS, pipe(QUESTIONS), strict=True):
        print(f"\n{' → '.join(question['context'])}")
        print_ranking(ranking)

    _heading("2. A graph of the sample stories")
    graph = _sample_graph()
    note = write_explorer(graph, args.output)
    print(f"{note} To explore them, open {Path(args.output).absolute()}")

    _heading("3. What happens next, with the graph proposing the candidates?")
    print(" → ".join(OPEN_CONTEXT))
    print_ranking(pipe({"context": OPEN_CONTEXT}, graph=graph, top_k=3))

    _heading("4. Events and their arguments. The first run downloads the Chinese backbone, 410 MB")
    for language, sentence in NEWS.items():
        print(f"\n{sentence}")
        for event in load_detector(language)(sentence):
            arguments = "; ".join(f"{argument['role']}: {argument['text']}" for argument in event["arguments"])
            print(f"{event['score']:6.1%}  {event['trigger']}  {event['type']}  {arguments}".rstrip())


def _heading(text: str) -> None:
    print(f"\n== {text}", flush=True)


def _sample_graph() -> EventGraph:
    try:
        chains = Extractor().to_dataset(sample.STORIES)
        print(f"Extracted {len(chains)} chains from the raw text.")
    except MissingParserError as missing:
        chains = load(sample.CHAINS)
        print(f"Read {len(chains)} ready-made chains. To start from the raw text: {missing}")
    return EventGraph.from_chains(chains, sentences=3)
