"""Time that does not count the wait for a core, so that a busy machine finds the same tools as an idle one."""

import time
from typing import Union

MOST_STRETCH = 3  # however busy the machine, a budget takes at most this many times as long


def waited(process: Union[int, str] = "self") -> float:
    """The seconds that a process was ready to run and did not. Zero where the system does not say."""
    try:
        with open("/proc/{}/schedstat".format(process)) as file:
            return int(file.read().split()[1]) / 1e9
    except (OSError, ValueError, IndexError):
        return 0.0


def fair(seconds: float, waiting: float) -> float:
    return max(seconds - waiting, seconds / MOST_STRETCH)


class Timer:
    def __init__(self) -> None:
        self._start, self._waited = time.monotonic(), waited()

    def elapsed(self) -> float:
        return fair(time.monotonic() - self._start, waited() - self._waited)
