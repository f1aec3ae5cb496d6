"""What more text gives a TLNN without an encoder, on CEC validation. No setting here was tuned.

    GRAPHBERT_DATA=... python benchmarks/tlnn_distil.py

`detector-zh` labels news and FewFC's sentences with CEC's types. The student learns from those and from CEC itself.
"""

import argparse
import random
import re
import tempfile

from extraction_corpora import data

import graphbert
from datasets_scripts.files import Source
from graphbert.training.settings import has_fast_bf16

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--characters", type=int, default=500_000, help="of unlabelled text")
options = parser.parse_args()
cec = graphbert.load("cec", "triggers", split="train").to_list()
finance = graphbert.load("fewfc", "triggers", split="train")["text"][:]
lines = (line.replace(" ", "") for _, line in Source(data("zh-news") / "segmented.txt.gz").lines())
news = [sentence for line in lines for sentence in re.findall("[^。]+。?", line) if 10 <= len(sentence) <= 150]
texts = random.Random(0).sample(news, len(news))
texts[::8] = finance[: len(texts[::8])]
size = 0
texts = [text for text in texts if (size := size + len(text)) <= options.characters]
teacher = graphbert.load_detector("zh", dtype="bfloat16" if has_fast_bf16() else "float32")
taught = [
    {"text": text, "events": events}
    for text, events in zip(texts, teacher(texts, types="cec", arguments=False), strict=True)
]
with tempfile.TemporaryDirectory() as folder:
    settings = {"arguments": False, "num_train_epochs": 6, "save_strategy": "no"}
    graphbert.train("tlnn", train=taught + 2 * cec, output_dir=folder, **settings)
    metrics = graphbert.evaluate_model(folder, "cec")
print(f"Classification {metrics['classification_f1']:.1%}, identification {metrics['identification_f1']:.1%}")
