"""Steps sent to a toolkit's real server by the SDK's own client, each list from a clean state."""

import asyncio
import base64
import importlib
import math
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import msgspec

from toolrosella.blocking import wait_for
from toolrosella.convert.run.home import Snapshot, own_home
from toolrosella.convert.run.reception import received
from toolrosella.convert.secrecy import secret_in
from toolrosella.cores import ONE_THREAD
from toolrosella.runtime import CallError, Policy, Runtime
from toolrosella.runtime.steps import resolve
from toolrosella.text import clean
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import EDITION, Effects, Json, JsonObject, Manifest, Step, Witness

if TYPE_CHECKING:
    from mcp import Client

WITNESS, EFFECTS = "toolrosella/witness", "toolrosella/effects"


@dataclass(frozen=True)
class Replayed:
    """What the last step did, or why it was not reached."""

    error: str = ""
    reply: JsonObject = field(default_factory=dict)
    witness: Witness = field(default_factory=Witness)
    effects: Effects = field(default_factory=Effects)
    figure: bytes = b""  # a PNG
    seconds: float = 0.0  # of all the steps

    @property
    def result(self) -> Json:
        return self.reply.get("result")


class Replayer:
    """Replays one list at a time, with a server for each edition of the witness that is asked for."""

    def __init__(self, toolkit: Toolkit, manifest: Manifest, policy: Policy, stack: AsyncExitStack) -> None:
        self._toolkit, self._manifest, self._policy, self._stack = toolkit, manifest, policy, stack
        self._servers: dict[int, _Server] = {}

    async def replay(self, steps: Sequence[Step], seconds: float, edition: int = EDITION) -> Replayed:
        if edition not in self._servers:
            started = _server(self._toolkit, _for_replay(self._manifest, edition), self._policy, seconds)
            self._servers[edition] = await self._stack.enter_async_context(started)
        return await self._servers[edition].replay(steps, seconds)


class _Server:
    """One server, and one client of it."""

    def __init__(self, runtime: Runtime, client: "Client", home: Snapshot) -> None:
        self._runtime, self._client, self._home = runtime, client, home

    async def replay(self, steps: Sequence[Step], seconds: float) -> Replayed:
        self._runtime.policy = replace(self._runtime.policy, timeout=max(seconds, 0.1))
        try:
            replayed = await self._replay(steps)
            name = secret_in(replayed, self._runtime.policy.secrets)
            return Replayed(error=f"its reply holds the value of {name}") if name else replayed
        except CallError as error:
            return Replayed(error=clean(str(error), 500))
        except msgspec.ValidationError as error:
            return Replayed(error=f"the worker's account of the call is malformed: {error}")
        finally:
            await self._runtime.reset()
            self._home.restore()

    async def _replay(self, steps: Sequence[Step]) -> Replayed:
        from toolrosella.server.shapes import reply_in  # it loads the SDK

        named: dict[str, JsonObject] = {}
        start = time.monotonic()
        for step in steps:
            earlier_seconds = time.monotonic() - start
            call = {"tool": step.tool, "args": resolve(step.args, named)}
            meta: Any = {WITNESS: True} if step is steps[-1] else None
            answer = await self._client.call_tool("call_tool", call, meta=meta)
            reply = reply_in(answer)
            if answer.is_error:
                error = reply.get("error", {})
                where = "" if step is steps[-1] else f"its step {step.tool} failed with "
                return Replayed(error=clean(f"{where}{error.get('type')}: {error.get('message')}", 500))
            if step.name is not None:
                named[step.name] = reply
        told = answer.meta or {}
        witness = received(msgspec.convert(told.get(WITNESS), Witness))
        effects = msgspec.convert(told.get(EFFECTS) or {}, Effects)
        pictures = (each.data for each in answer.content if each.type == "image" and each.mime_type == "image/png")
        figure, seconds = base64.b64decode(next(pictures, "")), earlier_seconds + effects.seconds
        return Replayed(reply=reply, witness=witness, effects=effects, figure=figure, seconds=seconds)


def in_lanes(
    toolkit: Toolkit,
    manifest: Manifest,
    policy: Policy,
    cores: int,
    jobs: Iterable[Callable[[Replayer], Awaitable[None]]],
) -> None:
    """Do the jobs in order, as many at a time as there are cores. They are asked for one by one."""
    queue = iter(jobs)

    async def work() -> None:
        async with AsyncExitStack() as stack:
            lane = Replayer(toolkit, manifest, policy, stack)
            for job in queue:
                await job(lane)

    async def all_work() -> None:
        await asyncio.gather(*(work() for _ in range(cores)))

    wait_for(all_work())


def _for_replay(manifest: Manifest, edition: int) -> Manifest:
    more = ONE_THREAD | {"TOOLROSELLA_WITNESS": str(edition)}
    workers = {name: msgspec.structs.replace(spec, env=spec.env | more) for name, spec in manifest.workers.items()}
    return msgspec.structs.replace(manifest, workers=workers)


@asynccontextmanager
async def _server(toolkit: Toolkit, manifest: Manifest, policy: Policy, seconds: float) -> AsyncIterator[_Server]:
    with (
        own_home(toolkit) as apart,
        Runtime(apart, replace(policy, timeout=max(seconds, 0.1)), replay=True, manifest=manifest) as runtime,
    ):
        runtime.warm()  # the library loads while the SDK does
        await asyncio.sleep(0)
        from mcp import Client

        from toolrosella.server import build_server

        async with Client(build_server(runtime, job_after=math.inf)) as client:
            # Any answer shows that the library has loaded, and has made what it wants in HOME.
            await client.call_tool("operate", {"op": "add", "args": [0, 0]})
            await runtime.reset()
            yield _Server(runtime, client, Snapshot(apart.home))


def load_sdk_meanwhile() -> None:
    """It takes a second, which is free while an environment is being built."""
    threading.Thread(target=importlib.import_module, args=["mcp"], daemon=True).start()
