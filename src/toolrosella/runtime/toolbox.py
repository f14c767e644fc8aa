"""What a server serves, and the built-in tools on top of it."""

import logging
from typing import Protocol

from toolrosella.errors import ToolRosellaError
from toolrosella.runtime.builtins import BUILT_IN, SECTIONS, BuiltIn
from toolrosella.runtime.calls import Caller, CallError, Reply
from toolrosella.runtime.describing import details_of
from toolrosella.runtime.policy import Policy
from toolrosella.runtime.session import Session
from toolrosella.runtime.values import as_json
from toolrosella.toolkit.model import JsonObject, Tool

MAX_LISTED = 40
MOST_LISTED = MAX_LISTED - len(BUILT_IN)  # of a toolkit's own


class Toolbox(Protocol):
    """One toolkit or many. A tool of the toolbox's own is simply listed, and handled in `call`."""

    @property
    def name(self) -> str: ...

    @property
    def instructions(self) -> str: ...

    @property
    def session(self) -> Session: ...

    @property
    def policy(self) -> Policy:
        """All that any of its calls is granted."""

    @property
    def built_in(self) -> BuiltIn: ...

    def listed(self) -> list[Tool]:
        """Best first, without the built-in tools. It must not wait for a library."""

    async def find(self, query: str, limit: int) -> Reply: ...

    async def guide(self, query: str, limit: int, toolkit: str = "") -> Reply: ...

    async def describe(self, name: str) -> Tool: ...

    async def call(self, name: str, args: JsonObject, caller: Caller) -> Reply:
        """Any tool that runs a library. A failure is returned, or raised as a ToolRosellaError."""


def offered(toolbox: Toolbox) -> list[Tool]:
    own = [tool for tool in toolbox.listed() if tool.name not in BUILT_IN]
    built_in = [tool for tool in toolbox.built_in.tools.values() if toolbox.policy.code or tool.name != "run_code"]
    return [*own[:MOST_LISTED], *built_in]


async def dispatch(toolbox: Toolbox, name: str, args: JsonObject, caller: Caller | None = None) -> Reply:
    """The one door for calls, built-in or not. Every failure comes back as a reply."""
    try:
        return await _route(toolbox, name, as_json(args), caller or Caller())
    except CallError as error:
        return error.reply()
    except (ToolRosellaError, OSError) as error:
        return CallError(type(error).__name__, str(error)).reply()
    except Exception as error:
        logging.getLogger(__name__).exception("The call of %r failed", name)
        return CallError("InternalError", f"This is a bug in ToolRosella: {error!r}. The log has more.").reply()


async def _route(toolbox: Toolbox, name: str, args: JsonObject, caller: Caller) -> Reply:
    if name in toolbox.built_in.tools:
        args = toolbox.built_in.checked(name, args)
    match name:
        case "call_tool":
            return await _route(toolbox, args["tool"], args.get("args", {}), caller)
        case "find_tools":
            return await toolbox.find(args["query"], int(args.get("limit", 10)))
        case "guide":
            return await toolbox.guide(args.get("query", ""), int(args.get("limit", SECTIONS)), args.get("toolkit", ""))
        case "describe_tool":
            tool = toolbox.built_in.tools.get(args["tool"]) or await toolbox.describe(args["tool"])
            return Reply({"result": details_of(tool, args.get("full", False))})
        case "job":
            reply = await toolbox.session.jobs.status(args["id"], args.get("cancel", False))
            toolbox.session.note_earlier(reply.content.get("files", []))
            return reply
    return await toolbox.call(name, args, caller)
