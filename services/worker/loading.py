"""Slow preparation, done once and off the event loop, so that running jobs keep their time."""

import asyncio
import importlib
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from types import ModuleType
from typing import Any, TypeVar

from services.host.imports import for_good

T = TypeVar("T")

# One thread: two that import the same circular package can each see half of it.
_thread = ThreadPoolExecutor(1)
_begun: dict[tuple[object, ...], Future[Any]] = {}
_LIGHT = {"commands"}  # never queued behind a slow import


async def once(prepare: Callable[..., T], *arguments: object) -> T:
    """The result of `prepare(*arguments)`, which is kept unless it raised."""
    key = (prepare, *arguments)
    future: Future[T] | None = _begun.get(key)
    if future is None or (future.done() and future.exception()):
        future = _begun[key] = _thread.submit(for_good()(prepare), *arguments)
    # Shielded: other jobs may be waiting for the same thing.
    return future.result() if future.done() else await asyncio.shield(asyncio.wrap_future(future))


async def module(name: str) -> ModuleType:
    """A module under `services.worker`."""
    path = f"services.worker.{name}"
    if name in _LIGHT:
        return importlib.import_module(path)
    return await once(importlib.import_module, path)
