"""Real MCP clients for a served toolkit, and the fixtures that the runtime's and the server's tests share."""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import mcp
import pytest
from support.workbench import earlier_guests, guests_of, install

from toolrosella.runtime import Caller, Policy, Runtime, Session
from toolrosella.runtime.toolbox import dispatch
from toolrosella.toolkit.store import Store

COMMAND = [sys.executable, "-m", "toolrosella"]
REVISIONS = ["auto", "legacy"]  # the SDK client's names for 2026-07-28 and for the older handshake


class Workspace:
    """A store with the workbench toolkit, and an empty folder for the user's files."""

    def __init__(self, folder):
        self.store = Store(folder / "store")
        self.toolkit = install(self.store)
        self.data = folder / "data"
        self.data.mkdir()
        self.env = {**os.environ, "TOOLROSELLA_HOME": str(self.store.root)}
        self.cleanup = ExitStack()

    def runtime(self, toolkit=None, *, session=None, ask=None, **terms):
        policy = Policy(directory=self.data, **terms)
        session = session or self.cleanup.enter_context(Session("workbench", policy, self.store))
        return self.cleanup.enter_context(Runtime(toolkit or self.toolkit, policy, session=session, ask=ask))

    def cli(self, *words, env=None, **more):
        more.setdefault("input", None if "stdin" in more else "")
        command, env = [*COMMAND, *map(str, words)], self.env | (env or {})
        return subprocess.run(command, env=env, cwd=self.data, capture_output=True, text=True, timeout=120, **more)

    def stdio(self, *flags, name="workbench", **options):
        arguments = [*COMMAND[1:], "serve", name, *map(str, flags)]
        server = mcp.StdioServerParameters(command=COMMAND[0], args=arguments, env=self.env, cwd=self.data)
        return mcp.Client(server, **options)

    @contextmanager
    def process(self, *flags, env=None, words=("serve", "workbench")):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [*COMMAND, *words, *map(str, flags)]
        with subprocess.Popen(command, env=self.env | (env or {}), cwd=self.data, **pipes) as server:
            try:
                yield server
            finally:
                server.kill()

    @contextmanager
    def http(self, *flags, env=None):
        """The URL of a server on a free loopback port."""
        with self.process("--http", "0", *flags, env=env) as server:
            line = server.stderr.readline().decode()
            assert line.startswith("Serving at http://127.0.0.1:"), line
            yield line.split()[-1]


async def reply_of(runtime, tool, /, **args):
    return (await dispatch(runtime, tool, args, Caller())).content


async def result_of(runtime, tool, /, **args):
    reply = await reply_of(runtime, tool, **args)
    assert "error" not in reply, reply
    return reply["result"]


async def handle_of(runtime, tool, /, **args):
    reply = await reply_of(runtime, tool, **args)
    assert "handle" in reply, reply
    return reply["handle"]


async def error_of(runtime, tool, /, **args):
    """As `Type: message`."""
    reply = await reply_of(runtime, tool, **args)
    assert "error" in reply, reply
    return "{type}: {message}".format(**reply["error"])


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def workspace(tmp_path):
    earlier_guests.extend(guests_of())
    workspace = Workspace(tmp_path)
    with workspace.cleanup:
        yield workspace
