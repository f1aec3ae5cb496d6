"""Recall of the next predicate among 10 suggestions, on roc-mcnc validation, with no candidates given.

    python benchmarks/open_ended.py [--model starter] [--questions N]

The graph is counted from the training chains. Every method names 10 different predicates. The suggester's constants
were chosen on the first 500 questions, so the rest are reported too.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from datasets_scripts import load
from datasets_scripts.files import Row
from graphbert.graph import EventGraph
from graphbert.graph.nodes import event_of_key
from graphbert.graph.suggestions import NODES, Suggester
from graphbert.pipelines.loading import load_pipeline
from graphbert.pipelines.next_event import STARTER_GRAPH

TOP = 10
TUNED_ON = 500


def first_different(predicates: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(predicates))[:TOP]


def baselines(chains: Iterable[Row], contexts: list[list[Row]]) -> dict[str, list[list[str]]]:
    """Counted over bare predicates, which is what is scored. Frequency fills a bigram's empty places."""
    frequency, following = Counter(), defaultdict(Counter)
    for chain in chains:
        for first, second in pairwise(event["predicate"] for event in chain["events"]):
            frequency[second] += 1
            following[first][second] += 1
    common = [predicate for predicate, _ in frequency.most_common(TOP)]

    def bigram(events: list[Row]) -> list[str]:
        scores = Counter()
        for event in events:
            total = following[event["predicate"]].total()
            scores.update({name: count / total for name, count in following[event["predicate"]].items()})
        return first_different([*(name for name, _ in scores.most_common(TOP)), *common])

    return {
        "frequency": [common] * len(contexts),
        "bigram, last event": [bigram(context[-1:]) for context in contexts],
        "bigram, mean over the context": [bigram(context) for context in contexts],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="starter")
    parser.add_argument("--key", default="predicate", help="the graph's node key, or starter for the bundled graph")
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--questions", type=int, help="use only the first so many")
    args = parser.parse_args()
    chains = load("roc-mcnc", "chains", split="train")
    questions = load("roc-mcnc", "questions", split="validation").to_list()[: args.questions]
    contexts = [question["context"] for question in questions]
    bundled = args.key == "starter"
    graph = EventGraph.load(STARTER_GRAPH) if bundled else EventGraph.from_chains(chains, args.key, sentences=1)

    named = baselines(chains, contexts)
    suggester, predicates = (
        Suggester(graph),
        [event_of_key(key, graph.key)["predicate"] for key in graph.nodes.tolist()],
    )
    priors = (suggester.prior([graph.find(event) for event in context]) for context in contexts)
    named["the graph alone"] = [first_different(predicates[node] for node in np.argsort(-p)[:NODES]) for p in priors]
    pipe = load_pipeline(args.model, task="next-event", dtype=args.dtype)
    rankings = pipe.stream(
        [{"context": context} for context in contexts],
        graph="starter" if bundled else graph,
        top_k=NODES,
        progress=True,
    )
    named["the graph and the model"] = [first_different(item["fields"]["predicate"] for item in r) for r in rankings]

    answers = [question["candidates"][question["label"]]["predicate"] for question in questions]
    hits = {name: np.array([a in top for a, top in zip(answers, tops, strict=True)]) for name, tops in named.items()}
    print(f"Recall at {TOP}, in %: all {len(answers):,} questions; those not tuned on; our gain there (standard error)")
    for name, found in hits.items():
        gain = 100.0 * hits["the graph and the model"][TUNED_ON:] - 100.0 * found[TUNED_ON:]
        held_out = (
            f"{100 * found[TUNED_ON:].mean():6.1f} {gain.mean():+6.1f} ({gain.std() / len(gain) ** 0.5:.1f})"
            if len(gain)
            else ""
        )
        print(f"{name:32}{100 * found.mean():6.1f}{held_out}")
    told = [{event["predicate"] for event in context} for context in contexts]
    for name, verbs in ("best suggestion", [top[0] for top in named["the graph and the model"]]), ("answer", answers):
        again = np.mean([verb in own for verb, own in zip(verbs, told, strict=True)])
        print(f"The {name} repeats a context verb in {again:.1%} of the questions")


if __name__ == "__main__":
    main()
