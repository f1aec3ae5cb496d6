"""New types from a few documents: CASIE's, from a detector that never saw it and from the bare encoder.

    GRAPHBERT_DATA=... python benchmarks/tlnn_few_shot.py WORK_DIR/general [--documents 20 100 831]

`train_detector.py en WORK_DIR` leaves that detector. Both get `train tlnn`'s defaults at one backbone learning rate,
and are scored on validation.
"""

import argparse
import random
import tempfile

import graphbert
from graphbert.ready.detectors import DETECTORS

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("detector")
parser.add_argument("--documents", type=int, nargs="+", default=[20, 100, 831])
options = parser.parse_args()
rows = graphbert.load("casie", "triggers", split="train").to_list()
random.Random(0).shuffle(rows)
settings = {"backbone_learning_rate": 1e-4, "save_strategy": "no"}
print("| Documents | From | Triggers | Arguments | Arguments on gold triggers |\n|---|---|---|---|---|")
for count in options.documents:
    for name, backbone in ("the detector", options.detector), ("the bare encoder", DETECTORS["en"].backbone):
        with tempfile.TemporaryDirectory() as folder:
            graphbert.train("tlnn", train=rows[:count], backbone=backbone, output_dir=folder, **settings)
            metrics = graphbert.evaluate_model(folder, "casie")
        f1s = (100 * metrics[f"{score}_f1"] for score in ("classification", "argument", "argument_on_gold_triggers"))
        print(f"| {count} | {name} | {' | '.join(f'{f1:.1f}' for f1 in f1s)} |", flush=True)
