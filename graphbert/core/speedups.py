"""Keeping the import of torch and transformers short."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """The objects that importing makes all last. The collector would take a quarter of the time to walk them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # The round trip makes them all old without a walk, and would thaw a caller's.
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()
