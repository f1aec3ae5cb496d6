"""Compiling with numba."""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiler(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit(**options)`, which caches its code on disk where it can, and otherwise compiles in each process."""

    def compiled(function: Callable[..., Any]) -> Any:
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:  # none of NUMBA_CACHE_DIR, the package's folder and the user's cache is writable
            return njit(**options)(function)

    return compiled
