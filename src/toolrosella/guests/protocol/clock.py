"""Time that does not count the wait for a core, so that a busy machine finds the same tools as an idle one."""

import os
import time
from contextlib import suppress
from typing import Optional

MOST_STRETCH = 5  # however busy the machine, a budget takes at most this many times as long


def waited(process: Optional[int] = None) -> float:
    """The seconds that a process was ready to run and did not, with those of the child that it may be waiting for.

    Zero where the system does not say.
    """
    task = "/proc/{0}/task/{0}/".format(process or os.getpid())
    try:
        with open(task + "schedstat") as file:
            own = int(file.read().split()[1]) / 1e9
    except (OSError, ValueError, IndexError):
        return 0.0
    with suppress(OSError), open(task + "children") as file:
        own += max((waited(int(child)) for child in file.read().split()), default=0.0)
    return own


def busyness() -> float:
    """By how much to stretch the limit of work whose own waits cannot be counted, since many processes do it."""
    return min(max(os.getloadavg()[0] / (os.cpu_count() or 1), 1), MOST_STRETCH)


def fair(seconds: float, waiting: float) -> float:
    return max(seconds - waiting, seconds / MOST_STRETCH)


class Timer:
    def __init__(self) -> None:
        self._start, self._waited = time.monotonic(), waited()
        self._waiting = 0.0

    def elapsed(self) -> float:
        self._waiting = max(self._waiting, waited() - self._waited)  # a child takes its account along when it ends
        return fair(time.monotonic() - self._start, self._waiting)
