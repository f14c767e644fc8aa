"""What a server serves, and the built-in tools on top of it."""

import logging
from typing import Protocol

import msgspec

from toolrosella.errors import ToolRosellaError
from toolrosella.guests.protocol.values import rewrite
from toolrosella.runtime.builtins import BUILT_IN, BuiltIn
from toolrosella.runtime.calls import Caller, CallError, Reply
from toolrosella.runtime.policy import Policy
from toolrosella.runtime.replies import MAX_TEXT
from toolrosella.runtime.risk import standing_risks
from toolrosella.runtime.session import Session
from toolrosella.runtime.values import as_json
from toolrosella.text import clean
from toolrosella.toolkit.model import Json, JsonObject, Tool

MAX_LISTED = 40
MOST_LISTED = MAX_LISTED - len(BUILT_IN)  # of a toolkit's own
STATUS_NOTES = {
    "ran": "Not verified: it ran, but its result could not be checked against the authors' own.",
    "untested": "Not verified: no example of it could be replayed.",
}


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

    async def find(self, query: str, limit: int) -> list[Tool]: ...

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
    if name in BUILT_IN:
        args = toolbox.built_in.checked(name, args)
    match name:
        case "call_tool":
            return await _route(toolbox, args["tool"], args.get("args", {}), caller)
        case "find_tools":
            found = await toolbox.find(args["query"], int(args.get("limit", 10)))
            return Reply({"result": [_summary(tool) for tool in found]})
        case "describe_tool":
            tool = toolbox.built_in.tools.get(args["tool"]) or await toolbox.describe(args["tool"])
            return Reply({"result": _details(tool)})
        case "job":
            reply = await toolbox.session.jobs.status(args["id"], args.get("cancel", False))
            toolbox.session.note_earlier(reply.content.get("files", []))
            return reply
    return await toolbox.call(name, args, caller)


def _summary(tool: Tool) -> JsonObject:
    description = clean(tool.description.partition("\n")[0], 250)
    return {"name": tool.name, "target": clean(tool.target, 200), "status": tool.status, "description": description}


def _details(tool: Tool) -> JsonObject:
    details = {"name": tool.name, "target": tool.target, "description": clean(tool.description, 2000)}
    more: JsonObject = {"input_schema": tool.input_schema, "example": msgspec.to_builtins(tool.example)}
    if tool.worker:
        more |= {
            "status": tool.status,
            "receipts": tool.tried and {"held": tool.held, "tried": tool.tried},
            "notes": [clean(note, 500) for note in (STATUS_NOTES.get(tool.status), tool.reason, *tool.notes) if note],
            "risks": list(standing_risks(tool).values()),
            "example_result": clean(tool.example_result, 1000),
            "documentation": clean(tool.documentation, 9000),
        }
    whole = details | {key: value for key, value in more.items() if value or key == "example"}
    for limit in (3000, 600, 120, 40):
        if len(msgspec.json.encode(whole)) <= MAX_TEXT - 100:
            return whole
        whole = _abridged(whole, limit) | {"truncated": True}
    return details | {"parameters": clean(", ".join(tool.input_schema.get("properties", {})), 9000), "truncated": True}


def _abridged(details: JsonObject, limit: int) -> JsonObject:
    def cut(value: Json) -> Json:
        return clean(value, limit) if isinstance(value, str) and len(value) > limit else value

    kept = {key: value for key, value in details.items() if key != "example" or len(str(value)) <= limit}
    return kept | {key: rewrite(kept[key], cut) for key in ("input_schema", "documentation") if key in kept}
