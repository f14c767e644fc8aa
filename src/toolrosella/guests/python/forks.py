"""Work done in a fork of a process that has the libraries loaded, so that a crash or a hang costs only that work."""

import os
import signal
import sys
import time
import traceback
from contextlib import suppress
from typing import Callable

from ..protocol.clock import fair, waited

POLL_SECONDS = 0.008


class Fork:
    def __init__(self, work: Callable[[], None]) -> None:
        sys.stdout.flush()
        self.process = os.fork()
        if not self.process:
            try:
                os.setsid()
                work()
            except BaseException:  # noqa: BLE001 - the fork must never return into its parent's loop
                traceback.print_exc()
            finally:
                os._exit(0)
        self.waiting = 0.0  # for a core, so far
        self._start, self._has_ended = time.monotonic(), False

    def seconds(self) -> float:
        """Without those that it has waited for a core."""
        self.waiting = max(self.waiting, waited(self.process))
        return fair(time.monotonic() - self._start, self.waiting)

    def has_ended(self) -> bool:
        self._has_ended = self._has_ended or os.waitpid(self.process, os.WNOHANG)[0] != 0
        return self._has_ended

    def stop(self) -> None:
        """With whatever it has started."""
        with suppress(OSError):
            os.killpg(self.process, signal.SIGKILL)
        if not self._has_ended:
            os.kill(self.process, signal.SIGKILL)  # it may not have its own group yet
            os.waitpid(self.process, 0)
