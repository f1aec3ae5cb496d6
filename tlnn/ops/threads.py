"""Two jobs side by side, on torch's own threads.

After each operation, torch's OpenMP threads keep spinning for some milliseconds. A thread of ours would compete with
them for a core and gain nothing, so the jobs go to those threads themselves.
"""

import ctypes
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

Result = TypeVar("Result")
UNITS_FOR_A_THREAD = 128  # with less work, waking it costs more than it saves

# What `#pragma omp parallel` compiles to. Builds of torch without GNU's OpenMP interface have none.
_run_on_team = getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None)
_TeamWork = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


def both(job: Callable[[int], Result], units: int) -> tuple[Result, Result]:
    """`job(0)` and `job(1)`, which should release the GIL for most of their time."""
    threads = torch.get_num_threads()
    if threads == 1 or units < UNITS_FOR_A_THREAD * min(threads, 8):
        return job(0), job(1)
    if _run_on_team is None:
        with ThreadPoolExecutor(1) as pool:
            second = pool.submit(job, 1)
            return job(0), second.result()

    pending, results, errors = iter(range(2)), {}, []

    def work(_: object) -> None:
        try:
            for index in pending:
                results[index] = job(index)
        except BaseException as error:  # it cannot travel through C
            errors.append(error)

    _run_on_team(_TeamWork(work), None, threads, 0)  # the whole team: a smaller one would end the other threads
    if errors:
        raise errors[0]
    return results[0], results[1]
