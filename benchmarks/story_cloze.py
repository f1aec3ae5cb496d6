"""The shared GraphBERT on Story Cloze 2016: trained on four fifths of its validation set, and chosen on the rest.

GRAPHBERT_DATA=... python benchmarks/story_cloze.py MODEL_DIR [--control] [flags of graphbert train]
graphbert evaluate MODEL_DIR story-cloze --split test
"""

import argparse
import sys
import tempfile
from pathlib import Path

import graphbert
from datasets_scripts import write_rows
from graphbert.cli import main

SETTINGS = (
    "--backbone FacebookAI/roberta-base --shared --no-fresh-questions --num-train-epochs 3 "
    "--learning-rate 3e-5 --per-device-train-batch-size 16 --warmup-steps 0.1 --eval-strategy epoch"
)

parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
parser.add_argument("output")
parser.add_argument("--control", action="store_true", help="hide every context, to see what the endings give away")
options, flags = parser.parse_known_args()
rows = graphbert.load("story-cloze", "questions", split="validation").to_list()
if options.control:
    rows = [row | {"context": ["X"]} for row in rows]
with tempfile.TemporaryDirectory() as folder:
    train, held_back = Path(folder, "story-cloze-train.jsonl"), Path(folder, "story-cloze-held-back.jsonl")
    write_rows((row for index, row in enumerate(rows) if index % 5), train)
    write_rows(rows[::5], held_back)
    data = ["--train", str(train), "--validation", str(held_back), "--output-dir", options.output]
    sys.exit(main(["train", "graphbert", *data, *SETTINGS.split(), *flags]))
