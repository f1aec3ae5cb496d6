"""Extraction beside spaCy's parse alone, or with --memory the peak memory at 2,000 and at 20,000 documents.

    python benchmarks/extraction_speed.py [--memory]

Needs rocstories, mcscript and cec under GRAPHBERT_DATA. Extraction is timed from file to file through the command
line, in one process, with the model loaded. "Tuned" spaCy is the very model object that extraction uses.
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

import spacy
from timing import median_seconds

from datasets_scripts import write_rows
from datasets_scripts.documents import full_text, stream_documents
from graphbert.cli import main as command
from graphbert.extraction import Extractor
from graphbert.extraction.extractor import load_parser
from graphbert.extraction.spacy_parser import BATCH_SIZE

CORPORA = {"rocstories": (250, "en_core_web_sm"), "mcscript": (50, "en_core_web_sm"), "cec": (25, "zh_core_web_sm")}


def sample(corpus: str, size: int, path: Path) -> list[str]:
    texts = [full_text(document) for document in islice(stream_documents(corpus, split="train"), size)]
    write_rows(({"text": text} for text in texts), path)
    return texts


def speed(corpus: str, size: int, model: str, folder: Path) -> None:
    texts = sample(corpus, size, folder / "in.jsonl")
    stock, tuned = spacy.load(model), load_parser(model).model
    arguments = ["extract", str(folder / "in.jsonl"), "--output", str(folder / "out.jsonl"), "--workers", "1"]
    jobs = {
        "stock": lambda: list(stock.pipe(texts)),
        "tuned": lambda: list(tuned.pipe(texts, batch_size=BATCH_SIZE)),
        "python": lambda: list(Extractor()(texts)),
        "command": lambda: command(arguments) and sys.exit("extraction failed"),
    }
    with redirect_stderr(StringIO()):
        seconds = median_seconds(jobs, rounds=3)
    print(f"{corpus}: {size / seconds['command']:.0f} documents a second")
    for ours in ("command", "python"):
        ratios = (f"{seconds[name] / seconds[ours]:.2f} of {name} spaCy's speed" for name in ("tuned", "stock"))
        print(f"  {ours:8}", ", ".join(ratios))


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
            for size in (2_000, 20_000):
                memory(size, Path(folder))
        else:
            for corpus, (size, model) in CORPORA.items():
                speed(corpus, size, model, Path(folder))


if __name__ == "__main__":
    main()
