"""Rebuild a set like roc-mcnc from your copy of ROCStories, with graphbert's own extractor.

    python benchmarks/rebuild_roc_mcnc.py ROCStories_2016.csv ROCStories_2017.csv --output roc-mcnc-rebuilt

A story's split is the SHA-1 of its lower-cased letters a-z, modulo 20: 0 is test, 1 validation and the rest train.
A question is a chain's last event, after the 4 to 8 before it, among 4 answers to other questions.
"""

import argparse
import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

from datasets_scripts import DataError, load, write_rows
from datasets_scripts.cloze import ClozeSettings, generate_questions
from datasets_scripts.documents import full_text, stream_documents
from datasets_scripts.files import Row
from graphbert.extraction import Extractor, extract_to_file

SPLITS = ("train", "validation", "test")


def letters_of(story: Row) -> str:
    return re.sub("[^a-z]", "", full_text(story).lower())


def split_of(story: Row) -> str:
    return {0: "test", 1: "validation"}.get(int(hashlib.sha1(letters_of(story).encode()).hexdigest(), 16) % 20, "train")


def stories(files: list[str], split: str) -> Iterator[Row]:
    """The stories of one split, each once: the two releases overlap."""
    seen = set()
    for story in (story for file in files for story in stream_documents(file)):
        if isinstance(story, DataError):
            raise story
        if split_of(story) == split and letters_of(story) not in seen:
            seen.add(letters_of(story))
            yield story


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stories", nargs="+", help="ROCStories' CSV files, or {id, sentences} rows")
    parser.add_argument("--output", required=True, type=Path, help="a folder")
    parser.add_argument("--splits", nargs="+", choices=SPLITS, default=SPLITS)
    args = parser.parse_args(argv)
    for split in args.splits:
        chains = args.output / f"chains.{split}.jsonl.gz"
        report = extract_to_file(stories(args.stories, split), chains, Extractor(chains="protagonist"), workers=None)
        questions = list(generate_questions(load(chains), ClozeSettings(min_context=4, max_context=8)))
        write_rows(questions, args.output / f"questions.{split}.jsonl.gz")
        print(f"{split}: {report.documents:,} stories, {report.chains:,} chains, {len(questions):,} questions")


if __name__ == "__main__":
    try:
        main()
    except ValueError as error:
        raise SystemExit(f"error: {error}") from None
