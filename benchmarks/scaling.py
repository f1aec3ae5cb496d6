"""CPU time and peak memory at a usual size and at ten times that: `python benchmarks/scaling.py [WORD]`.

The inputs are made up and the models tiny, so that the project's own work shows. Each measurement has a forked process
to itself, after a warm-up on a small input. With WORD, only the cases that have it in their names are run.
"""

import contextlib
import gc
import io
import json
import multiprocessing
import pickle
import resource
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import datasets
import torch
from transformers import BertConfig, BertTokenizer, logging

import graphbert
import tlnn
from datasets_scripts.word_vectors import read_word_vectors
from graphbert.cli import main
from graphbert.graph.synonyms import read_synonyms
from tlnn.pipeline import EventDetectionPipeline

ENGLISH = "Mia ordered soup and thanked the waiter. She did not pay. Police arrested her. "
CHINESE = "小王走进餐厅，点了面。工厂昨夜起火，他没有付钱。"
VERBS = [f"verb{number}" for number in range(1000)]


def event(number: int) -> dict[str, str]:
    return {"subject": "X", "predicate": VERBS[number * 7 % len(VERBS)], "object": f"thing{number // 2}"}


def events(start: int, count: int) -> list[dict[str, str]]:
    return [event(number) for number in range(start, start + count)]


def question(context: int, candidates: int, start: int = 0) -> dict[str, Any]:
    return {"context": events(start, context), "candidates": events(start + context, candidates), "label": 0}


def repeated(line: Callable[[int], str], before: str = "", after: str = "") -> Callable[[int], str]:
    return lambda size: before + "".join(map(line, range(size))) + after


def text_of(sample: str) -> Callable[[int], str]:
    return lambda size: (sample * (1 + size // len(sample)))[:size]


def nyt_questions(size: int) -> bytes:
    def fields(start: int, count: int) -> list[tuple[str | None, ...]]:
        return [(one["predicate"], "", "subj", "he", one["object"], None) for one in events(start, count)]

    return pickle.dumps([(fields(number, 8), fields(number + 8, 5), 0) for number in range(size)])


def conllu_sentence(number: int) -> str:
    words = [("She", "PRON", 2, "nsubj", "Entity=(1-person)"), ("left", "VERB", 0, "root", "_")]
    lines = (
        f"{place}\t{w}\t{w}\t{pos}\t_\t_\t{head}\t{link}\t_\t{misc}\n"
        for place, (w, pos, head, link, misc) in enumerate(words, 1)
    )
    return "".join(lines) + "\n"


def long_chains(size: int) -> str:
    return "".join(json.dumps({"events": events(chain * size, size)}) + "\n" for chain in range(10))


def command(name: str, *options: str, output: str = "out.jsonl") -> Callable[[Path], None]:
    def run(path: Path) -> None:
        with contextlib.redirect_stderr(io.StringIO()) as printed:
            status = main([name, str(path), *options, "--output", str(path.with_name(output))])
        if status:
            raise RuntimeError(printed.getvalue())

    return run


@cache
def detector() -> EventDetectionPipeline:
    tokenizer = tlnn.TLNNTokenizer.from_texts(
        [CHINESE], {"起火": [["着火"]], "点": [["点"], ["买"]], "餐厅": [["场所"]]}
    )
    config = tlnn.TLNNConfig.for_tokenizer(tokenizer, [["Event"]], hidden_size=16)
    return EventDetectionPipeline(tlnn.TLNNForTokenClassification(config).eval(), tokenizer=tokenizer, device="cpu")


@cache
def ranker(name: str) -> graphbert.NextEventPipeline:
    edges = {"source": [f"{verb}_subj" for verb in VERBS], "count": [1.0] * len(VERBS)}
    graph = graphbert.EventGraph.from_edges(datasets.Dataset.from_dict(edges | {"target": edges["source"][::-1]}))
    model: torch.nn.Module
    if name == "SGNN":
        processor = graphbert.SGNNProcessor(graph.nodes.to_pylist(), graph)
        model = graphbert.SGNNForMultipleChoice(graphbert.SGNNConfig(vocab_size=processor.vocab_size, embedding_size=8))
    else:
        vocabulary = {word: index for index, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *VERBS])}
        sizes = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 64}
        config = graphbert.GraphBertConfig(
            backbone_config=BertConfig(vocab_size=len(vocabulary), **sizes), num_nodes=graph.num_nodes
        )
        model = graphbert.GraphBertForMultipleChoice(config)
        processor = graphbert.GraphBertProcessor.for_config(BertTokenizer(vocab=vocabulary), config)
    return graphbert.NextEventPipeline(model.eval(), processor=processor, device="cpu")


class Case(NamedTuple):
    size: int
    file: str
    content: Callable[[int], str | bytes]
    job: Callable[[Path], object] = graphbert.load


