"""One process's work on one file of evidence: its examples, each within its own time."""

import builtins
import os
import re
from contextlib import contextmanager
from typing import Any, Dict, Iterator, Optional

from ...protocol.clock import Timer
from ..witness.digest import TimeLimit
from .hooks import Hooks
from .instrument import HOOKS
from .jobs import Turn
from .log import TraceLog
from .names import Names
from .patience import Patience
from .quota import Meanings
from .recorder import Recorder

EXAMPLES_IN_A_TURN = 1.5  # a file begins no more once it has had the time of so many
_CALLED = re.compile(r"(\w+)\(")
_RENAMED = re.compile(r"\b(\w+) +as +(\w+)")
_LONGEST_DESCRIPTION = 5.0  # seconds, of one result


class FileRun:
    def __init__(self, plan: Dict[str, Any], turn: Turn, recorder: Recorder, names: Names, seconds: float) -> None:
        self.turn, self.job, self.recorder, self.names = turn, turn.job, recorder, names
        self.log: TraceLog = recorder.log
        self.source: str = plan["source"]
        self.path = os.path.join(self.source, self.job.file)
        self.seconds = seconds
        self._short: float = plan["patience"]["short"]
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
    def example(self, key: str, meanings: Optional[Meanings] = None) -> Iterator[None]:
        """`meanings` are given for one that no other example needs, which may then be left once it has served."""
        self.log.note("begun", key)
        self._first = self._first or self._timer.elapsed()
        self._hooks.begin_example()
        with Patience(self.turn, self.recorder.quota, meanings, self._short, self.seconds, self.log).watching():
            yield
