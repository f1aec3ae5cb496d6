"""What test_processes.py runs twice, in its inputs' folder: in its own process, and in two under `accelerate launch`.

Each job prints its name, and then whatever it prints itself.
"""

import json
import os
import runpy
import sys
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from unittest.mock import patch

from transformers import Trainer

from graphbert import load
from graphbert.cli import main
from graphbert.core.processes import wait_for_all
from graphbert.extraction import extractor
from tests.contract.families import FAMILIES, TRAINABLE
from tests.contract.runs import CHECKPOINTING, RESUMABLE, killed_in, stock_trainer, train_command
from tlnn import TLNNConfig

PROCESSES, RANK = int(os.environ.get("WORLD_SIZE", 1)), int(os.environ.get("RANK", 0))
# Those left out run the code of "event-tensor", "pmi" and "word2vec".
TYPES = [name for name in FAMILIES if name not in ("event-embedding", "bigram", "deepwalk")]
RESUMED = ["graphbert", "event-tensor", "tlnn-backbone"]
CHECKPOINTED = ["graphbert", "tlnn-backbone"]
PREDICTIONS = {
    "questions": ("graphbert", "questions.jsonl"),
    "one question": ("sgnn", "question.jsonl"),
    "texts": ("tlnn", "triggers.jsonl"),
    "pairs": ("event-tensor", "hard.txt"),
    "chains": ("event-tensor", "chains.jsonl"),
}
EXAMPLES = {
    "train_graphbert.py": "chains.jsonl questions.jsonl {} backbone",
    "train_sgnn.py": "chains.jsonl questions.jsonl {}",
    "train_event_tensor.py": "chains.jsonl {} --vectors vectors.txt --seed-event X|order|soup",
    "train_tlnn.py": "triggers.jsonl triggers.jsonl {} senses.txt",
    "accelerate_loop.py": "chains.jsonl questions.jsonl {} backbone",
}
EXAMPLES_FOLDER = Path(__file__).parents[2] / "examples"


def announce(job):
    if RANK == 0:
        print(f"\n## {job}\n", end="", flush=True)  # in one write, which the other process cannot break into


def command(job, *arguments, status=0):
    announce(job)
    assert main(arguments) == status
    wait_for_all()


def batch(total):
    return total // PROCESSES


def train_each_type(out):
    """Dropout draws for each process's own rows, so it is off. No validation set divides into batches of 10."""
    steps = ["--max-steps", 2, "--optim", "sgd", "--learning-rate", 0.05, "--max-grad-norm", 0, "--warmup-steps", 0]
    steps += ["--eval-strategy", "no", "--save-strategy", "no"]
    steps += ["--per-device-train-batch-size", batch(8), "--per-device-eval-batch-size", batch(10)]
    build = TLNNConfig.for_tokenizer
    rates = dict.fromkeys(["dropout", "unit_dropout", "match_dropout", "word_dropout"], 0.0)
    with patch.object(TLNNConfig, "for_tokenizer", lambda *given, **options: build(*given, **options | rates)):
        for name in TYPES:
            options = ["--dropout", 0] * (name in ("sgnn", "eventcomp", "pairlstm"))
            # Unclipped, the link loss's first gradient is too large for the usual rate.
            options += ["--learning-rate", 1e-3] * (name in ("graphbert", "bi-encoder"))
            options += [f"--{CHECKPOINTING}"] * (name in CHECKPOINTED)
            command(f"train {name}", *train_command(name, out / name, *steps, *options))
    for options in ("--objective words --tune-vectors", "--event-loss margin"):
        folder = out / options.split()[1]
        command(f"train {folder.name}", *train_command("event-tensor", folder, *steps, *options.split()))


def train_with_the_stock_trainer(out):
    questions = load("questions.jsonl").to_list()
    for name in TRAINABLE:
        announce(f"stock {name}")
        built = FAMILIES[name].build()
        sizes = {"per_device_train_batch_size": batch(4), "per_device_eval_batch_size": batch(4)}
        trainer = stock_trainer(built, out / f"stock-{name}", **sizes)
        with redirect_stdout(sys.stderr):
            trainer.train()
            metrics = trainer.evaluate((questions if FAMILIES[name].task == "next-event" else built.rows)[:7])
        trainer.save_model()
        if RANK == 0:
            print(json.dumps(metrics))


def predict_each_kind():
    for job, (model, data) in PREDICTIONS.items():
        command(f"predict {job}", "predict", f"one/{model}", data, "--device", "cpu")
        if job != "chains":
            command(f"evaluate {job}", "evaluate", f"one/{model}", data, "--device", "cpu")


def extract(out):
    with patch.object(extractor, "BATCH_DOCUMENTS", 2):
        # The main process reports the one bad document.
        command("extract", "extract", "stories.jsonl", "--output", out / "chains.jsonl", status=int(RANK == 0))
    command("graph", "graph", out / "chains.jsonl", "--output", out / "graph")


def run_the_comparable_jobs(out, has_parser):
    train_each_type(out)
    train_with_the_stock_trainer(out)
    predict_each_kind()
    if has_parser:
        extract(out)


def kill_and_resume(out):
    for name in RESUMED:
        options = [*RESUMABLE, "--per-device-train-batch-size", batch(16)]
        command(f"whole {name}", *train_command(name, out / f"whole-{name}", *options))
        again = train_command(name, out / f"resumed-{name}", *options, "--resume-from-checkpoint")
        with killed_in(Trainer, "training_step", lambda trainer, *_: trainer.state.global_step == 12):
            main(again)
        command(f"resumed {name}", *again)


def run_the_examples(out):
    for script, arguments in EXAMPLES.items():
        announce(script)
        with patch.object(sys, "argv", [script, *arguments.format(out / script).split()]):
            runpy.run_path(str(EXAMPLES_FOLDER / script), run_name="__main__")
        wait_for_all()  # Each process prints an example's results.


def note_writes(out, log):
    """List the files under `out` that this process opens for writing."""

    def hook(event, arguments):
        if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR) and f"{out}/" in str(arguments[0]):
            print(arguments[0], file=log, flush=True)

    sys.addaudithook(hook)


def fail_in_the_second_process():
    announce("failure")
    with (
        patch("graphbert.NextEventPipeline.postprocess", autospec=True, side_effect=ValueError("out of order"))
        if RANK
        else nullcontext()
    ):
        return main(["predict", "sgnn", "questions.jsonl"])


if __name__ == "__main__":
    with open(f"written-by-{RANK}.txt", "w") as written:
        note_writes("two", written)
        run_the_comparable_jobs(Path("two"), has_parser=sys.argv[1] == "True")
        kill_and_resume(Path("two"))
        run_the_examples(Path("two"))
        sys.exit(fail_in_the_second_process())
