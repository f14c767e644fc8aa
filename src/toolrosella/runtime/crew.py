"""Requests to the workers of one WorkerSpec, with the objects that they need brought to one place."""

import itertools
import math
import os
import secrets
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field

import msgspec

from toolrosella.runtime import protocol
from toolrosella.runtime.calls import Caller, CallError
from toolrosella.runtime.handles import Deed, Family, made_by
from toolrosella.runtime.paths import Paths, stamps_at
from toolrosella.runtime.pool import Pool
from toolrosella.runtime.protocol import Answer
from toolrosella.runtime.session import Session
from toolrosella.runtime.tabling import Tabling
from toolrosella.runtime.values import as_part, parts_in, rewrite
from toolrosella.runtime.worker import Worker
from toolrosella.runtime.workfolder import PRIVATE, stamp_of
from toolrosella.toolkit.model import Json, JsonObject

MAX_SETTINGS = 100
SETTING_SECONDS = 0.25
LOYALTY_SECONDS = 1.0
_order = itertools.count(1)


@dataclass
class Errand:
    """A `call`, `inspect` or `operate` request, and what is known about it."""

    request: JsonObject
    handles: list[str]
    inputs: list[str]  # files
    network: bool
    seconds: float
    may_write: bool = True
    targets: list[str] = field(default_factory=list)  # places outside the work folder that it may write
    unrepeatable: str = ""  # why it must not be run again behind the caller's back


@dataclass
class Outcome:
    answer: Answer
    made: tuple[str, ...]
    printed: tuple[str, str]
    written: list[str]  # absolute paths in the work folder
    tables: list[JsonObject]
    seconds: float
    worker: Worker
    notes: list[str] = field(default_factory=list)


class _Immovable(Exception):
    """Objects could not be rebuilt elsewhere, and are still in their own worker."""


