"""SAT beside plain skip-gram: Spearman's correlation with the ratings of wordsim-240 and wordsim-297.

GRAPHBERT_DATA=... python benchmarks/tlnn_sense_vectors.py

Both learn from `zh-news` with the same settings, and are scored on the pairs whose words occur there often enough.
"""

import argparse
import os
import time
from pathlib import Path

from scipy.stats import spearmanr
from torch import cosine_similarity

from datasets_scripts import hownet
from datasets_scripts.files import Source
from graphbert.core.skip_gram import learn_vectors
from tlnn import Lexicon

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=0)
options = parser.parse_args()
data = Path(os.environ["GRAPHBERT_DATA"])


def split_lines(name: str) -> list[list[str]]:
    return [line.split() for _, line in Source(data / name).lines() if line.strip()]


sentences = split_lines("zh-news/segmented.txt.gz")
for method, lexicon in ("skip-gram", Lexicon()), ("SAT", Lexicon(hownet.load_lexicon().to_list())):
    start = time.process_time()
    vectors = learn_vectors(sentences, lexicon.named_senses, seed=options.seed)
    print(f"{method}: {len(vectors):,} vectors in {time.process_time() - start:.0f} s of CPU time")
    for name in "wordsim-240", "wordsim-297":
        pairs = split_lines(f"hownet/{name}.txt")
        rated = [(vectors[a], vectors[b], float(rating)) for a, b, rating in pairs if a in vectors and b in vectors]
        known = [(cosine_similarity(a, b, 0).item(), rating) for a, b, rating in rated]
        print(f"  {name}: {100 * spearmanr(known).statistic:.1f} on {len(known)} of {len(pairs)} pairs", flush=True)
