"""A running tree of confined processes, and the watchdog that holds it to its limits."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from toolrosella.errors import ToolRosellaError
from toolrosella.sandbox import files, tree
from toolrosella.sandbox.backends import Backend, choose
from toolrosella.sandbox.confinement import Confinement, Limits
from toolrosella.sandbox.launch import Child, Stream, Streams

_FASTEST_ALLOCATION = 4 << 30  # bytes a second; the watchdog looks more often as memory nears its limit
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.025, 0.25
_SIGNALLED = range(129, 160)
_watched: set["Process"] = set()


class Process:
    """`pid` and `popen` are those of the backend's outermost process. The tree ends with its program, and with us."""

    def __init__(self, popen: Child, backend: Backend, limits: Limits) -> None:
        self.popen = popen
        self.pid = popen.pid
        self.limits = limits
        self._backend = backend
        self._stopped = ""
        self._started = time.monotonic()
        self.latest = tree.Usage(0, 0, 0.0)  # as the watchdog last found it
        _watched.add(self)
        threading.Thread(target=self._watch, name="sandbox-watchdog", daemon=True).start()

    @property
    def stopped(self) -> str:
        """The field of Limits at which it was stopped, or nothing."""
        code = self.poll()
        return self._stopped or {-signal.SIGXFSZ: "file_size", -signal.SIGXCPU: "cpu_seconds"}.get(code or 0, "")

    def poll(self) -> int | None:
        code = self.popen.poll()
        return None if code is None else _as_python_reports(code)

    def wait(self, timeout: float | None = None) -> int:
        """The exit status; if a signal ended the program, minus its number."""
        return _as_python_reports(self.popen.wait(timeout))

    def kill(self, limit: str = "") -> None:
        """End the whole tree, and wait until it has gone."""
        if self.popen.poll() is None:
            self._stopped = self._stopped or limit
            self._backend.kill(self.popen)
            self.popen.wait()

    def interrupt(self, with_children: bool) -> None:
        """Send SIGINT to the program, as Ctrl-C would."""
        program = [self.pid]
        for _ in range(self._backend.DEPTH):
            program = [child for pid in program for child in tree.children(pid)[:1]]
        for pid in program + (tree.descendants(program[0]) if program and with_children else []):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGINT)

    def memory(self) -> int:
        return self.usage().memory

    def usage(self) -> tree.Usage:
        return tree.usage(self.pid, self._backend.MEMORY_FOLDERS, exact_above=self.limits.memory_bytes)

    def _watch(self) -> None:
        try:
            self._hold_to_limits()
        finally:
            _watched.discard(self)

    def _hold_to_limits(self) -> None:
        pause = _SHORTEST_PAUSE
        while True:
            time.sleep(pause)
            if self.popen.poll() is not None:
                return
            usage = self.latest = self.usage()
            if limit := self._exceeded(usage):
                self.kill(limit)
                return
            headroom = (self.limits.memory_bytes - usage.memory) / _FASTEST_ALLOCATION
            pause = min(max(headroom, _SHORTEST_PAUSE), _LONGEST_PAUSE)

    def _exceeded(self, usage: tree.Usage) -> str:
        limits = self.limits
        figures = {
            "memory": (usage.memory, limits.memory_bytes),
            "processes": (usage.processes, limits.processes),
            "cpu_seconds": (usage.cpu_seconds, limits.cpu_seconds),
            "seconds": (time.monotonic() - self._started, limits.seconds),
        }
        return next((name for name, (used, limit) in figures.items() if limit is not None and used > limit), "")


def running() -> list[Process]:
    """All that this process has started, and that have not been seen to end."""
    return list(_watched.copy())


def start(
    command: Sequence[str | Path],
    confinement: Confinement,
    *,
    pass_fds: Sequence[int] = (),
    stdin: Stream = subprocess.DEVNULL,
    stdout: Stream = subprocess.DEVNULL,
    stderr: Stream = subprocess.DEVNULL,
) -> Process:
    """Start a program from any thread. Streams are as for Popen, in bytes; passed descriptors keep their numbers."""
    backend = choose(confinement)
    if not Path(confinement.cwd).is_dir():
        raise ToolRosellaError(f"The folder {confinement.cwd} does not exist.", "Create it, or choose another.")
    if confinement.home:
        Path(confinement.home).mkdir(parents=True, exist_ok=True)
    if confinement.sandbox:
        files.note_exposed(filter(None, (*confinement.write, confinement.home)))
    child = backend.start([str(word) for word in command], confinement, Streams(stdin, stdout, stderr, pass_fds))
    limits = confinement.limits
    if not confinement.sandbox and limits.memory is None:
        limits = replace(limits, memory=sys.maxsize)
    return Process(child, backend, limits)


def _as_python_reports(code: int) -> int:
    """Every backend passes on a death by signal as a shell does."""
    return 128 - code if code in _SIGNALLED else code
