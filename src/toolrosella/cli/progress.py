"""The stages going by, on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from toolrosella.toolkit.site import Progress
from toolrosella.toolkit.text import clean

_QUIET_SECONDS = 5.0


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """On a terminal, one live line and a line for each finished stage; in a log, a line now and then."""
    if not sys.stderr.isatty():
        yield _Log()
        return
    live = _Live()
    try:
        yield live
    finally:
        live.close()


class _Log:
    def __init__(self) -> None:
        self._stage, self._when = "", 0.0

    def __call__(self, stage: str, message: str) -> None:
        if stage != self._stage or time.monotonic() > self._when + _QUIET_SECONDS:
            self._stage, self._when = stage, time.monotonic()
            print(f"{stage:<12}{clean(message, 200)}", file=sys.stderr, flush=True)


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
