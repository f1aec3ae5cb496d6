"""A 6M-edge graph: building it beside a Counter and networkx, opening it, and feeding SGNN from it.

python benchmarks/graph_speed.py
"""

import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path

import networkx
import numpy as np
import pyarrow as pa
import torch
from datasets import Dataset
from timing import median_seconds

import graphbert
from datasets_scripts.cloze import ClozeSettings
from datasets_scripts.events import normalize_event
from datasets_scripts.features import dataset_of
from graphbert.graph.nodes import EVENT_TYPE
from graphbert.models.sgnn.recipe import NETWORK_DEFAULTS
from graphbert.training.settings import has_fast_bf16

NODES, CHAINS, LENGTH = 105_000, 690_000, 13
OPEN_IN_NEW_PROCESS = """
import sys, time, numpy, psutil, graphbert
before, start = psutil.Process().memory_info().rss, time.perf_counter()
graph = graphbert.EventGraph.load(sys.argv[1])
graph.adjacency(graph.node_ids([{"predicate": "verb1"}, {"predicate": "verb2"}])[None])
seconds, after = time.perf_counter() - start, psutil.Process().memory_info().rss
print(f"Opened and first queried in {seconds:.2f} s")
print(f"It takes {(after - before) / 1e6:.0f} MB, in a process of {after / 1e6:.0f} MB")
"""


def zipf_chains() -> tuple[Dataset, np.ndarray]:
    """Chains over about as many nodes and edges as the NYT graph has, with a few very common predicates."""
    weights = 1 / (np.arange(NODES) + 10)
    ids = np.random.default_rng(0).choice(NODES, (CHAINS, LENGTH), p=weights / weights.sum())
    events = pa.array([normalize_event({"predicate": f"verb{node}"}) for node in range(NODES)], EVENT_TYPE)
    lists = pa.ListArray.from_arrays(np.arange(CHAINS + 1) * LENGTH, events.take(ids.ravel()))
    return dataset_of(pa.table({"id": pa.array(map(str, range(CHAINS))), "events": lists}), "chains"), ids


def with_networkx(chains: list[list[str]]) -> networkx.DiGraph:
    counts = Counter(pair for chain in chains for pair in pairwise(chain))
    graph = networkx.DiGraph()
    graph.add_weighted_edges_from((source, target, count) for (source, target), count in counts.items())
    return graph


chains, ids = zipf_chains()
# The peer is handed its node keys ready-made; ours builds them from the events' fields.
keys = np.array([f"verb{node}_subj" for node in range(NODES)], dtype=object)[ids].tolist()
start = time.perf_counter()
peer = with_networkx(keys)
peer_seconds = time.perf_counter() - start
graph = graphbert.EventGraph.from_chains(chains, "predicate")
assert graph.num_edges == peer.number_of_edges()
del peer, keys
seconds = median_seconds({"ours": lambda: graphbert.EventGraph.from_chains(chains, "predicate")})["ours"]
print(f"{graph}\nBuilt in {seconds:.2f} s; the peer took {peer_seconds:.1f} s, {peer_seconds / seconds:.1f} times that")

with tempfile.TemporaryDirectory() as folder:
    graph.save(Path(folder, "graph"))
    subprocess.run([sys.executable, "-c", OPEN_IN_NEW_PROCESS, Path(folder, "graph")], check=True)

processor = graphbert.SGNNProcessor(graph.nodes.to_pylist(), graph)
questions = graphbert.TrainingQuestions(
    processor, chains=chains.select(range(20_000)), settings=ClozeSettings(min_context=8, cut="random")
)
model = graphbert.SGNNForMultipleChoice(graphbert.SGNNConfig(vocab_size=processor.vocab_size)).train()
optimizer = torch.optim.AdamW(model.parameters(), fused=True)
collate, size = graphbert.DataCollatorForNextEvent(processor), NETWORK_DEFAULTS["per_device_train_batch_size"]
rng, batches = np.random.default_rng(0), []


def prepare() -> None:
    batches.append(collate([questions[index] for index in rng.choice(len(questions), size).tolist()]))


def step() -> None:
    with torch.autocast("cpu", torch.bfloat16, enabled=has_fast_bf16()):
        loss = model(**batches.pop()).loss
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()


times = median_seconds({"prepare": prepare, "step": step}, rounds=20)
print(f"Preparing an SGNN batch: {times['prepare'] * 1e3:.0f} ms, {times['prepare'] / times['step']:.2f} of a step")
