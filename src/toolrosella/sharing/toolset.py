"""A toolkit inside a Python program, for agent frameworks that have no MCP client."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from contextlib import ExitStack
from typing import Any, Literal, Self, TypeVar

import msgspec

from toolrosella.adapters.examples import example_as_code
from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.runtime import Ask, Caller, CallError, Policy, Runtime, Session
from toolrosella.runtime.builtins import BUILT_IN, JOB
from toolrosella.runtime.steps import parse_json
from toolrosella.runtime.toolbox import dispatch, offered
from toolrosella.server.listing import description_of
from toolrosella.sharing.signatures import typed_function
from toolrosella.toolkit.model import JsonObject, Tool
from toolrosella.toolkit.store import Store

T = TypeVar("T")
MAX_DESCRIPTION = 1024  # OpenAI's limit for a function


def open_tools(
    name: str, *, policy: Policy | None = None, ask: Ask | None = None, store: Store | None = None
) -> "Toolset":
    """The tools of the toolkit `name`. As under `serve`, they are sandboxed and read only what `policy` grants."""
    return Toolset(name, policy or Policy(), ask, store or Store.default())


class Toolset:
    """Handles last until it is closed. Any thread may call it, a notebook's or an event loop's too."""

    def __init__(self, name: str, policy: Policy, ask: Ask | None, store: Store) -> None:
        toolkit = store.open(name)
        with ExitStack() as stack:
            session = stack.enter_context(Session(toolkit.manifest.name, policy, store))
            self._runtime = stack.enter_context(
                Runtime(toolkit, policy, ask=ask, session=session, as_code=example_as_code)
            )
            self._cleanup = stack.pop_all()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name=f"toolrosella {name}", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def call(self, tool: str, args: JsonObject | None = None) -> JsonObject:
        """The reply of any tool, by its name or path. A failure is raised as a ToolRosellaError."""
        reply = self._reply(tool, args or {})
        if error := reply.get("error"):
            raise CallError(error["type"], f"{error['type']}: {error['message']}")
        return reply

    def function(self, tool: str) -> Callable[..., JsonObject]:
        """Any tool as a function with a name, a docstring and a typed signature, which returns what `call` does."""
        return self._function(BUILT_IN.get(tool) or self._wait(self._runtime.describe(tool)))

    def functions(self) -> list[Callable[..., JsonObject]]:
        """Those that a server would list: the best tools, and the built-in ones that reach the rest."""
        return [self._function(tool) for tool in self._offered()]

    def schemas(self, style: Literal["openai", "anthropic"] = "openai") -> list[JsonObject]:
        """The same tools, as the `tools` of a Chat Completions or a Messages request."""
        if style not in ("openai", "anthropic"):
            raise UsageError(f"There is no style {style!r}.", "Choose openai or anthropic.")
        key = "parameters" if style == "openai" else "input_schema"
        found = [
            {"name": each.name, "description": _description(each), key: each.input_schema} for each in self._offered()
        ]
        return [{"type": "function", "function": each} for each in found] if style == "openai" else found

    def dispatch(self, tool: str, arguments: str | JsonObject) -> str:
        """Answer a model's tool call with JSON text. A failure is answered too, so that the model can mend its call."""
        try:
            args = parse_json(arguments.strip() or "{}", "The call") if isinstance(arguments, str) else arguments
        except UsageError as error:
            reply = CallError("InvalidArguments", error.cause).reply().content
        else:
            reply = self._reply(tool, args)
        return msgspec.json.encode(reply).decode()

    def close(self) -> None:
        """End the workers, and any call that is still running. Files that were written stay."""
        if not self._loop.is_closed():
            self._wait(self._end())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def _reply(self, tool: str, args: JsonObject) -> JsonObject:
        if not isinstance(args, dict):
            return CallError("InvalidArguments", "The arguments must be one JSON object.").reply().content
        return self._wait(dispatch(self._runtime, tool, args, Caller())).content

    def _function(self, tool: Tool) -> Callable[..., JsonObject]:
        return typed_function(tool, _description(tool), lambda args: self.call(tool.name, args))

    def _offered(self) -> list[Tool]:
        """A call here is waited for, so there are no jobs."""
        return [tool for tool in offered(self._runtime) if tool is not JOB]

    def _wait(self, work: Coroutine[Any, Any, T]) -> T:
        if self._loop.is_closed():
            work.close()
            raise ToolRosellaError(f"The tools of {self._runtime.name} are closed.", "Open them again.")
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # after Ctrl-C, the work stops too

    async def _end(self) -> None:
        running = asyncio.all_tasks() - {asyncio.current_task()}
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
        self._cleanup.close()


def _description(tool: Tool) -> str:
    """As a server gives it. What is cut is the middle, since the cautions come last."""
    text, half = description_of(tool) or tool.name, MAX_DESCRIPTION // 2 - 2
    return text if len(text) <= MAX_DESCRIPTION else f"{text[:half]} … {text[-half:]}"
