"""Importing large libraries with less work for the garbage collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def for_good() -> Iterator[None]:
    """What is made inside lasts, so no collection need walk it, now or in the middle of a run."""
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()
