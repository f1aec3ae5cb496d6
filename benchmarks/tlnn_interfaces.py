"""Seconds that a trained TLNN takes on FewFC sentences through each interface, and at its first use after an install.

GRAPHBERT_DATA=... python benchmarks/tlnn_interfaces.py MODEL
"""

import io
import os
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path

from timing import median_seconds
from transformers import Trainer, TrainingArguments, pipeline

from datasets_scripts import load
from graphbert.cli import main
from tlnn import DataCollatorForTLNN

scratch = tempfile.TemporaryDirectory()
os.environ["NUMBA_CACHE_DIR"] = scratch.name  # numba is not imported yet, so it finds nothing compiled
folder, file = sys.argv[1], Path(scratch.name, "texts.txt")
rows = load("fewfc", "triggers", split="train").to_list()
detect = pipeline("event-detection", model=folder)
collator = DataCollatorForTLNN(detect.tokenizer, detect.model.config)
batch = collator(rows[:16])

first_uses = {"prediction": lambda: detect(rows[:16]), "training": lambda: detect.model(**batch).loss.backward()}
for name, use in first_uses.items():
    start = time.perf_counter()
    use()
    print(f"first {name}, with compiling: {time.perf_counter() - start:.1f} s")

args = TrainingArguments(scratch.name, per_device_eval_batch_size=64, remove_unused_columns=False, disable_tqdm=True)
trainer = Trainer(detect.model, args, collator)


def interfaces(texts: list[str]) -> dict[str, Callable[[], object]]:
    file.write_text("\n".join(texts), encoding="utf-8")
    return {
        "pipeline": lambda: detect(texts),
        "Trainer.predict": lambda: trainer.predict([{"text": text} for text in texts]),
        "graphbert predict, after imports": lambda: main(["predict", folder, str(file)]),
    }


for count in 1, 5000:
    with redirect_stdout(io.StringIO()):
        seconds = median_seconds(interfaces([row["text"] for row in rows[:count]]), rounds=1)
    for name, taken in seconds.items():
        print(f"{count:5} sentences, {name:34}{taken:8.3f} s")
