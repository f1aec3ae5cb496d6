"""Rebuild the ready `embedder`: extract the chains, ask the teacher, train, retrofit the words, and pack.

GRAPHBERT_DATA=... python benchmarks/tensor_build.py WORK_DIR [--output graphbert/ready/embedder]

It needs spaCy's small English model and WordNet, with its `index.sense` (Debian: wordnet-base, wordnet-sense-index).
Each step's result is kept in WORK_DIR and used again.
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from tensor_synonyms import retrofitted

from datasets_scripts import load, write_rows
from datasets_scripts.documents import stream_documents
from graphbert.core.word_vectors import CONTINUATION, split_words
from graphbert.extraction import Extractor
from graphbert.models.event_tensor import IndexedChains, MeanEncoder, WordVectors, recipe
from graphbert.models.event_tensor.teacher import TEACHER_EVENTS, Lesson
from graphbert.models.event_tensor.vector_sources import DEFAULT_ENCODER
from graphbert.pipelines.loading import load_pipeline
from graphbert.ready.embedders import FOLDER, pack
from graphbert.training.runs import run
from graphbert.training.settings import has_fast_bf16, resolve

RECIPE = recipe.RECIPES["event-tensor"]
WORDNET = Path("/usr/share/wordnet/index.sense")
SENTENCES_TOGETHER, CASIE_DOCUMENTS = 8, 300
CORPORA = ["maven-part", "casie", "geneva", "propbank-ewt", "e-care", "roc-mcnc"]


def documents(corpus: str) -> list[dict]:
    if corpus == "e-care":
        rows = load(corpus, split="train").to_list()
        pairs = ([*row["context"], row["candidates"][row["label"]]] for row in rows)
        return [{"sentences": [event["text"] for event in pair]} for pair in pairs]
    texts = [document["text"] for document in stream_documents(corpus, split="train")]
    if corpus == "casie":
        return [{"text": text} for text in texts[:CASIE_DOCUMENTS]]
    starts = range(0, len(texts), SENTENCES_TOGETHER)
    return [{"sentences": texts[start : start + SENTENCES_TOGETHER]} for start in starts]


def all_chains() -> Iterator[dict]:
    for corpus in CORPORA[:-1]:
        named = [row | {"id": f"{corpus}-{number}"} for number, row in enumerate(documents(corpus))]
        yield from Extractor(chains="document", min_events=1)(named)
    yield from load(CORPORA[-1], "chains", split="train")


def chains_file(work: Path) -> Path:
    if not (path := work / "chains.jsonl").is_file():
        write_rows(all_chains(), path)
    return path


def vocabulary(encoder: MeanEncoder, triples: list[tuple[str, str, str]], wordnet: Path) -> list[str]:
    """The encoder's words and pieces, the chains' words that occur twice, and those that WordNet has seen in use."""
    ids = encoder.tokenizer.get_vocab()
    own = [word for word in sorted(ids, key=ids.get) if word.removeprefix(CONTINUATION).isalnum() or len(word) == 1]
    counts = Counter(word for triple in triples for word in split_words(" ".join(triple)))
    repeated = [word for word, count in counts.most_common() if count > 1]
    senses = [line.split() for line in wordnet.read_text(encoding="utf-8").splitlines()]
    used = sorted(key.partition("%")[0] for key, _, _, count in senses if int(count))
    return list(filter(str.isascii, dict.fromkeys([*own, *filter(str.isalpha, [*repeated, *used])])))


def ask_teacher(work: Path, wordnet: Path) -> None:
    chains = IndexedChains(load(chains_file(work), "chains"))
    distinct = chains.triples()
    triples = [distinct[index] for chain in chains.chains for index in chain]
    encoder = MeanEncoder(DEFAULT_ENCODER, torch.bfloat16 if has_fast_bf16(use_cpu=True) else torch.float32)
    words = vocabulary(encoder, triples, wordnet)
    vectors = WordVectors(words, encoder([word.removeprefix(CONTINUATION) for word in words]).half())
    lesson = Lesson.from_teacher(encoder, triples, vectors, TEACHER_EVENTS, seed=0)
    save_file({"words": vectors.vectors.half(), "events": lesson.vectors.half()}, work / "lesson.safetensors")
    texts = {"words": words, "events": lesson.events, "near": lesson.near}
    (work / "lesson.json").write_text(json.dumps(texts), encoding="utf-8")


@cache
def sources(work: Path, wordnet: Path) -> tuple[WordVectors, Lesson]:
    if not (work / "lesson.json").is_file():
        ask_teacher(work, wordnet)
    texts, vectors = json.loads((work / "lesson.json").read_bytes()), load_file(work / "lesson.safetensors")
    return WordVectors(texts["words"], vectors["words"]), Lesson(texts["events"], vectors["events"], texts["near"])


def trained(work: Path, name: str, wordnet: Path = WORDNET, **changes: object) -> Path:
    """The folder of a model from `graphbert train event-tensor`, with these changes to its defaults."""
    if not (work / name / "config.json").is_file():
        vectors, lesson = sources(work, wordnet)
        given = {"train": chains_file(work), "output_dir": work / name, "save_strategy": "no"} | changes
        options, args = resolve(RECIPE, given)
        train = partial(recipe.train, sources=(vectors, lesson if options.has_teacher() else None))
        with redirect_stdout(sys.stderr):
            run(replace(RECIPE, train=train), options, args)
    return work / name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--output", type=Path, default=FOLDER)
    parser.add_argument("--wordnet", type=Path, default=WORDNET)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    pipe = load_pipeline(str(trained(args.work, "three-way", args.wordnet)), device="cpu")
    table = pipe.model.get_input_embeddings().weight
    table.data = retrofitted(table.data, pipe.processor.tokenizer.get_vocab(), args.wordnet.parent)
    pipe.model.config.provenance = {"data": CORPORA, "vectors": [DEFAULT_ENCODER]}
    del pipe.model.config.auto_map  # It names a file that only a checkpoint has.
    pack(pipe.model, pipe.processor, args.output)


if __name__ == "__main__":
    main()
