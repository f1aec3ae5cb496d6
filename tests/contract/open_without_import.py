"""Opens checkpoints as a program that never imports graphbert would. The jobs come as JSON on standard input."""

import json
import multiprocessing
import sys

# Each job gets a fork in which only others' libraries are imported, since a new process would take seconds.
import datasets  # noqa: F401
import evaluate  # noqa: F401
import numba  # noqa: F401
import peft  # noqa: F401
import transformers
from transformers import BertModel, Pipeline, ProcessorMixin, pipeline  # noqa: F401


def run(job):
    assert not {"graphbert", "tlnn"} & sys.modules.keys()
    if "auto_class" in job:
        part = getattr(transformers, job["auto_class"]).from_pretrained(job["model"], trust_remote_code=True)
        return type(part).__name__
    pipe = pipeline(job["task"], model=job["model"], device="cpu", trust_remote_code=True)
    if "save_to" in job:
        pipe.save_pretrained(job["save_to"])
    return pipe(job["inputs"], **job["options"])


if __name__ == "__main__":
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        print(json.dumps(pool.map(run, json.load(sys.stdin), chunksize=1)))
