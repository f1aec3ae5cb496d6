"""Extraction to a file: in several processes, and resumed where an earlier run was interrupted."""

from __future__ import annotations

import hashlib
import json
import logging
import multiprocessing
import os
import shutil
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from datasets_scripts import DataError, write_rows
from datasets_scripts.documents import Documents, stream_documents
from datasets_scripts.files import Row
from datasets_scripts.output import atomic_output, compact, json_line, require_not_input, require_rows_output

from .extractor import Extractor, Item, batches
from .table import names_table, write_table

logger = logging.getLogger(__name__)

# A worker takes seconds to start, in which one process gets through about this many batches.
BATCHES_WORTH_WORKERS = 16
MAX_DEFAULT_WORKERS = 8

Workers = int | Literal["launched"] | None


@dataclass
class Report:
    """What a run did. `documents` counts the bad ones too, and `resumed` those that an earlier run had done."""

    documents: int = 0
    chains: int = 0
    events: int = 0
    without_chain: int = 0
    failed: int = 0
    resumed: int = 0


@dataclass
class _Done:
    """One batch's result, already written out as text so that the main process has little to do."""

    lines: bytes
    report: Report
    errors: list[str] = field(default_factory=list)


def extract_to_file(
    documents: Documents,
    output: str | os.PathLike[str],
    extractor: Extractor | None = None,
    *,
    workers: Workers = 1,
    on_error: Callable[[DataError], None] = logger.warning,
    **options: Any,
) -> Report:
    """Write the chains of `documents` to a .jsonl, .jsonl.gz or .parquet file, in the documents' order.

    A .csv file, or a .parquet whose name ends in "events", gets a row for each event instead: see `event_table`.

    `output` appears only when complete. Until then the work is kept in a hidden folder beside it, and the same call
    resumes from there, provided that the settings and the documents done so far are unchanged.

    Args:
        documents: As for `Extractor`.
        output: The file.
        extractor: By default `Extractor()`.
        workers: Processes, or None to choose by the input's size and the cores. With more than one, a script must
            guard its entry point with `if __name__ == "__main__":`. "launched" shares the work among the processes of
            `accelerate launch`, of which the main one calls this and the others `serve_extraction`.
        on_error: Is given each bad document's error; the rest go on.
        options: `text_field`, and for a path `format`, `encoding` and `split`.

    Returns:
        The counts. `failed` is that of the bad documents.

    Raises:
        DataError: If no chain was found. An earlier `output` then stays as it is.
    """
    output, extractor = Path(output), extractor or Extractor()
    if names_table(output) and not output.is_dir():
        require_not_input(output, documents, replaces="chains")
    else:
        require_rows_output(output, documents, replaces="chains")
    if isinstance(documents, str | os.PathLike):
        options["ignore"] = output
    items = stream_documents(documents, **options)
    folder = output.with_name(f".{output.name}.unfinished")
    folder.mkdir(parents=True, exist_ok=True)
    journal = _Journal(folder, extractor)
    try:
        with FileLock(folder / "lock", timeout=0):
            if not journal.resume(items):
                if isinstance(documents, Iterator):
                    raise DataError(f"the documents differ from an interrupted run's; remove {folder} and run again")
                logger.warning("The documents differ from those of the interrupted run: starting again")
                journal = _Journal(folder, extractor)
                items = stream_documents(documents, **options)
            _run(journal, items, extractor, workers, on_error)
            if journal.report.chains:
                _publish(journal.chains, output)
    except Timeout:
        raise DataError(f"{output}: another run is writing it; wait for that one or choose another output") from None
    except BaseException:
        if not journal.state.exists():
            shutil.rmtree(folder)
        raise
    shutil.rmtree(folder)
    if journal.report.failed == journal.report.documents:
        raise DataError("no document could be read" if journal.report.failed else "found no documents")
    if not journal.report.chains:
        raise DataError(f"{output}: not written, since no chain was found in {journal.report.documents:,} documents")
    return journal.report


def serve_extraction(extractor: Extractor) -> None:
    """Work on the documents that the main process's `extract_to_file` hands out."""
    from ..core import processes  # brings in torch

    processes.serve(partial(_work, extractor))


