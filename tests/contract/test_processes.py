"""Two processes under the real `accelerate launch` against one. A single launch runs all the jobs of launched.py."""

import io
import json
import os
import subprocess
import sys
from contextlib import chdir, redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import pytest

from graphbert import EventGraph, sample
from graphbert.pipelines.loading import load_pipeline
from tests.contract import launched
from tests.contract.families import FAMILIES, TRAINABLE, assert_same, write_inputs
from tests.contract.runs import assert_same_weights, weights
from tests.extras import require_parsers

HAS_PARSER = bool(find_spec("en_core_web_sm"))
TRAINED = [*launched.TYPES, "words", "margin"]


class Runs(NamedTuple):
    folder: Path
    one: dict[str, str]  # what each job printed
    two: dict[str, str]
    launch: subprocess.CompletedProcess


def by_job(printed):
    return dict(f"{part}\n".split("\n", 1) for part in printed.split("\n## ")[1:])


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = write_inputs(tmp_path_factory.mktemp("launch"))
    (folder / "question.jsonl").write_text((folder / "questions.jsonl").read_text().splitlines()[0])
    pairs = ["X|eat|soup|X|order|soup", "X|eat|soup|X|dig|hole", "X|pay|bill|X|take|pill", "X|pick|bean|X|pull|weed"]
    (folder / "hard.txt").write_text("".join(f"{pairs[index]}|{pairs[index + 1]}\n" for index in range(3)))
    stories = [line for line in Path(sample.STORIES).read_text(encoding="utf-8").splitlines() if line.isascii()][:8]
    (folder / "stories.jsonl").write_text("\n".join([*stories[:2], '{"id": "bad"}', *stories[2:]]))
    with chdir(folder), redirect_stdout(io.StringIO()) as alone:
        launched.run_the_comparable_jobs(Path("one"), HAS_PARSER)

    launcher = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", "2"]
    launcher += ["--main_process_port", "0", "--quiet", "-m", launched.__name__, str(HAS_PARSER)]
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(Path(__file__).parents[2])]))
    environment = {"ACCELERATE_USE_CPU": "true", "OMP_NUM_THREADS": "1", "PYTHONPATH": path}
    environment = os.environ | environment | {"GRAPHBERT_TRACEBACK": "", "PYTHONUTF8": "1"}
    launch = subprocess.run(launcher, cwd=folder, env=environment, capture_output=True, encoding="utf-8", timeout=900)
    assert "failure" in by_job(launch.stdout), launch.stderr[-6000:]
    return Runs(folder, by_job(alone.getvalue()), by_job(launch.stdout), launch)


def scores(printed):
    """The metrics that count rows, from output that must be one JSON object. A loss counts where there is no other."""
    metrics = json.loads(printed)
    chosen = {name: value for name, value in metrics.items() if name.endswith(("accuracy", "mrr", "recall", "f1"))}
    return chosen or {"loss": metrics["eval_loss"]}


@pytest.mark.parametrize("name", TRAINED)
def test_the_command_gives_one_processs_model_and_metrics(runs, name):
    assert_same_weights(runs.folder / "two" / name, runs.folder / "one" / name, 1e-5)
    assert_same(scores(runs.two[f"train {name}"]), scores(runs.one[f"train {name}"]))


@pytest.mark.parametrize("name", TRAINABLE)
def test_the_stock_trainer_gives_one_processs_update_and_metrics(runs, name):
    one, two = (runs.folder / side / f"stock-{name}" for side in ("one", "two"))
    start = FAMILIES[name].build().model.state_dict()
    assert max((tensor - start[key]).abs().max() for key, tensor in weights(one).items()) > 1e-3
    assert_same_weights(two, one, 1e-5)
    assert_same(scores(runs.two[f"stock {name}"]), scores(runs.one[f"stock {name}"]))


@pytest.mark.parametrize(
    "job", [job for kind in launched.PREDICTIONS for job in (f"predict {kind}", f"evaluate {kind}")][:-1]
)
def test_predictions_and_scores_are_one_processs(runs, job):
    one, two = ([json.loads(line) for line in side[job].splitlines() if line] for side in (runs.one, runs.two))
    assert one
    assert_same(two, one)


def test_the_shards_give_the_chains_and_the_graph_of_the_whole(runs):
    require_parsers()
    one, two = runs.folder / "one", runs.folder / "two"
    assert (two / "chains.jsonl").read_bytes() == (one / "chains.jsonl").read_bytes()
    whole, shared = EventGraph.load(one / "graph"), EventGraph.load(two / "graph")
    assert whole.num_edges > 10 and shared.nodes == whole.nodes and (shared.counts != whole.counts).nnz == 0
    assert runs.launch.stderr.count("skipped: ") == runs.launch.stderr.count("(9 documents") == 1


def test_only_the_main_process_writes(runs):
    first, second = ((runs.folder / f"written-by-{rank}.txt").read_text().split() for rank in (0, 1))
    assert sum(name.endswith("/config.json") for name in first) > len(TRAINED) and not second


@pytest.mark.parametrize("name", launched.RESUMED)
def test_a_resumed_launch_ends_as_the_uninterrupted_one(runs, name):
    assert_same_weights(runs.folder / "two" / f"resumed-{name}", runs.folder / "two" / f"whole-{name}", 1e-6)


def test_every_example_leaves_a_model(runs):
    assert {path.name for path in launched.EXAMPLES_FOLDER.glob("*.py")} == {*launched.EXAMPLES, "custom_model.py"}
    for script in launched.EXAMPLES:
        pipe = load_pipeline(str(runs.folder / "two" / script))
        assert pipe(next(family.inputs for family in FAMILIES.values() if family.task == pipe.task))
    assert runs.two["accelerate_loop.py"].count("Epoch 2: {'accuracy'") == 1


def test_a_failure_in_one_process_ends_the_launch_without_output(runs):
    assert runs.launch.returncode != 0 and not runs.two["failure"].strip()
    assert "graphbert: error: out of order" in runs.launch.stderr
