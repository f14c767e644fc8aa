"""The stages going by, on standard error."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from toolrosella.progress import Progress
from toolrosella.text import clean

_QUIET_SECONDS = 5.0
_LONGEST_SILENCE = 60.0


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """On a terminal, one live line and a line for each finished stage; in a log, a line now and then."""
    with closing(_Live() if sys.stderr.isatty() else _Log()) as progress:
        yield progress


class _Log:
    """A message that comes too soon after another is printed later, if it is still the latest."""

    def __init__(self) -> None:
        self._stage = self._latest = self._printed = ""
        self._when, self._lock, self._closed = 0.0, threading.Lock(), threading.Event()
        threading.Thread(target=self._keep_up, daemon=True).start()

    def __call__(self, stage: str, message: str) -> None:
        with self._lock:
            self._latest = f"{stage:<12}{clean(message, 200)}"
            self._print_after(_QUIET_SECONDS if stage == self._stage else 0)
            self._stage = stage

    def close(self) -> None:
        with self._lock:
            self._latest = ""
        self._closed.set()

    def _keep_up(self) -> None:
        while not self._closed.wait(_QUIET_SECONDS):
            with self._lock:
                self._print_after(_LONGEST_SILENCE if self._latest == self._printed else _QUIET_SECONDS)

    def _print_after(self, seconds: float) -> None:
        if self._latest and time.monotonic() >= self._when + seconds:
            self._printed, self._when = self._latest, time.monotonic()
            print(self._latest, file=sys.stderr, flush=True)


class _Live:
    def __init__(self) -> None:
        from rich.console import Console
        from rich.progress import Progress as Display
        from rich.progress import SpinnerColumn, TextColumn, TimeElapsedColumn

        columns = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
        self._display = Display(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
        self._task = self._display.add_task("", total=None)
        self._stage, self._opening, self._since = "", "", time.monotonic()
        self._display.start()

    def __call__(self, stage: str, message: str) -> None:
        message = clean(message, 100).replace("\n", " ")
        if stage != self._stage:
            self._end_stage()
            self._stage, self._opening = stage, message
        self._display.update(self._task, description=f"{stage}: {message}")

    def close(self) -> None:
        self._end_stage()
        self._display.stop()

    def _end_stage(self) -> None:
        if self._stage:
            line = f"{self._stage:<12}{time.monotonic() - self._since:5.1f} s  {self._opening}"
            self._display.console.print(line, markup=False, highlight=False, style="dim")
        self._since = time.monotonic()


class BatchDisplay:
    """A line for each source that is done; on a terminal, a bar and a live line for each that is under way."""

    def __init__(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, TextColumn, TimeElapsedColumn
        from rich.progress import Progress as Display

        columns = BarColumn(20), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
        self.display = Display(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
        self._whole = self.display.add_task("starting", total=None)
        self._tasks: dict[str, Any] = {}

    def __call__(self, source: str, message: str) -> None:
        if source not in self._tasks:
            self._tasks[source] = self.display.add_task("", total=None)
            if not sys.stderr.isatty():
                print(f"converting {clean(source, 200)}", file=sys.stderr, flush=True)
        name = source.rstrip("/").rpartition("/")[2].partition("@")[0]
        self.display.update(self._tasks[source], description=clean(f"{name}: {message}", 90).replace("\n", " "))

    def done(self, source: str, line: str, count: int, total: int) -> None:
        if source in self._tasks:
            self.display.remove_task(self._tasks.pop(source))
        self.display.update(self._whole, completed=count, total=total, description=f"{count} of {total}")
        self.display.console.print(
            f"[{count}/{total}] {clean(line, 300)}", markup=False, highlight=False, soft_wrap=True
        )
