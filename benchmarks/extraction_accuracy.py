"""How far the built-in resolver's chains agree with chains built from gold coreference.

    python benchmarks/extraction_accuracy.py [--split test]

Needs inscript, gum and litbank-events under GRAPHBERT_DATA. An event of the main protagonist's chain is right where
the gold chain has one at the same offset with the same role. Both sides share the parse, except where a row says not.
"""

import argparse
import os
import statistics
from pathlib import Path

from datasets_scripts.documents import stream_documents
from datasets_scripts.files import Row, Source
from graphbert.extraction import Extractor

LONG_CHAIN = 9
FIRST_PERSON_SHARE = 0.005  # of a text's words; below it a narrative counts as third-person


def inscript(root: Path, split: str) -> list[Row]:
    documents = []
    for number, story in Source(root / "inscript/inscript.jsonl.gz").records():
        if story["split"] != split:
            continue
        text, clusters = "", {}
        for word, _, head, _, _, entity in story["tokens"]:
            if entity is not None and head != "no":
                clusters.setdefault(entity, []).append([len(text), len(text) + len(word)])
            text += word + " "
        documents.append({"id": str(number), "text": text, "clusters": list(clusters.values())})
    return documents


def litbank(root: Path) -> list[str]:
    texts = []
    for file in sorted((root / "litbank-events").rglob("*.tsv*")):
        words = [line.partition("\t")[0] for _, line in Source(file).lines() if line.strip()]
        if words.count("I") < FIRST_PERSON_SHARE * len(words):
            texts.append(" ".join(words))
    return texts


def events(documents: list[Row], **dropped: None) -> set[tuple[str, int, str]]:
    chains = Extractor(chains="protagonist", min_events=1)(
        ({**document, **dropped} for document in documents), on_error=fail
    )
    return {(chain["id"], event["start"], event["role"]) for chain in chains for event in chain["events"]}


def fail(error: Exception) -> None:
    raise error


def report(name: str, found: set, gold: set) -> None:
    right = len(found & gold)
    precision, recall, f1 = right / len(found), right / len(gold), 2 * right / (len(found) + len(gold))
    print(f"{name:46} P {precision:.3f}  R {recall:.3f}  F1 {f1:.3f}  ({len(gold):,} gold events)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", default="test", help="of InScript")
    args, root = parser.parse_args(), Path(os.environ["GRAPHBERT_DATA"])

    stories = inscript(root, args.split)
    report(f"InScript {args.split}, {len(stories)} stories", events(stories, clusters=None), events(stories))

    gum = list(stream_documents(root / "gum"))
    gold = events(gum)
    report(f"GUM, {len(gum)} documents, gold parse", events(gum, clusters=None), gold)
    from_text = events(gum, clusters=None, tokens=None)
    report("GUM, spaCy's parse", from_text, events(gum, tokens=None))
    report("GUM, spaCy's parse against the gold parse", from_text, gold)

    texts = litbank(root)
    lengths = [len(chain["events"]) for chain in Extractor(chains="protagonist")(texts, on_error=fail)]
    long = sum(length >= LONG_CHAIN for length in lengths)
    print(f"LitBank, {len(texts)} third-person passages: {long} with a chain of {LONG_CHAIN} or more events", end="")
    print(f" (median {statistics.median(lengths):.0f})")


if __name__ == "__main__":
    main()
