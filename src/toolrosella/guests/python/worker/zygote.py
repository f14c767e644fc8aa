"""Resets by forking: a parent keeps the state after start, and each child serves until the next `reset`."""

import gc
import importlib
import os
import sys
from contextlib import suppress
from typing import Callable, NoReturn, Set

from ..faults import attempt, how_it_ended
from .channel import Channel, Message

_RESET = "reset"


def serve(channel: Channel, serve_until_reset: Callable[[], None]) -> NoReturn:
    from .. import witness  # noqa: F401 - loaded once, and not in each child

    answer: Message = {"ready": True, "resets": True}
    tried: Set[str] = set()
    while True:
        channel.flush()
        getattr(gc, "freeze", gc.collect)()  # a collection in the child would copy every page
        reading, writing = os.pipe()
        child = os.fork()
        if child == 0:
            os.close(reading)
            _child(channel, serve_until_reset, answer, writing)
        os.close(writing)
        with os.fdopen(reading, "rb") as pipe:
            word, *modules = pipe.readline().decode().split() or [""]
        if word != _RESET:
            if channel.is_closed():
                channel.end()
            answer = _crash(child)
            continue
        answer = {}
        # What one receipt imported, the next is likely to need.
        for name in modules:
            if name not in tried and name not in sys.modules:
                tried.add(name)
                with suppress(SystemExit):
                    attempt(importlib.import_module, name)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


def _child(channel: Channel, serve_until_reset: Callable[[], None], answer: Message, writing: int) -> NoReturn:
    try:
        known = set(sys.modules)
        _reseed()
        channel.send(answer)
        serve_until_reset()
        for process in getattr(sys.modules.get("multiprocessing"), "active_children", list)():
            process.terminate()
        new = [name for name, module in list(sys.modules.items()) if name not in known and _is_installed(module)]
        with os.fdopen(writing, "w", encoding="utf-8") as pipe:
            print(_RESET, *new, file=pipe)
    finally:
        os._exit(0)


def _is_installed(module: object) -> bool:
    """A repository's loose scripts do work when they are imported, so they are left to the calls that name them."""
    file = str(getattr(module, "__dict__", {}).get("__file__"))
    return "-packages" + os.sep in file or file.startswith(os.path.dirname(os.__file__))


def _reseed() -> None:
    """Otherwise every child would draw the same numbers, and randomness would pass for a fixed result."""
    for name in ("random", "numpy.random"):
        if name in sys.modules:
            sys.modules[name].seed(int.from_bytes(os.urandom(4), "little"))


def _crash(child: int) -> Message:
    """The answer to the request that the child died of. The zygote lives on, which saves loading the library again."""
    how = how_it_ended(os.waitpid(child, 0)[1])
    return {"error": {"type": "WorkerCrashed", "message": "The worker {}.".format(how)}}
