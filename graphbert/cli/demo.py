"""A tour on bundled, model-written stories: rank next events, build and ask a graph, and detect Chinese events."""

import argparse
from pathlib import Path

import torch
from transformers import Pipeline, pipeline, set_seed

import tlnn
from datasets_scripts import load

from .. import sample
from ..extraction import Extractor
from ..extraction.spacy_parser import MissingParserError
from ..graph import EventGraph, write_explorer
from ..pipelines.loading import load_pipeline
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
NEW_SENTENCE = "一家书店今晨起火，店员救出了一名受伤的顾客。"
TOY_STEPS = 60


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

    _heading("4. Events in Chinese")
    detector = _toy_detector()
    print(NEW_SENTENCE)
    for event in detector(NEW_SENTENCE):
        print(f"{event['score']:6.1%}  {event['trigger']}  {event['type']}  [{event['start']}:{event['end']}]")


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


def _toy_detector() -> Pipeline:
    rows = load(sample.TRIGGERS, "triggers").to_list()
    print(
        f"Training a TLNN on {len(rows)} sentences. It is a toy: see `graphbert train tlnn` for a real one.", flush=True
    )
    set_seed(0)
    words = sorted({row["text"][event["start"] : event["end"]] for row in rows for event in row["events"]})
    tokenizer = tlnn.TLNNTokenizer.from_texts([row["text"] for row in rows], words)
    config = tlnn.TLNNConfig.for_tokenizer(tokenizer, tlnn.group_types(rows))
    model, batch = tlnn.TLNNForTokenClassification(config), tlnn.DataCollatorForTLNN(tokenizer, config)(rows)
    optimizer = torch.optim.AdamW(model.train().parameters(), lr=1e-2)
    for _ in range(TOY_STEPS):
        model(**batch).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    return pipeline("event-detection", model=model.eval(), tokenizer=tokenizer)
