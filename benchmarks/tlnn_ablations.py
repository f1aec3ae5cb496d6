"""The paper's ablations and baselines on CEC validation, each with the default recipe but no type prior.

GRAPHBERT_DATA=... python benchmarks/tlnn_ablations.py [--variants ...] [more flags of `graphbert train tlnn`]
"""

import argparse
import io
import tempfile
from contextlib import redirect_stdout

from transformers import pipeline

from datasets_scripts import hownet, load
from graphbert.cli import main
from graphbert.metrics.intervals import over_runs
from graphbert.models.tlnn.recipe import VARIANTS
from tlnn import Lexicon, TriggerMetric

parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
parser.add_argument("--corpus", default="cec")
parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
parser.add_argument("--seeds", nargs="+", default=["42", "43", "44"])
options, flags = parser.parse_known_args()

rows = load(options.corpus, "triggers", split="validation").to_list()
texts, gold = [row["text"] for row in rows], [row["events"] for row in rows]
lexicon = Lexicon(hownet.load_lexicon().to_list())


def scores(variant: str, seed: str) -> dict[str, float]:
    """F1 after the last epoch. Validation plays no part in training, so it chooses no checkpoint."""
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        command = ["train", "tlnn", "--train", options.corpus, "--variant", variant, "--seed", seed]
        if main([*command, "--output-dir", folder, "--save-strategy", "no", "--type-prior", "0", *flags]):
            raise SystemExit(1)
        found = pipeline("event-detection", model=folder)(texts)
    metrics = TriggerMetric().compute(predictions=found, references=gold, texts=texts, lexicon=lexicon)
    parts = metrics["by_segmentation"] | metrics["by_polysemy"]
    found = {name: metrics[f"{name}_f1"] for name in ("classification", "identification")}
    found |= {name: parts[name]["f1"] for name in ("match", "mismatch", "polysemous", "other")}
    return {name: 100 * f1 for name, f1 in found.items()}


print("| Variant | Classification | By seed | Identification | Match | Mismatch | Polysemous | Other |")
for variant in options.variants:
    summary = over_runs([scores(variant, seed) for seed in options.seeds])
    means = [f"{column['mean']:.1f}" for column in summary.values()]
    by_seed = ", ".join(f"{f1:.1f}" for f1 in summary["classification"]["values"])
    print("|", " | ".join([f"`{variant}`", means[0], by_seed, *means[1:]]), "|", flush=True)
