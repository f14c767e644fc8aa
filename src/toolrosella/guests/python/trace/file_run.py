"""One process's work on one file of evidence: its examples, each within its own time."""

import builtins
import os
import re
import signal
from contextlib import contextmanager
from typing import Any, Dict, Iterator, Optional

from ...protocol.clock import Timer
from ..witness.digest import TimeLimit
from .hooks import Hooks
from .instrument import HOOKS
from .jobs import Turn
from .log import TraceLog
from .names import Names
from .quota import Meanings
from .recorder import Recorder

EXAMPLES_IN_A_TURN = 1.5  # a file begins no more once it has had the time of so many
_CALLED = re.compile(r"(\w+)\(")
_RENAMED = re.compile(r"\b(\w+) +as +(\w+)")
_LONGEST_DESCRIPTION = 5.0  # seconds, of one result
_AGAIN = 0.25  # seconds, for evidence that catches everything


class OutOfTime(BaseException):
    """Not an Exception, so that most handlers let it through."""


class FileRun:
    def __init__(self, plan: Dict[str, Any], turn: Turn, recorder: Recorder, names: Names, seconds: float) -> None:
        self.turn, self.job, self.recorder, self.names = turn, turn.job, recorder, names
        self.log: TraceLog = recorder.log
        self.source: str = plan["source"]
        self.path = os.path.join(self.source, self.job.file)
        self.seconds = seconds
        self._timer = Timer()
        self._first: Optional[float] = None  # when the first example began
        text = self.job.text()
        self._words = set(re.findall(r"\w+", text))
        self._own_names = {alias: name for name, alias in _RENAMED.findall(text)}
        TimeLimit.seconds = min(seconds / 4, _LONGEST_DESCRIPTION)
        self._hooks = Hooks(recorder)
        setattr(builtins, HOOKS, self._hooks)

    def is_over(self) -> bool:
        """Asked before each example."""
        if self._timer.elapsed() < EXAMPLES_IN_A_TURN * self.seconds:
            return False
        self.log.note("unfinished")
        return True

    def meanings(self, code: str) -> Meanings:
        """The tools that a part of the file may call."""
        called = _CALLED.findall(code)
        called += [self._own_names[name] for name in called if name in self._own_names]
        return self.recorder.quota.meanings(called, self.job.file, set(re.findall(r"\w+", code)), self._words)

    def account(self) -> str:
        aims = "all tools" if self.turn.is_whole else ", ".join(aim.rpartition(".")[2] for aim in self.turn.aims)
        figures = (self._timer.elapsed(), self._first or 0, self.recorder.overhead, aims)
        return "in {:.2f} s, of which {:.2f} s to begin and {:.2f} s for recording, for {}".format(*figures)

    @contextmanager
    def example(self, key: str) -> Iterator[None]:
        self.log.note("begun", key)
        self._first = self._first or self._timer.elapsed()
        self._hooks.begin_example()
        timer, seconds = Timer(), self.seconds

        def interrupt(number: int, frame: Any) -> None:
            # A module that is left half loaded would spoil the examples after this one.
            if timer.elapsed() >= seconds and not _is_importing(frame):
                self.log.note("slow")
                raise OutOfTime("the example ran out of time")

        signal.signal(signal.SIGALRM, interrupt)
        signal.setitimer(signal.ITIMER_REAL, seconds, _AGAIN)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)


def _is_importing(frame: Any) -> bool:
    while frame is not None and not (frame.f_code.co_name == "<module>" and "-packages" in frame.f_code.co_filename):
        frame = frame.f_back
    return frame is not None
