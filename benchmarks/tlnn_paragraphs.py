"""A detector's F1 on validation rows, alone and joined into paragraphs, when it reads texts whole and by sentence.

python benchmarks/tlnn_paragraphs.py MODEL CORPUS
"""

import argparse
from typing import Any

from transformers import pipeline

from datasets_scripts import load
from tlnn import TriggerMetric

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model")
parser.add_argument("corpus")
options = parser.parse_args()
detect = pipeline("event-detection", model=options.model)
detect.model.config.unit = detect.tokenizer.unit  # which a checkpoint of format 1 or 2 lacks
rows = load(options.corpus, "triggers", split="validation").to_list()


def joined(parts: list[dict[str, Any]]) -> dict[str, Any]:
    text, events = "", []
    for row in parts:
        events += [one | {"start": one["start"] + len(text), "end": one["end"] + len(text)} for one in row["events"]]
        text += row["text"] + (" " if detect.tokenizer.unit == "word" else "")
    return {"text": text, "events": events}


for size in 1, 8:
    texts = [joined(rows[start : start + size]) for start in range(0, len(rows), size)]
    for split in False, True:
        detect.model.config.split_sentences = split
        scores = TriggerMetric().compute(predictions=detect(texts), references=[row["events"] for row in texts])
        print(f"{size} rows a text, {'by sentence' if split else 'whole'}: {100 * scores['classification_f1']:.1f}")
