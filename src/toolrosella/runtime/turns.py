"""Calls to a toolkit run one at a time, in the order of their arrival."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from typing import Self

from toolrosella.runtime.calls import Caller


class Queue:
    """The running call, and those behind it."""

    def __init__(self) -> None:
        self.turns: list[Turn] = []


class Turn:
    """A call that takes another toolkit's object joins both queues at once, so no two calls wait for each other."""

    def __init__(self, queues: Collection[Queue], tool: str, caller: Caller) -> None:
        self._queues, self._tool, self._caller = queues, tool or "a call", caller
        self._may_be_first = asyncio.Event()

    async def __aenter__(self) -> Self:
        for queue in self._queues:
            queue.turns.append(self)
        try:
            while self._ahead():
                self._caller.activity = lambda: f"Waiting for {self._ahead()}, since calls to a toolkit run in order"
                self._may_be_first.clear()
                await self._may_be_first.wait()
                self._caller.activity = None
        except BaseException:
            self._leave()
            raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._leave()

    @asynccontextmanager
    async def given_up(self) -> AsyncIterator[None]:
        """While the user thinks about a question, other calls go ahead. This one then joins the end of the queue."""
        self._leave()
        yield
        await self.__aenter__()

    def _ahead(self) -> str:
        return next((first._tool for queue in self._queues for first in queue.turns[:1] if first is not self), "")

    def _leave(self) -> None:
        for queue in self._queues:
            if self in queue.turns:
                queue.turns.remove(self)
            if queue.turns:
                queue.turns[0]._may_be_first.set()
