"""Whether a next-event model knows what comes next, or only matches words. All on validation data.

    GRAPHBERT_DATA=... python benchmarks/sense_of_time.py [MODEL] [--chinese]

The order tests take the first four events of each unseen story, and set the fourth against: a repeat of the second or
third, after those two; the first, after the same two; and the second, after the third alone. Chance is 50%.
"""

import argparse
from collections.abc import Iterator

import numpy as np
from datasets import Dataset

import graphbert
from datasets_scripts import as_dataset
from datasets_scripts.cloze import ClozeSettings, generate_questions, identities_by_text
from datasets_scripts.values import Row
from graphbert.metrics.cloze import question_scores
from graphbert.pipelines.loading import load_pipeline
from graphbert.pipelines.next_event import candidate_scores

STORIES = 1000


def order_tests(chains: Dataset) -> dict[str, list[Row]]:
    openings = [events[:4] for events in chains["events"] if len(set(identities_by_text(events[:4]))) == 4][:STORIES]
    cases = {
        "a repeat": [(own[1:3], own[3], own[1 + number % 2]) for number, own in enumerate(openings)],
        "the event before two": [(own[1:3], own[3], own[0]) for own in openings],
        "the event before one": [(own[2:3], own[3], own[1]) for own in openings],
    }
    return {
        name: [{"context": context, "candidates": [wrong, right], "label": 1} for context, right, wrong in rows]
        for name, rows in cases.items()
    }


def question_sets(chinese: bool) -> Iterator[tuple[str, list[Row]]]:
    def validation(name: str, kind: str = "questions") -> Dataset:
        return graphbert.load(name, kind, split="validation")

    def effects(name: str) -> list[Row]:
        return [row for row in validation(name) if row["ask_for"] == "effect"]

    if chinese:
        yield "xcopa-zh, effects", effects("xcopa-zh")
        yield "cmrc2019-next", validation("cmrc2019-next").to_list()
        return
    yield "roc-mcnc", validation("roc-mcnc").to_list()
    chains = validation("roc-mcnc", "chains")
    yield (
        "roc-mcnc's chains, contexts of two",
        list(generate_questions(chains, ClozeSettings(5, 2, 2, "random")))[:STORIES],
    )
    for form, stories in ("Events", chains), ("Sentences", validation("rocstories", "chains")):
        yield from ((f"{form}: against {name}", rows) for name, rows in order_tests(stories).items())
    yield "Story Cloze", validation("story-cloze").to_list()
    yield from ((f"{name}, effects", effects(name)) for name in ("copa", "e-care"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="starter")
    parser.add_argument("--chinese", action="store_true")
    parser.add_argument("--dtype", default="float32")
    options = parser.parse_args()
    pipe = load_pipeline(options.model, dtype=options.dtype)
    print("| Test | Questions | Accuracy, with its 95% interval |\n|---|---|---|")
    for name, rows in question_sets(options.chinese):
        scores = candidate_scores(pipe, as_dataset(rows, "questions"))
        right = 100 * np.array(question_scores(scores, [row["label"] for row in rows])[0])
        print(
            f"| {name} | {len(rows):,} | {right.mean():.1f} ± {1.96 * right.std() / len(rows) ** 0.5:.1f} |", flush=True
        )


if __name__ == "__main__":
    main()
