"""How long the commands that use no model take on the bundled sample, beside importing torch and transformers.

Each figure is the median wall time of five fresh processes.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUNS = 5
CHAINS = str(Path(__file__).parents[1] / "graphbert/sample/chains.jsonl")
IMPORT = "import torch; from transformers import PreTrainedModel"
# `{run}` gives each run an output of its own.
COMMANDS = {
    "--help": [],
    "convert": [CHAINS, "--output", "chains-{run}.jsonl"],
    "questions": [CHAINS, "--output", "questions-{run}.jsonl"],
    "graph": [CHAINS, "--output", "graph-{run}"],
    "query": ["graph-0", "X order soup"],
    "export": ["graph-0", "--output", "graph-{run}.graphml"],
    "explore": ["graph-0", "--output", "graph-{run}.html"],
}


def median_seconds(arguments: list[str], folder: str) -> float:
    seconds = []
    for run in range(RUNS):
        command = [sys.executable, *(argument.replace("{run}", str(run)) for argument in arguments)]
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


with tempfile.TemporaryDirectory() as folder:
    limit = median_seconds(["-c", IMPORT], folder)
    print(f"| Command | Seconds | Share of the import |\n|---|---|---|\n| `{IMPORT}` | {limit:.2f} | 100% |")
    for name, arguments in COMMANDS.items():
        seconds = median_seconds(["-m", "graphbert", name, *arguments], folder)
        print(f"| `graphbert {name}` | {seconds:.2f} | {seconds / limit:.0%} |")
