"""Sharing a command's work among the processes of `accelerate launch`, of which there may be only one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import timedelta
from itertools import chain, islice
from typing import Any, TypeVar

import torch
from accelerate import PartialState
from accelerate.utils import get_cpu_distributed_information, parse_flag_from_env
from torch import distributed
from transformers import Pipeline

Job = TypeVar("Job")
Result = TypeVar("Result")

# One machine may be far slower than another. A process that has died is noticed at once, whatever this is.
LONGEST_WAIT = timedelta(days=1)
ROWS_PER_SHARE = 8192


def join() -> None:
    """Connect to the processes that were launched with this one."""
    if get_cpu_distributed_information().world_size == 1:
        return
    on_cpu = parse_flag_from_env("ACCELERATE_USE_CPU") or not torch.accelerator.is_available()
    PartialState(cpu=on_cpu, timeout=LONGEST_WAIT)
    if count() == 1:
        raise ValueError("this device cannot be shared among processes; set ACCELERATE_USE_CPU=true, or launch one")


def count() -> int:
    return distributed.get_world_size() if distributed.is_available() and distributed.is_initialized() else 1


def placed(pipe: Pipeline, device: str | torch.device | None) -> Pipeline:
    """The pipeline on `device`, or on this process's own. Among several processes, `pipeline` ignores its `device`."""
    if count() > 1:
        pipe.device = torch.device(device or PartialState().device)
        pipe.model.to(pipe.device)
    return pipe


def wait_for_all() -> None:
    _gathered(None)


def map_shares(work: Callable[[Any], Iterable[Result]], rows: Sequence[Any]) -> Iterator[Result]:
    """What `work(rows)` yields, in every process. Each works on one stretch at a time of a list or a dataset."""
    if count() == 1:
        yield from work(rows)
        return
    for first in range(0, len(rows), ROWS_PER_SHARE * count()):
        size = min(ROWS_PER_SHARE * count(), len(rows) - first)
        start, end = (first + size * (distributed.get_rank() + edge) // count() for edge in (0, 1))
        share = rows.select(range(start, end)) if start < end and hasattr(rows, "select") else rows[start:end]
        yield from chain.from_iterable(_gathered(list(work(share)) if start < end else []))


def hand_out(work: Callable[[Job], Result], jobs: Iterator[Job]) -> Iterator[tuple[Job, Result]]:
    """For the main process, while the others `serve`: each job with its result, in order."""
    while dealt := list(islice(jobs, count())):
        _gathered(dealt)
        yield from zip(dealt, _gathered(work(dealt[0])), strict=False)
    _gathered([])


def serve(work: Callable[[Job], Result]) -> None:
    """Do this process's part of the jobs that the main one hands out."""
    rank = distributed.get_rank()
    while dealt := _gathered(None)[0]:
        _gathered(work(dealt[rank]) if rank < len(dealt) else None)


def _gathered(value: Any) -> list[Any]:
    """Every process's value."""
    values = [value] * count()
    if len(values) > 1:
        try:
            distributed.all_gather_object(values, value)
        except RuntimeError as error:
            raise ConnectionError("stopped, since another process failed; see its message") from error
    return values
