"""The toolkits that are open. Their workers start with the first call, and end when they are idle."""

import asyncio
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

import psutil

from toolrosella.runtime import Reply, Runtime, Session
from toolrosella.runtime.crew import Crew
from toolrosella.toolkit.folder import Toolkit

IDLE_SECONDS = 300.0
OBJECTS_LAST_LONGER = 12  # times as long, since not every object can be rebuilt
MAX_AWAKE = 8
MAX_AWAKE_WITH_OBJECTS = 32
_FULL_PERCENT = 80  # of the machine's memory


@dataclass(eq=False)
class Opened:
    """One version of a toolkit."""

    runtime: Runtime
    stamp: tuple[str, int]
    calls: int = 0
    used: float = 0.0
    timer: asyncio.TimerHandle | None = None  # set while it has workers and no calls
    crews: set[Crew] = field(default_factory=set)  # those of its crews that have made objects


class Shelf:
    """A toolkit that is converted again or taught is opened again. Objects stay with the version that made them."""

    def __init__(self, session: Session, idle: float = IDLE_SECONDS) -> None:
        self._session = session
        self._idle = idle
        self._opened: list[Opened] = []

    async def open(self, name: str) -> Opened:
        toolkit = self._session.store.open(name)
        stamp = _stamp(toolkit)
        if self._with(stamp) is None:
            await asyncio.to_thread(lambda: toolkit.manifest)  # a large one would hold up the other calls
        if (opened := self._with(stamp)) is None:
            opened = Opened(Runtime(toolkit, self._session.policy, session=self._session), stamp)
            self._opened.append(opened)
        return opened

    def recent(self) -> list[Opened]:
        return sorted(self._opened, key=lambda opened: -opened.used)

    def owners(self, handles: Iterable[str]) -> list[Opened]:
        """Raises for a handle that is lost."""
        crews = [self._session.handles[handle].family.crew for handle in handles]
        return list(dict.fromkeys(opened for crew in crews for opened in self._opened if crew in opened.crews))

    def note_objects(self, opened: Opened, reply: Reply) -> None:
        handles = self._session.handles
        made = (reply.content.get(key, "") for key in ("handle", "self"))
        opened.crews.update(handles[handle].family.crew for handle in made if handle in handles)

    @contextmanager
    def using(self, needed: Iterable[Opened]) -> Iterator[None]:
        """No worker of these toolkits is ended meanwhile."""
        with ExitStack() as stack:
            for opened in dict.fromkeys(needed):
                opened.calls += 1
                _stop_timer(opened)
                stack.callback(self._release, opened)
            self._make_room()
            yield

    def close(self) -> None:
        while self._opened:
            _stop_timer(opened := self._opened.pop())
            opened.runtime.close()

    def _with(self, stamp: tuple[str, int]) -> Opened | None:
        return next((opened for opened in self._opened if opened.stamp == stamp), None)

    def _release(self, opened: Opened) -> None:
        opened.calls -= 1
        opened.used = time.monotonic()
        if not opened.calls:
            seconds = self._idle * (OBJECTS_LAST_LONGER if opened.crews else 1)
            opened.timer = asyncio.get_running_loop().call_later(seconds, self._rest, opened)

    def _make_room(self) -> None:
        awake = [opened for opened in self._opened if opened.timer or opened.calls]
        idle = sorted((each for each in awake if each.timer), key=lambda each: (bool(each.crews), each.used))
        for gone, opened in enumerate(idle):
            has_room_for_objects = opened.crews and psutil.virtual_memory().percent < _FULL_PERCENT
            if len(awake) - gone > (MAX_AWAKE_WITH_OBJECTS if has_room_for_objects else MAX_AWAKE):
                self._rest(opened)

    def _rest(self, opened: Opened) -> None:
        _stop_timer(opened)
        opened.runtime.rest()
        current = self._session.store.find(opened.runtime.name)
        if not opened.crews and (current is None or _stamp(current) != opened.stamp):
            self._opened.remove(opened)
            opened.runtime.close()


def _stop_timer(opened: Opened) -> None:
    if opened.timer:
        opened.timer.cancel()
    opened.timer = None


def _stamp(toolkit: Toolkit) -> tuple[str, int]:
    return str(toolkit.folder), toolkit.manifest_file.stat().st_mtime_ns
