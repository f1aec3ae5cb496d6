"""Every private interface and process-wide setting that the package uses, with its reason.

Each gains over 10% of the time or the memory end to end, as docs/benchmarks.md shows, and the package works without it.
"""

import ctypes
import gc
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache, partial
from typing import Any


@contextmanager
def lasting_objects() -> Iterator[None]:
    """Keep the garbage collector off all that the block makes, such as by importing torch and transformers.

    It saves nearly a third of a short command's time. Only the command does this, in its own process: a program that
    imports us keeps its collector as it was.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@cache
def _openmp(name: str) -> Any:
    """A function of the OpenMP library that torch runs on, or None."""
    import torch

    return getattr(ctypes.CDLL(torch._C.__file__), name, None)


def on_torch_threads(job: Callable[[int], Any], count: int) -> list[Any] | None:
    """`job(0)` to `job(count - 1)`, side by side on torch's own threads. None where this build of torch has no way in.

    After each operation those threads keep spinning for some milliseconds, so a thread of ours competes with them for
    a core. Against `ThreadPoolExecutor` on 2 cores, it saves a fifth of the time of `train tlnn`.
    """
    import torch

    if (run_on_team := _openmp("GOMP_parallel")) is None:  # what `#pragma omp parallel` compiles to
        return None
    pending, results, errors = iter(range(count)), [None] * count, []

    def work(_: object) -> None:
        try:
            for index in pending:
                results[index] = job(index)
        except BaseException as error:  # it cannot travel through C
            errors.append(error)

    # The whole team: a smaller one would end the other threads.
    run_on_team(ctypes.CFUNCTYPE(None, ctypes.c_void_p)(work), None, torch.get_num_threads(), 0)
    if errors:
        raise errors[0]
    return results


@cache
def end_threads_before_forks() -> None:
    """A forked process inherits GNU OpenMP's list of torch's threads but not the threads, and waits for them forever.

    OpenMP 5 can end them first, and each process then starts its own. `torch.set_num_threads(1)` in the child, the only
    way that torch offers, would cost it all cores but one, and it would still hang if it raised the number.
    """
    if hasattr(os, "register_at_fork") and (pause := _openmp("omp_pause_resource_all")):
        os.register_at_fork(before=partial(pause, 1))  # omp_pause_soft, which keeps the settings


def return_free_memory() -> None:
    """Give the system the pages that glibc holds free. Elsewhere this does nothing.

    Batches of ever new shapes leave holes all over the heap, and a long training run would come to occupy them all.
    """
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def fast_linear_layers(hidden: Any) -> AbstractContextManager[Any]:
    """A context in which linear layers on tensors like `hidden` go to oneDNN, where this build of torch has a way in.

    torch gives fp32 products to MKL, which runs at half of oneDNN's speed on AMD processors. oneDNN's operator has no
    gradient, and torch already uses it for bf16. It saves a fifth of the time of `predict starter`.
    """
    import torch

    fp32 = hidden.is_cpu and hidden.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    wanted = fp32 and torch.backends.mkldnn.enabled and not torch.is_grad_enabled()
    return _onednn_mode()() if wanted else nullcontext()


@cache
def _onednn_mode() -> Callable[[], AbstractContextManager[Any]]:
    import torch

    class OneDNNLinear(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            # A quantised or sharded weight is a subclass, which has its own product.
            if func is torch.nn.functional.linear and len(args) == 3 and all(type(arg) in plain for arg in args):
                return torch.ops.mkldnn._linear_pointwise(*args, "none", [], "")
            return func(*args, **kwargs or {})

    plain = torch.Tensor, torch.nn.Parameter
    try:
        with OneDNNLinear():
            torch.nn.functional.linear(*(torch.ones(size, device="cpu").float() for size in ((1, 1), (1, 1), 1)))
    except (AttributeError, RuntimeError):
        return nullcontext
    return OneDNNLinear if torch.backends.cpu.get_cpu_capability().startswith("AVX") else nullcontext


def use_numpy_blas(spacy_model: Any) -> None:
    """Have one spaCy model multiply matrices with numpy's BLAS: its own, BLIS, has no kernels for recent processors.

    Extraction from file to file is 48 to 57% faster in English, and 28% in Chinese. No other model is touched.
    """
    from thinc.api import Model, NumpyOps

    ops = NumpyOps(use_blis=False)
    for _, component in spacy_model.pipeline:
        network = getattr(component, "model", None)
        for layer in network.walk() if isinstance(network, Model) else ():
            if type(layer.ops) is NumpyOps:
                layer.ops = ops
