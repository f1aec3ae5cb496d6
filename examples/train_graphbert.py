"""Fine-tune GraphBERT on event chains, with the defaults of `graphbert train graphbert`.

python examples/train_graphbert.py CHAINS VALIDATION_QUESTIONS OUTPUT_DIR [BACKBONE]
"""

import sys

from transformers import pipeline

import graphbert

chains, validation, output_dir, *backbone = sys.argv[1:]
options = {"backbone": backbone[0]} if backbone else {}
metrics = graphbert.train("graphbert", train=chains, validation=validation, output_dir=output_dir, **options)
print("Accuracy:", metrics["eval_accuracy"])

rank = pipeline("next-event", model=output_dir)
print(rank({"context": ["X enter cafe", "X order soup"], "candidates": ["X eat soup", "X board train"]}))