class _Journal:
    """The chains so far, and a record of how much input they cover."""

    def __init__(self, folder: Path, extractor: Extractor) -> None:
        self.chains, self.state = folder / "chains.jsonl", folder / "state.json"
        resolver = getattr(extractor.coreference, "__qualname__", type(extractor.coreference).__name__)
        weights = sorted(Path(extractor.triggers).glob("*")) if extractor.triggers else []
        self.settings = repr(
            (replace(extractor, coreference=None), resolver, [file.stat().st_mtime for file in weights])
        )
        self.digest = hashlib.sha256()
        self.report = Report()
        self.size = 0

    def resume(self, items: Iterator[Item]) -> bool:
        """Take from `items` those that an earlier run did, and return whether they are still the same."""
        saved = json.loads(self.state.read_text(encoding="utf-8")) if self.state.exists() else None
        if not saved or saved["settings"] != self.settings:
            return True
        self.report, self.size = Report(**saved["report"]), saved["size"]
        self.report.resumed = self.report.documents
        self._note(islice(items, self.report.documents))
        intact = self.chains.exists() and self.chains.stat().st_size >= self.size
        return intact and self.digest.hexdigest() == saved["digest"]

    def add(self, batch: list[Item], done: _Done) -> None:
        with self.chains.open("ab") as file:
            file.truncate(self.size)  # drops whatever was written after the last record
            file.write(done.lines)
        self.size += len(done.lines)
        self._note(batch)
        self.report = Report(*map(sum, zip(asdict(self.report).values(), asdict(done.report).values(), strict=True)))
        state = {"settings": self.settings, "digest": self.digest.hexdigest(), "size": self.size}
        with atomic_output(self.state) as temporary:
            temporary.write_text(json.dumps({**state, "report": asdict(self.report)}), encoding="utf-8")

    def _note(self, items: Iterable[Item]) -> None:
        for item in items:
            self.digest.update(ascii({**item, "place": None} if isinstance(item, dict) else None).encode())


def _run(
    journal: _Journal,
    items: Iterator[Item],
    extractor: Extractor,
    workers: Workers,
    on_error: Callable[[DataError], None],
) -> None:
    pending = batches(items)
    if workers is None:
        start = list(islice(pending, BATCHES_WORTH_WORKERS))
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        workers = min(cores, MAX_DEFAULT_WORKERS) if len(start) == BATCHES_WORTH_WORKERS else 1
        pending = chain(start, pending)
    if workers == "launched":
        from ..core import processes  # brings in torch

        results = processes.hand_out(partial(_work, extractor), pending)
    elif workers == 1:
        results = ((batch, _work(extractor, batch)) for batch in pending)
    else:
        results = _in_processes(extractor, pending, workers)
    with tqdm(desc="Extracting", unit=" documents", initial=journal.report.documents, disable=None) as progress:
        for batch, done in results:
            for error in done.errors:
                on_error(DataError(error))
            journal.add(batch, done)
            progress.update(len(batch))


def _work(extractor: Extractor, batch: list[Item]) -> _Done:
    outcomes = extractor.process(batch)
    errors = [str(outcome) for outcome in outcomes if isinstance(outcome, DataError)]
    chains = [row for outcome in outcomes if isinstance(outcome, list) for row in outcome]
    events = sum(len(row["events"]) for row in chains)
    report = Report(len(batch), len(chains), events, outcomes.count([]), len(errors))
    return _Done("".join(json_line(compact(row)) for row in chains).encode(), report, errors)


def _in_processes(
    extractor: Extractor, pending: Iterator[list[Item]], workers: int
) -> Iterator[tuple[list[Item], _Done]]:
    # Spawned, since a forked child of a process that has used torch can hang.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker, (replace(extractor),))
    running: deque[tuple[list[Item], Future[_Done]]] = deque()
    try:
        while True:
            # Only a few batches are read ahead, so that memory does not grow with the input.
            for batch in islice(pending, 2 * workers - len(running)):
                running.append((batch, pool.submit(_work_in_worker, batch)))
            if not running:
                return
            batch, future = running.popleft()
            yield batch, future.result()
    except BrokenProcessPool:
        raise OSError("a worker died, perhaps for lack of memory; run again with fewer --workers to resume") from None
    finally:
        pool.shutdown(cancel_futures=True)


_worker_extractor: Extractor


def _start_worker(extractor: Extractor) -> None:
    global _worker_extractor
    _worker_extractor = extractor
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process answers Ctrl-C
    os.environ["OMP_NUM_THREADS"] = "1"  # for the libraries that are not loaded yet
    threadpool_limits(1)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work_in_worker(batch: list[Item]) -> _Done:
    return _work(_worker_extractor, batch)


def _publish(journal: Path, output: Path) -> None:
    def chains() -> Iterator[Row]:
        with journal.open(encoding="utf-8", newline="\n") as file:
            yield from map(json.loads, file)

    if names_table(output):
        write_table(chains, output)
    elif output.suffix.lower() == ".jsonl":
        journal.replace(output)
    else:
        write_rows(chains(), output, "chains")
