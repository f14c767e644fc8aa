"""Calls that outlast a client's patience.

A job has a file in the store. Its server holds a lock on it while the job runs, and the kernel frees that lock if the
server dies, so a later server can tell a running job from an interrupted one.
"""

import asyncio
import os
import re
import secrets
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from toolrosella import locks
from toolrosella.runtime.calls import Caller, CallError, Reply

JOB = re.compile(r"job_[0-9a-f]{32}")
PATIENCE = 5.0  # how long `job` waits for the end, so that a model need not poll in a tight loop
KEPT_DAYS = 30


@dataclass
class Running:
    task: asyncio.Task[Reply]
    caller: Caller
    began: float

    def progress(self) -> tuple[float, str]:
        """The seconds so far, and what the call is doing."""
        activity = (self.caller.activity() or "Running") if self.caller.activity else "Waiting for a worker"
        return round(time.monotonic() - self.began, 3), activity


class Jobs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._running: dict[str, Running] = {}
        self._cancelled: set[str] = set()

    def adopt(self, running: Running) -> str:
        self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._sweep()
        name = "job_" + secrets.token_hex(16)
        descriptor = os.open(self._folder / name, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
        held = ExitStack()
        held.enter_context(locks.shared(self._folder / name))
        self._running[name] = running
        running.task.add_done_callback(lambda task: self._finish(name, descriptor, held, task))
        return name

    async def status(self, name: str, cancel: bool = False) -> Reply:
        if running := self._running.get(name):
            if cancel:
                self._cancelled.add(name)
                running.task.cancel()
            await asyncio.wait([running.task], timeout=PATIENCE)
            if not running.task.done():
                seconds, activity = running.progress()
                return Reply({"job": name, "seconds": seconds, "progress": activity})
            if running.task.cancelled() and cancel:
                return Reply({"result": "cancelled"})
        return self._stored(name)

    def _finish(self, name: str, descriptor: int, held: ExitStack, task: asyncio.Task[Reply]) -> None:
        del self._running[name]
        with held, open(descriptor, "wb") as file:
            if name in self._cancelled and task.cancelled():
                file.write(msgspec.json.encode(CallError("Cancelled", f"The job {name} was cancelled.").reply()))
            elif not task.cancelled():
                file.write(msgspec.json.encode(task.result()))
        self._cancelled.discard(name)

    def _stored(self, name: str) -> Reply:
        if not JOB.fullmatch(name) or not (self._folder / name).exists():
            raise CallError("UnknownJob", f"There is no job {name[:80]!r}. Jobs are kept for {KEPT_DAYS} days.")
        if locks.is_held(self._folder / name):
            return Reply({"job": name, "progress": "Running in another server, which alone can cancel it"})
        try:
            return msgspec.json.decode((self._folder / name).read_bytes(), type=Reply)
        except msgspec.MsgspecError:
            raise CallError(
                "Interrupted", f"The job {name} was interrupted when its server stopped. Make the call again."
            ) from None

    def _sweep(self) -> None:
        for path in self._folder.iterdir():
            with suppress(OSError):
                if path.stat().st_mtime < time.time() - KEPT_DAYS * 86400 and path.name not in self._running:
                    path.unlink()
