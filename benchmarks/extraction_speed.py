"""Extraction beside spaCy's parse alone, or with --memory the peak memory at 2,000 and at 10,000 documents.

    python benchmarks/extraction_speed.py [--memory]

Needs rocstories, casie and cec under GRAPHBERT_DATA. Extraction is timed from file to file through the command
line, in one process, with the model loaded.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import redirect_stderr
from io import StringIO
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import spacy
from timing import median_seconds

from datasets_scripts import write_rows
from datasets_scripts.documents import full_text, stream_documents
from graphbert.cli import main as command
from graphbert.extraction.spacy_parser import SpacyParser

CORPORA = {"rocstories": (250, "en_core_web_sm"), "casie": (30, "en_core_web_sm"), "cec": (25, "zh_core_web_sm")}


def sample(corpus: str, size: int, path: Path) -> list[str]:
    documents = stream_documents(Path(os.environ["GRAPHBERT_DATA"], corpus), split="train")
    texts = [full_text(document) for document in islice(documents, size)]
    write_rows(({"text": text} for text in texts), path)
    return texts


def speed(corpus: str, size: int, model: str, folder: Path) -> None:
    texts = sample(corpus, size, folder / "in.jsonl")
    stock = spacy.load(model)
    with patch("graphbert.extraction.spacy_parser.use_numpy_blas"):
        own_blas = SpacyParser(model)
    arguments = ["extract", str(folder / "in.jsonl"), "--output", str(folder / "out.jsonl"), "--workers", "1"]

    def extract() -> None:
        if command(arguments):
            sys.exit("extraction failed")

    jobs = {
        "spaCy": lambda: list(stock.pipe(texts)),
        "extract": extract,
        "own BLAS": patch("graphbert.extraction.extractor.load_parser", lambda _: own_blas)(extract),
    }
    with redirect_stderr(StringIO()):
        seconds = median_seconds(jobs, rounds=3)
    print(f"{corpus}: {size / seconds['extract']:.0f} documents a second")
    print(f"  {seconds['spaCy'] / seconds['extract']:.2f} of nlp.pipe's speed")
    print(f"  {seconds['spaCy'] / seconds['own BLAS']:.2f} with spaCy's own matrix library")


def memory(size: int, folder: Path) -> None:
    sample("rocstories", size, folder / "in.jsonl")
    arguments = ["extract", folder / "in.jsonl", "--output", folder / "out.jsonl", "--workers", "1"]
    _, status, usage = os.wait4(subprocess.Popen([sys.executable, "-m", "graphbert", *arguments]).pid, 0)
    if status:
        sys.exit("extraction failed")
    print(f"{size:,} documents: peak {usage.ru_maxrss / 1024:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memory", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if args.memory:
            for size in (2_000, 10_000):
                memory(size, Path(folder))
        else:
            for corpus, (size, model) in CORPORA.items():
                speed(corpus, size, model, Path(folder))


if __name__ == "__main__":
    main()