class Crew:
    def __init__(self, toolkit: str, session: Session, paths: Paths, launch: Callable[[bool], Worker], size: int):
        self.toolkit_name = toolkit
        self.pool = Pool(launch, session.handles.any_in, size)
        self.settings: deque[tuple[int, JsonObject]] = deque(maxlen=MAX_SETTINGS)
        self._session = session
        self._handles = session.handles
        self._paths = paths

    async def ask(self, request: JsonObject, network: bool, seconds: float) -> Answer:
        """A request that involves no objects."""
        worker = await self.pool.acquire(network)
        try:
            return await worker.request(request, seconds)
        finally:
            worker.printed()
            self.pool.release(worker)

    async def perform(self, errand: Errand, caller: Caller) -> Outcome:
        notes: list[str] = []
        families = await self._handles.claim(errand.handles)
        with ExitStack() as cleanup:
            cleanup.callback(self._handles.unclaim, families)
            worker, staying = await self._gather(families, errand, cleanup, notes)
            cleanup.callback(self.pool.release, worker)
            caller.activity = worker.activity
            outcome = await self._run(worker, errand)
            self._remember(errand, outcome, staying)
        outcome.notes = notes
        return outcome

    async def _gather(
        self, families: list[Family], errand: Errand, cleanup: ExitStack, notes: list[str]
    ) -> tuple[Worker, list[Family]]:
        """Acquire a worker that holds the objects or copies of them, and say which are the objects themselves."""
        while True:
            home = self._home(families, errand)
            staying = [family for family in families if self._can_stay(family, home)]
            await self._copy_in([family for family in families if family not in staying], errand, cleanup, notes)
            families = staying
            # Each failure marks one more family as unrepeatable, so this ends.
            with suppress(_Immovable):
                return await self._board(staying, home, errand.network, errand.seconds, notes), staying

    def _home(self, families: list[Family], errand: Errand) -> Worker | None:
        """The worker of the objects that are hardest to move."""
        living = [f for f in families if f.crew is self and f.worker.alive and f.worker.network >= errand.network]
        return max(living, key=lambda f: (bool(f.unrepeatable), f.seconds)).worker if living else None

    def _can_stay(self, family: Family, home: Worker | None) -> bool:
        """Whether the call gets the objects themselves, in place or rebuilt, and not copies."""
        return family.crew is self and (family.worker is home or not family.unrepeatable or not family.worker.alive)

    async def _board(
        self, families: list[Family], home: Worker | None, network: bool, seconds: float, notes: list[str]
    ) -> Worker:
        """Acquire a worker that holds these families. The caller releases it."""
        for family in families:
            if family.unrepeatable and not family.worker.alive:
                raise _lost(family)
        # Objects leave a worker that a slow call occupies, once waiting has cost more than rebuilding them would.
        costs = [math.inf if family.unrepeatable else family.seconds for family in families]
        worker = await self.pool.acquire(network, home, LOYALTY_SECONDS + sum(costs))
        try:
            if worker.unneeded:
                unneeded, worker.unneeded = worker.unneeded, []
                await worker.request({"op": "release", "handles": unneeded}, seconds)
            for family in families:
                if family.worker is not worker:
                    await self._rebuild(family, worker, seconds, notes)
            await self._settle(worker, seconds)
        except BaseException:
            self.pool.release(worker)
            raise
        return worker

    async def _run(self, worker: Worker, errand: Errand) -> Outcome:
        work = self._session.work
        before, outside, began = work.results, stamps_at(errand.targets), time.monotonic()
        with closing(Tabling(self._session, self._paths)) as tabling, work.visited(errand.may_write) as beside_a_writer:
            try:
                answer = await worker.request(errand.request, errand.seconds, tabling.supply)
            finally:
                after = work.scan() if errand.may_write else work.glance()
        seconds = time.monotonic() - began
        if not errand.may_write and beside_a_writer():
            after = before  # the new files are that call's, and its reply lists them
        answer.files += [path for path, stamp in stamps_at(errand.targets).items() if outside.get(path) != stamp]
        changes = set() if before is after else before.items() ^ after.items()
        if changes or answer.files:
            errand.unrepeatable = "a call that made or changed it wrote files"
        written = sorted({f"{work.path}/{name}" for name, _ in changes if name in after})
        made = made_by(errand.request, answer.handle, answer.self_handle)
        return Outcome(answer, made, worker.printed(), written, tabling.read, seconds, worker)

    def _remember(self, errand: Errand, outcome: Outcome, families: list[Family]) -> None:
        answer = outcome.answer
        if not families and not outcome.made:
            if _is_setting(errand, outcome):
                outcome.worker.settled = next(_order)
                self.settings.append((outcome.worker.settled, errand.request))
            return
        family = self._handles.join(families or [Family(self, outcome.worker)])
        for handle in outcome.made:
            plain = handle == answer.handle and isinstance(answer.result, (str, int, float))
            self._handles.add(handle, family, answer.size / len(outcome.made), answer.result if plain else None)
        stamps = tuple((path, _stamp(path)) for path in errand.inputs)
        deed = Deed(
            next(_order), protocol.encode(errand.request), _digest(answer), outcome.seconds, outcome.made, stamps
        )
        self._handles.record(family, deed, errand.unrepeatable)
        self._handles.trim(spared=outcome.made)

    async def _settle(self, worker: Worker, seconds: float, before: float = float("inf")) -> None:
        """Repeat the global settings that were made in other workers."""
        for order, request in list(self.settings):
            if worker.settled < order < before:
                await worker.request(request, seconds)
                worker.settled = order
                worker.printed()

    async def _rebuild(self, family: Family, worker: Worker, seconds: float, notes: list[str]) -> None:
        """Repeat the calls that made a family. Each must answer as it did, so nothing a caller has seen can differ."""
        made: list[str] = []
        try:
            for deed in sorted(family.deeds, key=lambda deed: deed.order):
                await self._settle(worker, seconds, before=deed.order)
                made += deed.made
                if fault := await self._repeat(deed, worker, seconds):
                    self._handles.give_up(family, fault)
                    break
        finally:
            worker.unneeded += made
        if family.unrepeatable:
            raise _Immovable if family.worker.alive else _lost(family)
        worker.unneeded = [handle for handle in worker.unneeded if handle not in family.members]
        if not family.worker.alive:
            notes.append("A worker had ended, so objects were rebuilt by repeating the calls that made them.")
        family.worker.unneeded += family.members
        family.worker = worker

    async def _repeat(self, deed: Deed, worker: Worker, seconds: float) -> str:
        if changed := [path for path, stamp in deed.inputs if _stamp(path) != stamp]:
            return f"{changed[0]} has changed"
        with closing(Tabling(self._session, self._paths)) as tabling:
            answer = await worker.request(msgspec.json.decode(deed.request), seconds, tabling.supply)
        worker.printed()
        return "" if _digest(answer) == deed.digest else "repeating the calls that made it gives a different object"

    async def _copy_in(self, families: list[Family], errand: Errand, cleanup: ExitStack, notes: list[str]) -> None:
        """Replace the handles of other workers by their exported values."""
        owners = {handle: family for family in families for handle in family.members.intersection(errand.handles)}
        if not owners:
            return
        copies = {}
        for handle, path in parts_in(errand.request["args"], owners):
            family, folder = owners[handle], f"{PRIVATE}/{secrets.token_hex(8)}"
            self._session.work.vacate(f"{folder}/.")
            cleanup.callback(self._session.work.discard, folder)
            copies[handle, path] = await family.crew.export(family, handle, path, folder, errand.seconds, notes)
            if family.crew is self:
                notes.append(f"{handle} is in another worker, so this call got a copy and cannot change it.")
        errand.request["args"] = rewrite(errand.request["args"], lambda item: copies.get(as_part(item), item))
        errand.unrepeatable = "it was made from another worker's object"

    async def export(
        self, family: Family, handle: str, path: str, folder: str, seconds: float, notes: list[str]
    ) -> Json:
        """Only an object's own guest can read a path into it, and a part may be data where the whole is not."""
        try:
            worker = await self._board([family], family.worker, False, seconds, notes)
        except _Immovable:
            worker = await self._board([family], family.worker, False, seconds, notes)
        value = {"$kind": "part", "value": handle, "path": path} if path else handle
        request = {"op": "export", "value": value, "folder": f"{self._session.work.path}/{folder}"}
        try:
            with closing(Tabling(self._session, self._paths)) as tabling:
                answer = await worker.request(request, seconds, tabling.supply)
        finally:
            worker.printed()
            self.pool.release(worker)
        if answer.error:
            raise CallError(
                "NotTransferable",
                f"{handle} is in another worker, of {self.toolkit_name}, and cannot be copied: {answer.error.message}",
            )
        return answer.value


def _is_setting(errand: Errand, outcome: Outcome) -> bool:
    """A quick call that gave nothing and touched nothing can only have changed the library's global state.

    Seeds are left out: a second worker would then repeat the first one's random numbers.
    """
    idle = outcome.answer.result is None and not (outcome.answer.error or errand.inputs or errand.unrepeatable)
    return idle and outcome.seconds < SETTING_SECONDS and "seed" not in errand.request.get("target", "").lower()


def _digest(answer: Answer) -> int:
    result = None if answer.result is msgspec.UNSET else answer.result
    return hash(msgspec.json.encode([result, answer.handle, answer.self_handle, answer.error and answer.error.type]))


def _stamp(path: str) -> tuple[int, int]:
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return -1, -1


def _lost(family: Family) -> CallError:
    what = f"The handle {min(family.members)} and the objects related to it"
    return CallError(
        "HandleLost",
        f"{what} were lost with their worker, and cannot be rebuilt because {family.unrepeatable}. "
        f"Make them again. What ended the worker: {family.worker.fate}",
    )
