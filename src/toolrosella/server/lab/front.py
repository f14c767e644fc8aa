"""The process that listens. It does no user's work, so none can hold it up."""

import asyncio
import os
import pickle
import socket
import subprocess
import sys
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from starlette.applications import Starlette
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from toolrosella.errors import UsageError
from toolrosella.runtime import Policy
from toolrosella.runtime.workfolder import stamp_at
from toolrosella.server.gate import refusal
from toolrosella.server.http import run_http
from toolrosella.server.lab.relay import forward
from toolrosella.server.lab.shares import Share, share_of
from toolrosella.server.lab.users import User, hashed, refuse_writing_to, users
from toolrosella.server.options import Http
from toolrosella.server.page import ASSETS
from toolrosella.toolkit.store import Store

MAX_OPEN_REQUESTS = 64  # of one user
LOOK_SECONDS = 1.0
END_SECONDS = 10.0


@dataclass(frozen=True)
class Terms:
    """What a user's process serves. It reads them from its standard input, where no other process can see them."""

    name: str | None
    policy: Policy
    store: Store
    job_after: float
    share: Share | None = None
    is_restarted: bool = False


def serve_lab(module: str, terms: Terms, http: Http, on_listening: Callable[[str], None] | None) -> None:
    """`module` is run for each user, with the descriptor for `serve_relayed` as its argument."""
    assert http.users
    for flag, is_given in (("--no-sandbox", not terms.policy.sandbox), ("--work", terms.policy.work)):
        if is_given:
            raise UsageError(f"With {flag}, users could reach each other's files.", "Leave it out.")
    if terms.policy.scheduler:
        raise UsageError("On a cluster, a user's limits would not hold.", "Leave out --scheduler.")
    refuse_writing_to(Path(http.users), terms.policy)
    lab = Lab(module, terms, Path(http.users))
    app = Starlette(routes=[*ASSETS, Route("/{path:path}", lab)], lifespan=lab.lifespan)
    asyncio.run(run_http(app, http, on_listening, lab.user_of))


class _UserProcess:
    def __init__(self, module: str, user: User, terms: Terms) -> None:
        assert terms.share
        self.user, self.requests = user, 0
        self.control, theirs = socket.socketpair()
        variables = {"TOOLROSELLA_HOME": str(terms.store.root), "TOOLROSELLA_CORES": str(len(terms.share.cores))}
        with theirs:
            self.child = subprocess.Popen(
                [sys.executable, "-P", "-m", module, str(theirs.fileno())],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                env=os.environ | variables,
                start_new_session=True,
            )
        self.control.setblocking(False)
        assert self.child.stdin
        with self.child.stdin as orders:
            pickle.dump(terms, orders)

    def end(self) -> None:
        self.control.close()
        threading.Thread(target=self._wait).start()

    def _wait(self) -> None:
        try:
            self.child.wait(END_SECONDS)
        except subprocess.TimeoutExpired:
            self.child.kill()
            self.child.wait()


class Lab:
    """An ASGI app for the requests that have passed the gate. A user's process starts with their first."""

    def __init__(self, module: str, terms: Terms, file: Path) -> None:
        self._module, self._terms, self._file = module, terms, file
        self._processes: dict[str, _UserProcess] = {}
        self._served: set[str] = set()
        self._stamp, self._fault = stamp_at(str(file)), ""
        self._users = users(file)

    def user_of(self, token: str) -> str:
        """Nothing for a token that is nobody's. Raises while the file cannot be read."""
        self._follow_the_file()
        if self._fault:
            raise UsageError(self._fault)
        digest = hashed(token)
        return next((name for name, user in self._users.items() if token and user.token_sha256 == digest), "")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        process = self._process_of(scope["user"])
        if process.requests >= MAX_OPEN_REQUESTS:
            busy = f"You have {MAX_OPEN_REQUESTS} requests open, which is the limit. Wait for some to end."
            await refusal(429, busy, headers={"Retry-After": "1"})(scope, receive, send)
            return
        process.requests += 1
        try:
            if not await forward(process.control, scope, receive, send):
                await refusal(502, "Your process on the server has ended. Try again.")(scope, receive, send)
        finally:
            process.requests -= 1

    @asynccontextmanager
    async def lifespan(self, app: Starlette) -> AsyncIterator[None]:
        async def watch() -> None:
            while True:
                await asyncio.sleep(LOOK_SECONDS)
                self._follow_the_file()

        watching = asyncio.create_task(watch())
        try:
            yield
        finally:
            watching.cancel()
            for name in list(self._processes):
                self._processes.pop(name).end()

    def _process_of(self, name: str) -> _UserProcess:
        if name in self._processes and self._processes[name].child.poll() is not None:
            self._processes.pop(name).end()
        if name not in self._processes:
            user, shared = self._users[name], self._terms
            store = Store(shared.store.root, f"{name}-{user.id}")
            policy = user.policy(shared.policy)
            share = share_of(user, policy, list(self._users).index(name))
            policy = replace(policy, memory=share.memory, file_size=min(policy.file_size, share.disk))
            terms = replace(shared, policy=policy, store=store, share=share, is_restarted=store.user in self._served)
            self._processes[name] = _UserProcess(self._module, user, terms)
            self._served.add(store.user)
        return self._processes[name]

    def _follow_the_file(self) -> None:
        """A user who was removed or changed loses their process, and so whatever it was granted."""
        if (stamp := stamp_at(str(self._file))) == self._stamp:
            return
        self._stamp = stamp
        try:
            self._users, self._fault = users(self._file), ""
        except UsageError as error:
            self._fault = str(error)
            print(f"error: {error} Nobody is admitted until that is mended.", file=sys.stderr, flush=True)
        for name in [name for name, process in self._processes.items() if self._users.get(name) != process.user]:
            self._processes.pop(name).end()
