"""Work done in forks of a process that has the libraries loaded, so that a crash or a hang costs only that work."""

import os
import signal
import sys
import time
import traceback
from contextlib import suppress
from functools import partial
from typing import Callable, Dict, Iterator, List, Tuple, TypeVar

from ..protocol.clock import fair, waited

POLL_SECONDS = 0.008
Task = TypeVar("Task")


def stop_after(seconds: float) -> None:
    """Have the system end this fork after so much more processor time, even within compiled code. Zero for never."""
    signal.setitimer(signal.ITIMER_PROF, seconds)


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
        self.ran_out = False  # of the time that it gave itself

    def seconds(self) -> float:
        """Without those that it has waited for a core."""
        self.waiting = max(self.waiting, waited(self.process))
        return fair(time.monotonic() - self._start, self.waiting)

    def has_ended(self) -> bool:
        if not self._has_ended:
            process, status = os.waitpid(self.process, os.WNOHANG)
            self._has_ended = process != 0
            self.ran_out = os.WIFSIGNALED(status) and os.WTERMSIG(status) == signal.SIGPROF
        return self._has_ended

    def stop(self) -> None:
        """With whatever it has started."""
        with suppress(OSError):
            os.killpg(self.process, signal.SIGKILL)
        if not self._has_ended:
            os.kill(self.process, signal.SIGKILL)  # it may not have its own group yet
            os.waitpid(self.process, 0)


class Pool:
    """As many forks at a time as there are cores. Make it once the libraries have loaded, since its clock starts."""

    def __init__(self, cores: int) -> None:
        self._cores, self._start = cores, time.monotonic()
        self._waits: Dict[Fork, float] = {}

    def spent(self) -> float:
        return fair(time.monotonic() - self._start, sum(self._waits.values()) / self._cores)

    def run(
        self,
        waiting: List[Task],
        admits: Callable[[Task], bool],
        work: Callable[[Task], None],
        overruns: Callable[[Task, Fork], bool],
    ) -> Iterator[Tuple[Task, bool]]:
        """Gives each task as it ends, and whether it had to be stopped. The caller may add to `waiting` meanwhile."""
        running: Dict[Fork, Task] = {}
        while waiting or running:
            while waiting and len(running) < self._cores:
                task = waiting.pop(0)
                if admits(task):
                    running[Fork(partial(work, task))] = task
            time.sleep(POLL_SECONDS)
            for fork, task in list(running.items()):
                has_ended, is_over = fork.has_ended(), overruns(task, fork)
                self._waits[fork] = fork.waiting
                if has_ended or is_over:
                    fork.stop()
                    del running[fork]
                    yield task, fork.ran_out or not has_ended
