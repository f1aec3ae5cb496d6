"""Keeping glibc's allocator from slowing or bloating a long training run on a CPU."""

import ctypes
import platform
from typing import Any

from transformers import TrainerCallback

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # from malloc.h
USUAL_TRIM_THRESHOLD, USUAL_MMAP_MAX = 2**26, 2**16  # what glibc itself arrives at with large tensors
STEPS_BETWEEN_TRIMS = 8


class MemoryReuse(TrainerCallback):
    """Keeps freed memory from one step for the next, and hands it back every few steps.

    Left alone, glibc returns each step's activations to the kernel, and faulting them in again takes a tenth of a
    step. Never returned, they fragment the heap, since every batch has another shape.
    """

    def __init__(self) -> None:
        self.libc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if self.libc:
            self.libc.mallopt(M_MMAP_MAX, 0)
            self.libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if self.libc and state.global_step % STEPS_BETWEEN_TRIMS == 0:
            self.libc.malloc_trim(0)

    def on_train_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if self.libc:
            self.libc.mallopt(M_MMAP_MAX, USUAL_MMAP_MAX)
            self.libc.mallopt(M_TRIM_THRESHOLD, USUAL_TRIM_THRESHOLD)
            self.libc.malloc_trim(0)
