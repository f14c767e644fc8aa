"""Which worker holds each object, and the calls that would make it again."""

import asyncio
import secrets
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from toolrosella.runtime.calls import CallError
from toolrosella.runtime.worker import Worker
from toolrosella.toolkit.model import Json, JsonObject

if TYPE_CHECKING:
    from toolrosella.runtime.crew import Crew

MAX_HANDLES = 4096
MAX_DEEDS = 1000
MAX_HISTORY_BYTES = 64 << 20  # over all families
MAX_REBUILD_SECONDS = 120.0


@dataclass(slots=True)
class Deed:
    """A request that made or touched objects, and a digest of its answer."""

    order: int
    request: bytes
    digest: int
    seconds: float
    made: tuple[str, ...]
    inputs: tuple[tuple[str, tuple[int, int]], ...]  # files that it named, with their size and time


@dataclass(eq=False, slots=True)
class Family:
    """Objects that have met in calls. Any of them may refer to any other, so they live and are rebuilt together."""

    crew: "Crew"
    worker: Worker
    members: set[str] = field(default_factory=set)
    deeds: list[Deed] = field(default_factory=list)
    history_bytes: int = 0
    seconds: float = 0.0
    unrepeatable: str = ""  # why it cannot be rebuilt
    busy: bool = False


@dataclass(slots=True)
class Held:
    family: Family
    size: float
    scalar: Json  # the text or number that it stands for, if that is all it is


def new_handle() -> str:
    return "obj_" + secrets.token_hex(16)


class Handles:
    """Bounded in number and in bytes: the least recently used go first. A name is never used twice."""

    def __init__(self, max_bytes: float) -> None:
        self._held: OrderedDict[str, Held] = OrderedDict()
        self._max_bytes = max_bytes
        self._bytes = 0.0
        self._history_bytes = 0
        self._freed = asyncio.Event()

    def __contains__(self, handle: str) -> bool:
        return handle in self._held

    def __getitem__(self, handle: str) -> Held:
        if handle not in self._held:
            raise CallError(
                "HandleLost",
                f"The handle {handle} is unknown or was lost: it is from an earlier run of the server, or was the "
                f"least recently used when handles passed their limit ({MAX_HANDLES}, or half the memory limit). "
                "Make the object again.",
            )
        self._held.move_to_end(handle)
        return self._held[handle]

    def toolkit_of(self, handle: str) -> str:
        return self[handle].family.crew.toolkit_name

    def any_in(self, worker: Worker) -> bool:
        return any(held.family.worker is worker for held in self._held.values())

    async def claim(self, handles: list[str]) -> list[Family]:
        """Wait until no other call is using these objects or their relatives. Follow it with `unclaim`."""
        while True:
            families = list(dict.fromkeys(self[handle].family for handle in handles))
            if not any(family.busy for family in families):
                break
            await self._freed.wait()
        for family in families:
            family.busy = True
        return families

    def unclaim(self, families: list[Family]) -> None:
        for family in families:
            family.busy = False
        if families:
            self._freed.set()
            self._freed.clear()

    def join(self, families: list[Family]) -> Family:
        first, *others = sorted(families, key=lambda family: -len(family.members))
        for other in others:
            for handle in other.members:
                self._held[handle].family = first
            first.members |= other.members
            first.deeds += other.deeds
            first.history_bytes += other.history_bytes
            first.seconds += other.seconds
            first.unrepeatable = first.unrepeatable or other.unrepeatable
        return first

    def record(self, family: Family, deed: Deed, unrepeatable: str) -> None:
        family.deeds.append(deed)
        family.seconds += deed.seconds
        family.history_bytes += len(deed.request)
        self._history_bytes += len(deed.request)
        if len(family.deeds) > MAX_DEEDS or self._history_bytes > MAX_HISTORY_BYTES:
            unrepeatable = "its history is too long to keep"
        elif family.seconds > MAX_REBUILD_SECONDS:
            unrepeatable = f"making it took more than {MAX_REBUILD_SECONDS:g} s"
        if reason := family.unrepeatable or unrepeatable or ("" if family.members else "it was released"):
            self.give_up(family, reason)

    def give_up(self, family: Family, reason: str) -> None:
        self._history_bytes -= family.history_bytes
        family.unrepeatable, family.deeds, family.history_bytes = reason, [], 0

    def add(self, handle: str, family: Family, size: float, scalar: Json) -> None:
        self._held[handle] = Held(family, size, scalar)
        family.members.add(handle)
        self._bytes += size

    def trim(self, spared: Iterable[str]) -> None:
        while len(self._held) > MAX_HANDLES or self._bytes > self._max_bytes:
            oldest = next((h for h, held in self._held.items() if not held.family.busy and h not in spared), None)
            if oldest is None:
                return
            self.drop(oldest)

    def drop(self, handle: str) -> None:
        if held := self._held.pop(handle, None):
            self._bytes -= held.size
            held.family.members.discard(handle)
            held.family.worker.unneeded.append(handle)
            if not held.family.members:
                self.give_up(held.family, "it was released")

    def clear(self) -> None:
        self._held.clear()
        self._bytes = self._history_bytes = 0


def made_by(request: JsonObject, *named: str | None) -> tuple[str, ...]:
    """Of the handles that an answer names, those that were offered. A guest cannot invent or take over a name."""
    return tuple(dict.fromkeys(name for name in named if name and name in (request["handle"], request["self_handle"])))
