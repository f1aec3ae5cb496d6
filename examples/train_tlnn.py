"""Train a trigger detector, with the defaults of `graphbert train tlnn`.

python examples/train_tlnn.py TRAIN VALIDATION OUTPUT_DIR [LEXICON]...
"""

import sys

from transformers import pipeline

import graphbert

train, validation, output_dir, *lexicons = sys.argv[1:]
metrics = graphbert.train("tlnn", train=train, validation=validation, output_dir=output_dir, lexicon=lexicons or None)
print("Classification F1:", metrics["eval_classification_f1"])

detect = pipeline("event-detection", model=output_dir)
print(detect("工厂昨夜起火"))
