"""The workers of one kind. Calls that share no objects may use any of them."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress

from toolrosella.runtime.worker import Worker

MAX_WORKERS = 8
PATIENCE = 0.5  # seconds that every worker must have been busy before another is started
SPARE_SECONDS = 120.0  # an extra worker that holds no objects ends after this long unused


class Pool:
    """Prefers the oldest worker, so a client that calls in turn meets one process, as a script would."""

    def __init__(self, launch: Callable[[bool], Worker], holds_objects: Callable[[Worker], bool], size: int) -> None:
        self.workers: list[Worker] = []
        self._launch = launch
        self._holds_objects = holds_objects
        self._size = size
        self._busy_since: dict[Worker, float] = {}
        self._retirements: dict[Worker, asyncio.TimerHandle] = {}
        self._freed = asyncio.Event()

    def warm(self, network: bool) -> None:
        if not self._living(network):
            self.workers.append(self._launch(network))

    async def acquire(self, network: bool, home: Worker | None = None, loyalty: float = math.inf) -> Worker:
        """`home`, unless it has ended or stays busy for `loyalty` seconds. Else any with the network as asked."""
        leaving = time.monotonic() + loyalty
        while (worker := self._choose(network, home, time.monotonic() < leaving)) is None:
            with suppress(TimeoutError):
                async with asyncio.timeout(PATIENCE / 2):
                    await self._freed.wait()
        self._busy_since[worker] = time.monotonic()
        if retirement := self._retirements.pop(worker, None):
            retirement.cancel()
        if not worker.ready:
            try:
                await worker.started()
            except BaseException:
                self.release(worker)
                raise
            self._busy_since[worker] = time.monotonic()
        return worker

    def release(self, worker: Worker) -> None:
        del self._busy_since[worker]
        self._freed.set()
        self._freed.clear()
        if worker.alive and worker not in self.workers[:1]:
            self._retirements[worker] = asyncio.get_running_loop().call_later(SPARE_SECONDS, self._retire, worker)

    def stop(self, fate: str) -> None:
        for worker in self.workers:
            worker.stop(fate)
        for retirement in self._retirements.values():
            retirement.cancel()
        self.workers = []
        self._retirements.clear()

    def _choose(self, network: bool, home: Worker | None, loyal: bool) -> Worker | None:
        if home and home.alive and home not in self._busy_since:
            return home
        if home and home.alive and loyal:
            return None
        fit = self._living(network)
        if idle := [worker for worker in fit if worker not in self._busy_since]:
            return idle[0]
        long_ago = time.monotonic() - PATIENCE
        if not fit or (len(fit) < self._size and all(w.ready and self._busy_since[w] < long_ago for w in fit)):
            self.workers.append(self._launch(network))
            return self.workers[-1]
        return None

    def _living(self, network: bool) -> list[Worker]:
        self.workers = [worker for worker in self.workers if worker.alive]
        return [worker for worker in self.workers if worker.network == network]

    def _retire(self, worker: Worker) -> None:
        del self._retirements[worker]
        if worker.alive and worker is not self.workers[0] and not self._holds_objects(worker):
            worker.stop()
