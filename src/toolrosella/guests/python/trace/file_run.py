"""One process's work on one file of evidence: its examples, each within its own time."""

import builtins
import os
import re
import signal
from contextlib import contextmanager
from typing import Any, Dict, Iterable, Iterator, Optional

from ...protocol.clock import Timer
from ..witness.digest import TimeLimit
from .hooks import Hooks
from .instrument import HOOKS
from .jobs import EvidenceJob
from .log import TraceLog
from .names import Names
from .quota import Meanings
from .recorder import Recorder

LONGEST_TURN = 2.5  # times its length, for a turn that keeps finding new tools
_AGAIN = 0.25  # seconds, for evidence that catches everything


class OutOfTime(BaseException):
    """Not an Exception, so that most handlers let it through."""


class FileRun:
    def __init__(
        self, plan: Dict[str, Any], job: EvidenceJob, recorder: Recorder, names: Names, seconds: float
    ) -> None:
        self.job, self.recorder, self.names = job, recorder, names
        self.log: TraceLog = recorder.log
        self.source: str = plan["source"]
        self.path = os.path.join(self.source, job.file)
        self.seconds = seconds
        self._timer = Timer()
        self._first: Optional[float] = None  # when the first example began
        self._words = set(re.findall(r"\w+", job.text))
        TimeLimit.seconds = seconds / 5
        self._hooks = Hooks(recorder)
        setattr(builtins, HOOKS, self._hooks)

    def is_over(self) -> bool:
        """Asked before each example. The rest then waits for another turn."""
        elapsed, is_fruitful = self._timer.elapsed(), self.recorder.last_find.elapsed() < self.seconds / 3
        if elapsed < self.seconds or (is_fruitful and self.recorder.finds and elapsed < 2 * self.seconds):
            return False
        self.log.note("unfinished")
        return True

    def meanings(self, names: Iterable[str]) -> Meanings:
        return self.recorder.quota.meanings(names, self.job.file, self._words)

    def account(self) -> str:
        figures = (self.recorder.finds, self._timer.elapsed(), self._first or 0, self.recorder.overhead)
        return "{} new tools in {:.2f} s, of which {:.2f} s to begin and {:.2f} s for recording".format(*figures)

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
