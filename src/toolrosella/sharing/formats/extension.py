"""The server of an MCPB. Its first start builds the toolkit, for longer than a client waits for a handshake.

So it lists the tools that the export recorded, and only calls wait for the build.
"""

import asyncio
import os
import subprocess
import sys
import threading
from concurrent.futures import Future
from contextlib import ExitStack
from pathlib import Path

import msgspec

from toolrosella import locks
from toolrosella.adapters.examples import example_as_code
from toolrosella.runtime import Caller, CallError, Policy, Reply, Runtime, Session
from toolrosella.runtime.builtins import ON_ONE_TOOLKIT
from toolrosella.server import serve_toolbox
from toolrosella.toolkit.model import JsonObject, Record, Tool
from toolrosella.toolkit.store import Store, default_root

LISTING_FILE = "listing.json"


class ListedTools(Record, kw_only=True):
    name: str
    slug: str
    summary: str
    bundle: str  # its file, beside this one
    checksum: str
    tools: list[Tool]


def serve(folder: Path, readable: list[str]) -> None:
    listing = msgspec.json.decode((folder / LISTING_FILE).read_bytes(), type=ListedTools)
    # A store of its own, so that it never replaces a toolkit of the user's.
    store = Store(default_root() / "extensions" / listing.slug)
    store.root.mkdir(parents=True, exist_ok=True)
    os.environ["TOOLROSELLA_HOME"] = str(store.root)
    policy = Policy(read=tuple(Path(each) for each in readable if os.path.isdir(each)))
    with Session(listing.name, policy, store) as session, ExitStack() as cleanup:
        serve_toolbox(_Extension(listing, folder, session, cleanup))


class _Extension:
    built_in = ON_ONE_TOOLKIT

    def __init__(self, listing: ListedTools, folder: Path, session: Session, cleanup: ExitStack) -> None:
        self.name, self.session, self.policy = listing.name, session, session.policy
        folders = ", ".join(map(str, self.policy.read))
        self.instructions = listing.summary + (f"\nThey may read: {folders}" if folders else "")
        self._listing, self._cleanup = listing, cleanup
        self._runtime: Runtime | None = None
        self._failure: Future[str] = Future()
        self._failure.set_running_or_notify_cancel()  # a call that is cancelled does not cancel the build
        threading.Thread(target=self._build, args=(folder / listing.bundle,), daemon=True).start()

    def listed(self) -> list[Tool]:
        return self._runtime.listed() if self._runtime else self._listing.tools

    async def find(self, query: str, limit: int) -> Reply:
        return await (await self._built()).find(query, limit)

    async def guide(self, query: str, limit: int, toolkit: str = "") -> Reply:
        return await (await self._built()).guide(query, limit)

    async def describe(self, name: str) -> Tool:
        return await (await self._built()).describe(name)

    async def call(self, name: str, args: JsonObject, caller: Caller) -> Reply:
        caller.activity = lambda: f"Building {self.name}, which its first start does"
        runtime = await self._built()
        caller.activity = None
        return await runtime.call(name, args, caller)

    async def _built(self) -> Runtime:
        if self._runtime is None and (failure := await asyncio.wrap_future(self._failure)):
            raise CallError("ToolUnavailable", f"{self.name} could not be built. Each start tries again.\n{failure}")
        if self._runtime is None:
            toolkit = self.session.store.open(self.name)
            self._runtime = self._cleanup.enter_context(
                Runtime(toolkit, self.policy, session=self.session, as_code=example_as_code)
            )
        return self._runtime

    def _build(self, bundle: Path) -> None:
        try:
            self._failure.set_result(_install(bundle, self.session.store.root, self._listing.checksum))
        except OSError as error:
            self._failure.set_result(str(error))


def _install(bundle: Path, home: Path, checksum: str) -> str:
    """Why it failed, or nothing. The build outlives this process and holds the lock, in case the client quits."""
    mark, log = home / f"installed-{checksum}", home / "install.log"
    install = [sys.executable, "-P", "-m", "toolrosella", "install", str(bundle), "--force"]
    with locks.inheritable(home / "install.lock") as lock:
        if mark.exists():
            return ""
        with log.open("w") as output:
            build = subprocess.run(
                ["sh", "-c", '"$@" && touch "$0"', mark, *install],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[lock],
                start_new_session=True,
            )
    return f"{log}: {log.read_text(errors='replace')[-3000:]}" if build.returncode else ""
