"""The toolkits that are open. Their processes start with the first call, and end when they are long idle."""

import asyncio
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import psutil

from toolrosella.adapters.examples import example_as_code
from toolrosella.runtime import Runtime, Session

IDLE_SECONDS = 3600.0
MAX_AWAKE = 32
MAX_AWAKE_WHEN_FULL = 8
_FULL_PERCENT = 80  # of the machine's memory


@dataclass(eq=False)
class Opened:
    runtime: Runtime
    calls: int = 0
    used: float = 0.0
    timer: asyncio.TimerHandle | None = None  # set while it has no calls


class OpenToolkits:
    def __init__(self, session: Session, idle: float = IDLE_SECONDS) -> None:
        self.opened: dict[str, Opened] = {}
        self.earlier: dict[str, list[str]] = {}  # a toolkit, or "" for any -> its tools that ran before this session
        self._session = session
        self._idle = idle

    async def open(self, name: str) -> Opened:
        toolkit = self._session.store.open(name)
        name = toolkit.folder.parent.name
        if name not in self.opened:
            await asyncio.to_thread(lambda: toolkit.manifest)  # a large one would hold up the other calls
        if name not in self.opened:
            runtime = Runtime(toolkit, self._session.policy, session=self._session, as_code=example_as_code)
            if ran := [*self.earlier.get(name.lower(), ()), *self.earlier.get("", ())]:
                runtime.note_loss("It ended with the earlier command.", ran)
            self.opened[name] = Opened(runtime)
        return self.opened[name]

    def owners(self, handles: Iterable[str]) -> list[Opened]:
        """Raises for a handle that is unknown."""
        queues = [self._session.handles[handle].state.queue for handle in handles]
        found = (opened for queue in queues for opened in self.opened.values() if opened.runtime.queue is queue)
        return list(dict.fromkeys(found))

    @contextmanager
    def using(self, needed: Iterable[Opened]) -> Iterator[None]:
        """No process of these toolkits is ended meanwhile."""
        with ExitStack() as stack:
            for opened in dict.fromkeys(needed):
                opened.calls += 1
                _stop_timer(opened)
                stack.callback(self._release, opened)
            self._make_room()
            yield

    def close(self) -> None:
        while self.opened:
            _stop_timer(opened := self.opened.popitem()[1])
            opened.runtime.close()

    def _release(self, opened: Opened) -> None:
        opened.calls -= 1
        opened.used = time.monotonic()
        if not opened.calls:
            fate = f"The gateway ended it after {self._idle:g} s without a call."
            opened.timer = asyncio.get_running_loop().call_later(self._idle, self._rest, opened, fate)

    def _make_room(self) -> None:
        awake = [opened for opened in self.opened.values() if opened.calls or opened.runtime.is_awake]
        if len(awake) <= min(MAX_AWAKE, MAX_AWAKE_WHEN_FULL):
            return
        limit = MAX_AWAKE if psutil.virtual_memory().percent < _FULL_PERCENT else MAX_AWAKE_WHEN_FULL
        idle = sorted((opened for opened in awake if not opened.calls), key=lambda opened: opened.used)
        for opened in idle[: max(len(awake) - limit, 0)]:
            self._rest(opened, "The gateway ended it to make room for other toolkits.")

    def _rest(self, opened: Opened, fate: str) -> None:
        _stop_timer(opened)
        opened.runtime.rest(fate)
        if self._session.store.find(name := opened.runtime.toolkit.folder.parent.name) is None:
            self.opened.pop(name).runtime.close()


def _stop_timer(opened: Opened) -> None:
    if opened.timer:
        opened.timer.cancel()
    opened.timer = None