def ranking(name: str, size: int, sizes: Callable[[int], tuple[int, int]]) -> Case:
    return Case(
        size,
        "a.json",
        lambda size: json.dumps(question(*sizes(size))),
        lambda path: ranker(name)(json.loads(path.read_text())),
    )


CASES = {
    "JSON Lines: questions": Case(2000, "a.jsonl", repeated(lambda n: json.dumps(question(8, 5, n)) + "\n")),
    "JSON array: questions": Case(2000, "a.json", lambda size: json.dumps([question(8, 5, n) for n in range(size)])),
    "NYT pickle: questions": Case(2000, "a.txt", nyt_questions),
    "CSV: documents": Case(10_000, "a.csv", repeated(lambda n: f"{n},{ENGLISH}\n", "id,text\n")),
    "Triples: events": Case(10_000, "a.txt", repeated(lambda n: f"we|see|thing{n}\n" + "\n" * (n % 8 == 7))),
    "Columns: tokens in one sentence": Case(20_000, "a.txt", repeated(lambda n: f"火 {'O' if n % 9 else 'S-Fire'}\n")),
    "CEC: sentences in one file": Case(
        3000,
        "a.xml",
        repeated(
            lambda n: f"<Sentence>{CHINESE}<Event><Denoter>起火</Denoter></Event></Sentence>", "<Body>", "</Body>"
        ),
    ),
    "CoNLL-U: sentences in one document": Case(3000, "a.conllu", repeated(conllu_sentence)),
    "Lexicon: words": Case(10_000, "a.txt", repeated(lambda n: f"词{n} 2 2 军 攻打 1 买\n")),
    "Word vectors: words": Case(10_000, "a.txt", repeated(lambda n: f"word{n}{' 0.25' * 100}\n"), read_word_vectors),
    "Synonyms: words in one line of descent": Case(
        10_000, "a.csv", repeated(lambda n: f"word{n},word{n + 1}\n", "source,target\n"), read_synonyms
    ),
    "`extract`, English: characters": Case(30_000, "a.txt", text_of(ENGLISH), command("extract")),
    "`extract`, English without stops: characters": Case(
        10_000, "a.txt", text_of(ENGLISH.replace(".", " and")), command("extract")
    ),
    "`extract`, Chinese: characters": Case(10_000, "a.txt", text_of(CHINESE), command("extract")),
    "Trigger detection: characters": Case(
        100_000, "a.txt", text_of(CHINESE), lambda path: detector()(path.read_text(encoding="utf-8"))
    ),
    "`questions`: events in each of 10 chains": Case(1000, "a.jsonl", long_chains, command("questions")),
    "`questions --cut all --rules granroth-wilding`: the same": Case(
        100, "a.jsonl", long_chains, command("questions", "--cut=all", "--rules=granroth-wilding")
    ),
    "`graph`: the same": Case(1000, "a.jsonl", long_chains, command("graph", "--key=event", output="graph")),
    "GraphBERT: candidates": ranking("GraphBERT", 2000, lambda size: (8, size)),
    "GraphBERT: context events": ranking("GraphBERT", 2000, lambda size: (size, 5)),
    "SGNN: candidates": ranking("SGNN", 500, lambda size: (8, size)),
    "SGNN: context events": ranking("SGNN", 500, lambda size: (size, 5)),
}


def write(name: str, size: int, folder: Path) -> Path:
    content, path = CASES[name].content(size), Path(tempfile.mkdtemp(dir=folder), CASES[name].file)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def measure(name: str, small: Path, path: Path) -> tuple[float, float]:
    """CPU seconds, and by how many megabytes the process's peak memory rose."""
    datasets.config.HF_DATASETS_CACHE = path.parent / "cache"
    CASES[name].job(small)
    peak, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    CASES[name].job(path)
    risen = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak
    return time.process_time() - start, risen / (1e6 if sys.platform == "darwin" else 1e3)


def forked(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(function, *arguments).result()


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.manual_seed(0)
    datasets.disable_progress_bars()
    logging.set_verbosity_error()
    warnings.simplefilter("ignore")
    gc.freeze()  # or a forked process would copy the imported modules' pages in its first full collection
    print(
        "| What grows | Usual size | CPU seconds | At 10 times | Ratio | Peak MB | At 10 times |\n" + "|---" * 7 + "|"
    )
    for name in filter(lambda name: "".join(sys.argv[1:]) in name, CASES):
        size = CASES[name].size
        with tempfile.TemporaryDirectory() as folder:
            saved = partial(forked, write, name)
            (seconds, memory), (more_seconds, more_memory) = (
                forked(measure, name, saved(20, Path(folder)), saved(times * size, Path(folder))) for times in (1, 10)
            )
        figures = (
            f"{seconds:.2f} | {more_seconds:.2f} | {more_seconds / seconds:.1f} | {memory:.0f} | {more_memory:.0f}"
        )
        print(f"| {name} | {size:,} | {figures} |", flush=True)
