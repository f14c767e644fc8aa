"""The one process that holds a toolkit's objects and settings, and what callers hear when it is lost."""

import asyncio
import secrets
import time
from collections.abc import Callable
from contextlib import suppress

from toolrosella.runtime.calls import Caller, CallError
from toolrosella.runtime.paths import Paths
from toolrosella.runtime.turns import Queue
from toolrosella.runtime.worker import Worker

# Calls that were sent together must all hear of a loss, and they arrive one by one.
GATHER_SECONDS = 0.25
TOOLS_NAMED = 12
RESET_SECONDS = 30.0


class State:
    """Use it only during a turn in its `queue`."""

    def __init__(self, toolkit: str, queue: Queue, paths: Paths, launch: Callable[[], Worker]) -> None:
        self.toolkit, self.queue, self.paths = toolkit, queue, paths
        self.worker: Worker | None = None
        self._launch = launch
        self._served: dict[str, None] = {}  # the tools that this worker has run
        self._hidden: dict[str, int] = {}  # the secret files that it cannot see
        self._revision = self._loss = ""
        self._told_at = 0.0

    @property
    def is_alive(self) -> bool:
        return self.worker is not None and self.worker.alive

    @property
    def has_served(self) -> bool:
        return bool(self._served)

    @property
    def revision(self) -> str:
        """Changes with each call. It is empty for a process that has served none, since those are all alike."""
        return self._revision if self._served else ""

    def running(self) -> Worker:
        """The worker, started if need be. It needs no event loop."""
        if self.worker is None or not self.worker.alive:
            self._notice_loss()
            self._hidden = self.paths.secrets.now()
            self.worker = self._launch()
        return self.worker

    def note_served(self, tool: str) -> None:
        self._revision = secrets.token_hex(8)
        if len(self._served) <= TOOLS_NAMED:
            self._served[tool] = None

    def note_loss(self, fate: str, tools: list[str]) -> None:
        shown = ", ".join([*tools[:TOOLS_NAMED], "…"] if len(tools) > TOOLS_NAMED else tools)
        self._told_at = float("inf")
        self._loss = (
            f"This call did not run, because the process of {self.toolkit} has ended. {fate} Its objects, settings and "
            f"random seeds are gone; its files are kept. It had run {shown}. Repeat those calls that this one depends "
            "on, and then this one."
        )

    async def worker_for(self, caller: Caller) -> Worker:
        """A process can end at any await, so its state is checked at the moment that it is chosen."""
        await self.refuse_if_lost(caller)
        return self.running()

    def stop_if_exposed(self) -> None:
        if self.is_alive and (exposed := self.paths.secrets.now().items() - self._hidden.items()):
            self.stop(f"The secret file {min(exposed)[0]} is new, and only a new process can be kept from it.")

    async def refuse_if_lost(self, caller: Caller) -> None:
        """No call runs without the lost state unless it was made after a caller had been told."""
        self._notice_loss()
        if caller.arrived > self._told_at:
            return
        if self._told_at == float("inf") and not caller.is_job:  # a job's reply may never be read
            await asyncio.sleep(GATHER_SECONDS)
            self._told_at, caller.if_unread = time.monotonic(), self._tell_again
        raise CallError("StateLost", self._loss)

    def stop(self, fate: str) -> None:
        if self.worker:
            self.worker.stop(fate)

    async def reset(self) -> None:
        """For the verifier, which wants a clean state."""
        self._served.clear()
        self._told_at = 0.0
        if not ((worker := self.worker) and worker.alive and worker.ready):
            return
        worker.unneeded.clear()
        with suppress(CallError):  # it has ended, which is a clean state too
            if not worker.resets or (await worker.request({"op": "reset"}, RESET_SECONDS)).error:
                worker.stop()
            worker.printed()

    def _tell_again(self) -> None:
        if not self._served:  # else the caller has gone on, so it heard from another reply
            self._told_at = float("inf")

    def _notice_loss(self) -> None:
        if self.worker and self._served and not self.worker.alive:
            self.note_loss(self.worker.fate, list(self._served))
            self._served.clear()
