"""What each function of graphbert/core/speedups.py buys: a whole command's time with it, and with it switched off.

GRAPHBERT_DATA=... python benchmarks/speedups.py [NAME]... [--rounds N]
"""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from timing import median_seconds

from datasets_scripts import read_table, write_rows

# Each function, with a stand-in that does nothing, and a command that uses it.
CASES = {
    "lasting_objects": ("nullcontext", "next first second --candidate third --candidate fourth"),
    "on_torch_threads": ("lambda *_: None", "train tlnn --train cec --max-steps 500 {new}"),
    "fast_linear_layers": ("nullcontext", "predict starter questions.jsonl"),
}
PROGRAM = """import sys; from contextlib import nullcontext; sys.argv[0] = "graphbert"
from graphbert.core import speedups; {change}
from graphbert.cli import program; sys.exit(program())"""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(CASES))
parser.add_argument("--rounds", type=int, default=3)
options = parser.parse_args()


def run(folder: str, command: str, change: str) -> None:
    arguments = command.format(new=f"--save-strategy no --output-dir {Path(tempfile.mkdtemp(dir=folder)).name}").split()
    program = PROGRAM.format(change=change)
    subprocess.run([sys.executable, "-c", program, *arguments], cwd=folder, check=True, capture_output=True)


with tempfile.TemporaryDirectory() as folder:
    write_rows(read_table("roc-mcnc", "questions", split="validation")[:1000], Path(folder, "questions.jsonl"))
    print("| Function | With, s | Without, s | Time saved |\n|---|---|---|---|")
    for name in options.names or CASES:
        stand_in, command = CASES[name]
        changes = {"with": "pass", "without": f"speedups.{name} = {stand_in}"}
        seconds = median_seconds(
            {key: partial(run, folder, command, one) for key, one in changes.items()}, options.rounds
        )
        saved = 1 - seconds["with"] / seconds["without"]
        print(f"| `{name}` | {seconds['with']:.1f} | {seconds['without']:.1f} | {saved:.0%} |", flush=True)
