"""What each model of the cloze table costs on this machine.

Training time is the command's measured set-up, plus the full run's steps at the pace of a short run.

GRAPHBERT_DATA=... python benchmarks/cloze_cost.py
"""

import contextlib
import io
import json
import tempfile
import time
from functools import partial

from cloze_runs import MODELS, parse_options, results, train_command
from timing import median_seconds

import graphbert
from graphbert.cli import main
from graphbert.pipelines.loading import load_pipeline

options = parse_options(__doc__)
names = [name for name in MODELS if not name.endswith(("control", "lambda-0", "by-event"))]
full_runs = results(names, options.jobs, options.backbone)
questions = graphbert.load("roc-mcnc", "questions", split="validation").to_list()[:512]

print("| Run | Training, minutes | Predicted a second |\n|---|---|---|")
for name in names:
    steps = 12 if MODELS[name].startswith("graphbert") else 60
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()) as printed:
        quiet = ["--eval-strategy", "no", "--save-strategy", "no"]
        start = time.perf_counter()
        main([*train_command(name, options.backbone), "--output-dir", folder, "--max-steps", str(steps), *quiet])
        seconds = time.perf_counter() - start
        seconds += json.loads(printed.getvalue()).get("train_runtime", 0) * (full_runs[name]["steps"] / steps - 1)
        prediction = median_seconds({name: partial(load_pipeline(folder), questions)}, rounds=1)[name]
    print(f"| {name} | {seconds / 60:.1f} | {len(questions) / prediction:,.0f} |", flush=True)
