"""Two jobs side by side."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

from graphbert.core.speedups import on_torch_threads

Result = TypeVar("Result")
UNITS_FOR_A_THREAD = 128  # with less work, waking it costs more than it saves


def both(job: Callable[[int], Result], units: int) -> tuple[Result, Result]:
    """`job(0)` and `job(1)`, which should release the GIL for most of their time."""
    threads = torch.get_num_threads()
    if threads == 1 or units < UNITS_FOR_A_THREAD * min(threads, 8):
        return job(0), job(1)
    if results := on_torch_threads(job, 2):
        return results[0], results[1]
    with ThreadPoolExecutor(1) as pool:
        second = pool.submit(job, 1)
        return job(0), second.result()
