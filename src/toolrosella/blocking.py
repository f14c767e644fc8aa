"""Waiting for asynchronous work from plain code."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    return outside_any_loop(lambda: asyncio.run(work))


def outside_any_loop(work: Callable[[], T]) -> T:
    """A notebook already runs an event loop, so there the work gets a thread of its own."""
    if not _in_a_loop():
        return work()
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work).result()


def _in_a_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
