"""A toolkit behind a real MCP client, for tests that are not asynchronous."""

import time
from contextlib import asynccontextmanager, contextmanager

import mcp
from anyio.from_thread import start_blocking_portal

from toolrosella.runtime import Policy, Runtime
from toolrosella.server import build_server
from toolrosella.server.shapes import reply_in


def kind(name, value, **more):
    return {"$kind": name, "value": value, **more}


class Served:
    def __init__(self, portal, client, folder, session):
        self._portal, self._client, self.folder, self.session = portal, client, folder, session

    def answer(self, tool, /, **args):
        return self._portal.call(self._client.call_tool, "call_tool", {"tool": tool, "args": args})

    def cancel(self, tool, /, **args):
        """Starts a slow call, and gives up on it."""
        running = self._portal.start_task_soon(self._client.call_tool, "call_tool", {"tool": tool, "args": args})
        time.sleep(0.5)
        assert running.cancel()

    def reply(self, tool, /, **args):
        answer = self.answer(tool, **args)
        assert not answer.is_error, reply_in(answer)
        return reply_in(answer)

    def result(self, tool, /, **args):
        return self.reply(tool, **args)["result"]

    def handle(self, tool, /, **args):
        return self.reply(tool, **args)["handle"]

    def error(self, tool, /, **args):
        """As `Type: message`."""
        answer = self.answer(tool, **args)
        assert answer.is_error, reply_in(answer)
        return "{type}: {message}".format(**reply_in(answer)["error"])


@contextmanager
def served(toolkit, folder):
    """`folder` is the user's working directory."""

    @asynccontextmanager
    async def connected():
        with Runtime(toolkit, Policy(directory=folder, read=(folder,))) as runtime:
            async with mcp.Client(build_server(runtime)) as client:
                yield client, runtime.session.id

    with start_blocking_portal() as portal, portal.wrap_async_context_manager(connected()) as (client, session):
        yield Served(portal, client, folder, session)
