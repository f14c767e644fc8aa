"""Steps sent to a toolkit's real server by the SDK's own client, each list from a clean state."""

import asyncio
import base64
import importlib
import math
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import msgspec

from toolrosella.convert.secrecy import secret_in
from toolrosella.runtime import CallError, Policy, Runtime
from toolrosella.runtime.api import wait_for
from toolrosella.runtime.steps import resolve
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import Effects, Json, JsonObject, Manifest, Step, Witness
from toolrosella.toolkit.site import ONE_THREAD
from toolrosella.toolkit.text import clean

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

    @property
    def result(self) -> Json:
        return self.reply.get("result")


class Lane:
    """One server, and one client of it."""

    def __init__(self, runtime: Runtime, client: "Client") -> None:
        self._runtime, self._client = runtime, client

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

    async def _replay(self, steps: Sequence[Step]) -> Replayed:
        named: dict[str, JsonObject] = {}
        for step in steps:
            call = {"tool": step.tool, "args": resolve(step.args, named)}
            meta: Any = {WITNESS: True} if step is steps[-1] else None
            answer = await self._client.call_tool("call_tool", call, meta=meta)
            reply: JsonObject = answer.structured_content or {}
            if answer.is_error:
                error = reply.get("error", {})
                where = "" if step is steps[-1] else f"its step {step.tool} failed with "
                return Replayed(error=clean(f"{where}{error.get('type')}: {error.get('message')}", 500))
            if step.name is not None:
                named[step.name] = reply
        told = answer.meta or {}
        witness = msgspec.convert(told.get(WITNESS), Witness)
        effects = msgspec.convert(told.get(EFFECTS) or {}, Effects)
        pictures = (each.data for each in answer.content if each.type == "image" and each.mime_type == "image/png")
        return Replayed(reply=reply, witness=witness, effects=effects, figure=base64.b64decode(next(pictures, "")))


def in_lanes(
    toolkit: Toolkit,
    manifest: Manifest,
    policy: Policy,
    cores: int,
    jobs: Iterable[Callable[[Lane], Awaitable[None]]],
) -> None:
    """Do the jobs in order, as many at a time as there are cores. They are asked for one by one."""
    queue = iter(jobs)
    workers = {
        name: msgspec.structs.replace(spec, env=spec.env | ONE_THREAD) for name, spec in manifest.workers.items()
    }
    manifest = msgspec.structs.replace(manifest, workers=workers)

    async def work() -> None:
        async with _lane(toolkit, manifest, policy) as lane:
            for job in queue:
                await job(lane)

    async def all_work() -> None:
        await asyncio.gather(*(work() for _ in range(cores)))

    wait_for(all_work())


@asynccontextmanager
async def _lane(toolkit: Toolkit, manifest: Manifest, policy: Policy) -> AsyncIterator[Lane]:
    with Runtime(toolkit, policy, replay=True, manifest=manifest) as runtime:
        runtime.warm()  # the library loads while the SDK does
        await asyncio.sleep(0)
        from mcp import Client

        from toolrosella.server import build_server

        async with Client(build_server(runtime, job_after=math.inf)) as client:
            yield Lane(runtime, client)


def load_sdk_meanwhile() -> None:
    """It takes a second, which is free while an environment is being built."""
    threading.Thread(target=importlib.import_module, args=["mcp"], daemon=True).start()
