"""How long one example is waited for, by what is still wanted of it."""

import signal
from contextlib import contextmanager
from typing import Any, Iterator, List, Optional

from ...protocol.clock import Timer
from ..forks import stop_after
from .jobs import Turn
from .log import TraceLog
from .quota import Meanings, Quota

SPARE_SECONDS = 1.0  # that it may go on for, once it can only show again what is known
_AGAIN = 0.25  # seconds between looks, also for evidence that catches everything
_COMPILED_SECONDS = 3.0  # beyond its time, since compiled code cannot be interrupted


class OutOfTime(BaseException):
    """Not an Exception, so that most handlers let it through."""


class NotNeeded(OutOfTime):
    """No fault of the example's."""


class Patience:
    def __init__(
        self, turn: Turn, quota: Quota, meanings: Optional[Meanings], short: float, most: float, log: TraceLog
    ) -> None:
        self._turn, self._quota, self._short, self._most, self._log = turn, quota, short, most, log
        if turn.is_whole or (turn.is_patient and not meanings):
            meanings = None
        self._may_be_left = meanings is not None
        self._tools = turn.aims if meanings is None else [tool for tool, _ in meanings]
        self._timer, self._needed_until = Timer(), 0.0

    @contextmanager
    def watching(self) -> Iterator[None]:
        first_look = min(SPARE_SECONDS if self._may_be_left else self._short, self._most)
        signal.signal(signal.SIGALRM, self._look)
        signal.setitimer(signal.ITIMER_REAL, first_look, _AGAIN)
        stop_after(self._most + _COMPILED_SECONDS)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            stop_after(0)

    def _look(self, number: int, frame: Any) -> None:
        elapsed, lacking = self._timer.elapsed(), list(filter(self._quota.lacks, self._tools))
        if _is_importing(frame):  # a module that is left half loaded would spoil the examples after this one
            stop_after(0)
            self._needed_until = elapsed
            return
        stop_after(max(self._most - elapsed, 0) + _COMPILED_SECONDS)
        if lacking or not self._may_be_left:
            self._needed_until = elapsed
            if elapsed >= self._seconds(lacking):
                self._log.note("slow")
                raise OutOfTime("the example ran out of time")
        elif elapsed >= self._needed_until + SPARE_SECONDS:
            raise NotNeeded

    def _seconds(self, lacking: List[str]) -> float:
        """The longer time is a headline tool's own."""
        is_for_lesser = self._turn.headlines and set(lacking).isdisjoint(self._turn.headlines)
        return self._short if is_for_lesser and not self._turn.is_whole else self._most


def _is_importing(frame: Any) -> bool:
    while frame is not None and not (frame.f_code.co_name == "<module>" and "-packages" in frame.f_code.co_filename):
        frame = frame.f_back
    return frame is not None
