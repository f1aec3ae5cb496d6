import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from graphbert.core import speedups
from tlnn.ops import threads

MUCH = 10_000


@pytest.fixture(autouse=True, params=["torch's threads", "a thread of its own"])
def two_threads(request, monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    if request.param == "a thread of its own":
        monkeypatch.setattr(speedups, "_openmp", lambda name: None)


def test_the_jobs_run_at_the_same_time():
    meeting = threading.Barrier(2, timeout=30)
    assert sorted(threads.both(lambda index: meeting.wait(), MUCH)) == [0, 1]


def test_little_work_stays_on_the_calling_thread():
    assert threads.both(lambda index: threading.get_ident(), 1) == (threading.get_ident(),) * 2


@pytest.mark.parametrize("failing", [0, 1])
def test_either_jobs_error_reaches_the_caller(failing):
    with pytest.raises(ZeroDivisionError):
        threads.both(lambda index: 1 / (index - failing), MUCH)


def test_several_callers_each_get_their_own_results():
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(lambda caller: threads.both(lambda index: (caller, index), MUCH), range(12)))
    assert found == [((caller, 0), (caller, 1)) for caller in range(12)]
