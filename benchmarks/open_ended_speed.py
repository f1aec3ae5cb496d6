"""Query times and the explorer's size on a graph of over a million edges, counted from generated chains.

python benchmarks/open_ended_speed.py [--model starter]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from datasets import Dataset
from timing import median_seconds

from graphbert.graph import EventGraph, write_explorer
from graphbert.graph.nodes import EVENT_TYPE
from graphbert.pipelines.loading import load_pipeline

CHAINS, LENGTH, PREDICATES, NOUNS = 250_000, 9, 30_000, 20_000


def generated_chains() -> Dataset:
    """Words of Zipf's distribution, and for each event a sentence of its own."""
    rng, size = np.random.default_rng(0), CHAINS * LENGTH

    def words(stem: str, count: int) -> pa.Array:
        shares = 1 / np.arange(1, count + 1)
        return pa.array([f"{stem}{n}" for n in range(count)]).take(rng.choice(count, size, p=shares / shares.sum()))

    fields = {"predicate": words("do", PREDICATES), "object": words("thing", NOUNS), "subject": pa.repeat("X", size)}
    fields |= {"role": pa.repeat("subj", size), "negated": pa.repeat(False, size)}
    opening = "Later on the same day, as everybody had expected, she went on to"
    fields["text"] = pc.binary_join_element_wise(opening, fields["predicate"], "the", fields["object"], " ")
    columns = [fields.get(field.name, pa.nulls(size, field.type)) for field in EVENT_TYPE]
    events = pa.ListArray.from_arrays(
        np.arange(0, size + 1, LENGTH), pa.StructArray.from_arrays(columns, EVENT_TYPE.names)
    )
    return Dataset(
        pa.table({"id": pa.array(np.arange(CHAINS)).cast(pa.string()), "events": events}), fingerprint="zipf"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="starter")
    pipe = load_pipeline(parser.parse_args().model, task="next-event")
    with tempfile.TemporaryDirectory() as temporary:
        folder, page = Path(temporary, "graph"), Path(temporary, "page.html")
        EventGraph.from_chains(generated_chains(), sentences=3).save(folder)
        known = {"context": [f"X do{n} thing{n}" for n in (0, 40, 3, 700, 12, 1, 95, 2)]}
        unknown = {"context": ["Mia entered the restaurant.", "She ordered soup."]}
        start = time.perf_counter()
        graph = EventGraph.load(folder)
        pipe(known, graph=graph)
        print(f"{graph}\nopening it and the first prediction: {time.perf_counter() - start:.2f} s")
        jobs = {
            "prediction, 8 events in the graph": lambda: pipe(known, graph=graph),
            "prediction, none in the graph": lambda: pipe(unknown, graph=graph),
            "successors": lambda: graph.successors("X do0"),
            "predecessors": lambda: graph.predecessors("X do0"),
            "path": lambda: graph.path("X do900", "X do2000"),
        }
        for name, seconds in median_seconds(jobs, rounds=5).items():
            print(f"{name}: {1000 * seconds:.0f} ms")
        note = write_explorer(graph, page)
        print(f"page: {page.stat().st_size / 1e6:.1f} MB. {note}")


if __name__ == "__main__":
    main()
