"""Read an iterator to its end without using it up, by reading it in a copy of the process."""

import itertools
import json
import os
import signal
from contextlib import suppress
from typing import Any, Callable, Dict

MAX_ITEMS = 200
MAX_SECONDS = 3


def drained(iterator: Any, describe: Callable[[Any], Any]) -> Any:
    """`describe` of its first items, or None if reading them fails or hangs."""
    offsets = _file_offsets()
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            _report(iterator, describe, writing)
        finally:
            os._exit(0)
    os.close(writing)
    try:
        with os.fdopen(reading, "rb") as pipe:
            answer = pipe.read()
    finally:
        with suppress(OSError):
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
        # The copy shares our open files, and has moved them.
        for descriptor, offset in offsets.items():
            os.lseek(descriptor, offset, os.SEEK_SET)
    return json.loads(answer.decode()) if answer.endswith(b"\n") else None


def _report(iterator: Any, describe: Callable[[Any], Any], writing: int) -> None:
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(MAX_SECONDS)
    silence = os.open(os.devnull, os.O_WRONLY)
    os.dup2(silence, 1)
    os.dup2(silence, 2)
    text = json.dumps(describe(list(itertools.islice(iterator, MAX_ITEMS))))
    with os.fdopen(writing, "wb") as pipe:
        pipe.write(text.encode() + b"\n")


def _file_offsets() -> Dict[int, int]:
    offsets = {}
    for descriptor in range(3, 64):
        with suppress(OSError):
            offsets[descriptor] = os.lseek(descriptor, 0, os.SEEK_CUR)
    return offsets
