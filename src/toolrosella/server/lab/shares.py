"""Holding all of one user's tools to their share of the machine, with no right that an ordinary account lacks."""

import math
import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from toolrosella import sandbox
from toolrosella.runtime import Policy
from toolrosella.sandbox import tree
from toolrosella.sandbox.confinement import available_memory
from toolrosella.server.lab.users import User
from toolrosella.server.user_files import DISK_BYTES, UPLOAD_BYTES

MEMORY_SHARE = 0.25
TICK_SECONDS = 0.5
DISK_TICKS = 4
IDLE_DISK_TICKS = 20  # a few large writes can take less processor time than the kernel counts
BUSY = 0.1  # of a core. On a crowded machine, even endless work gets little more.
_WEIGHT_A_STEP = 1.25  # the kernel's, between two values of nice


@dataclass(frozen=True)
class Share:
    cores: tuple[int, ...]
    memory: int
    disk: int
    upload: int


def share_of(user: User, policy: Policy, place: int) -> Share:
    """The first core is in nobody's share, so short calls and the server itself always find one free."""
    every = _cores()
    spare = every[1:] or every
    count = min(user.cores or max(len(every) // 2, 1), len(spare))
    return Share(
        cores=tuple(spare[(place * count + at) % len(spare)] for at in range(count)),
        memory=policy.memory or int(available_memory() * MEMORY_SHARE),
        disk=user.size("disk") or DISK_BYTES,
        upload=user.size("upload") or UPLOAD_BYTES,
    )


def _cores() -> tuple[int, ...]:
    return tuple(sorted(os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(os.cpu_count() or 1)))


class Governor:
    """It watches the confined processes of this one, from a thread of its own."""

    def __init__(self, share: Share, disk_used: Callable[[], int]) -> None:
        self._share, self._disk_used = share, disk_used
        self._all_cores = _cores()
        self._seconds: dict[int, float] = {}
        self._lasting: set[int] = set()  # the threads that were there when it was last calm
        self._was_running = self._is_held = False
        self._disk, self._has_worked = disk_used(), False

    def run(self) -> None:
        for tick in range(1 << 62):
            time.sleep(TICK_SECONDS)
            running = sandbox.running()
            spent = sum(max(each.latest.cpu_seconds - self._seconds.get(each.pid, 0), 0) for each in running)
            self._seconds = {each.pid: each.latest.cpu_seconds for each in running}
            self._has_worked |= spent > 0
            if sum(each.latest.memory for each in running) > self._share.memory:
                max(running, key=lambda each: each.latest.memory).kill("memory")
            if hasattr(os, "sched_setaffinity") and (spent or self._was_running):
                self._hold_to_cores(running, spent)
            if (running or self._has_worked) and tick % (DISK_TICKS if self._has_worked else IDLE_DISK_TICKS) == 0:
                self._hold_to_disk()

    def _hold_to_cores(self, running: list[sandbox.Process], spent: float) -> None:
        """Work that is running at two ticks in a row is long. It is held at every tick, as it may set its own cores."""
        threads = {thread: state for each in running for thread, state in tree.threads(each.pid).items()}
        runnable = [thread for thread, state in threads.items() if state == "R"]
        is_busy = bool(runnable) and (self._is_held or (self._was_running and spent > BUSY * TICK_SECONDS))
        cores = self._share.cores if is_busy else self._all_cores
        own = map(int, os.listdir("/proc/self/task"))  # watching hundreds of processes is work too
        for thread in (*threads, *own) if is_busy or self._is_held else ():
            with suppress(OSError):
                os.sched_setaffinity(thread, cores)
        if not runnable:
            self._lasting = set(threads)
        # Many threads together weigh what one on each core would. That cannot be undone, so lasting ones are spared.
        nice = round(math.log(max(len(runnable) / len(self._share.cores), 1), _WEIGHT_A_STEP))
        for thread in set(runnable) - self._lasting if nice and is_busy else ():
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, thread, max(nice, os.getpriority(os.PRIO_PROCESS, thread)))
        self._was_running, self._is_held = bool(runnable), is_busy

    def _hold_to_disk(self) -> None:
        """Over the limit, new calls are refused. A running one has room for its working copies."""
        earlier, self._disk, self._has_worked = self._disk, self._disk_used(), False
        if self._disk > max(2 * self._share.disk, earlier):
            for each in sandbox.running():
                each.kill("disk")
