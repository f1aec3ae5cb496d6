"""SAT beside plain skip-gram: Spearman's correlation with the ratings of wordsim-240 and wordsim-297.

GRAPHBERT_DATA=... python benchmarks/tlnn_sense_vectors.py

Both learn from `zh-news` with the same settings, and are scored on the pairs whose words occur there often enough.
"""

import argparse
import os
import time
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from datasets_scripts import hownet
from datasets_scripts.files import Source
from tlnn import Lexicon
from tlnn.lexicon.sat import learn_vectors

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=0)
options = parser.parse_args()
data = Path(os.environ["GRAPHBERT_DATA"])


def split_lines(name: str) -> list[list[str]]:
    return [line.split() for _, line in Source(data / name).lines() if line.strip()]


sentences = split_lines("zh-news/segmented.txt.gz")
for method, lexicon in ("skip-gram", None), ("SAT", Lexicon(hownet.load_lexicon().to_list())):
    start = time.process_time()
    names, matrix = learn_vectors(sentences, lexicon, seed=options.seed)
    print(f"{method}: {len(names):,} vectors in {time.process_time() - start:.0f} s of CPU time")
    vectors = dict(zip(names, matrix / np.linalg.norm(matrix, axis=1, keepdims=True), strict=True))
    for name in "wordsim-240", "wordsim-297":
        pairs = split_lines(f"hownet/{name}.txt")
        known = [(vectors[a] @ vectors[b], float(rating)) for a, b, rating in pairs if a in vectors and b in vectors]
        print(f"  {name}: {100 * spearmanr(known).statistic:.1f} on {len(known)} of {len(pairs)} pairs", flush=True)
