"""The tools that the planner's model is offered, and what happens when it calls one."""

import asyncio
import json
from collections.abc import Sequence

import msgspec

from toolrosella.agent.answer import Subtask, ToolCall
from toolrosella.gateway import Gateway
from toolrosella.gateway.tools import BUILT_IN_HERE, OWN
from toolrosella.llm import ModelCall, Offer
from toolrosella.llm.window import Figure
from toolrosella.progress import Progress
from toolrosella.runtime import Ask, Caller, CallError
from toolrosella.runtime.builtins import IN_THE_PROCESS
from toolrosella.runtime.calls import Reply
from toolrosella.runtime.toolbox import dispatch
from toolrosella.runtime.values import HANDLE, as_json, handles_in, has_kind
from toolrosella.text import clean
from toolrosella.toolkit.model import Json, JsonObject

PROGRESS_SECONDS = 5.0
MAX_SUBTASKS = 30

_SUBTASK = {
    "type": "object",
    "properties": {"task": {"type": "string"}, "done": {"type": "boolean"}},
    "required": ["task"],
}
PLAN = Offer(
    "plan",
    "State the whole plan, or revise it. The user sees it.",
    {"type": "object", "properties": {"subtasks": {"type": "array", "items": _SUBTASK}}, "required": ["subtasks"]},
)
# Calls simply wait, so there are no jobs. And a conversion has the same model repair it, in a conversation of its own.
_OFFERED = [tool for tool in (BUILT_IN_HERE.tools | OWN).values() if tool.name not in ("job", "read_source", "probe")]
_SPARE = ("map", "operate", "teach", "write_project")
OFFERS = [PLAN, *(Offer(tool.name, tool.description, tool.input_schema, tool.name not in _SPARE) for tool in _OFFERED)]
_ABOUT_TOOLS = {*OWN, "find_tools", "describe_tool", "guide", "job"}  # numbers in their replies are not results


class OfferedTools:
    """`calls` is the conversation's list of calls to toolkits, to which it adds."""

    def __init__(self, gateway: Gateway, calls: list[ToolCall], ask: Ask | None, progress: Progress) -> None:
        self.plan: list[Subtask] = []
        self._gateway, self._calls, self._ask, self._progress = gateway, calls, ask, progress
        gateway.note_earlier(_in_its_toolkit(call) for call in calls if _may_have_left_state(call))

    async def perform(self, call: ModelCall) -> tuple[JsonObject, Sequence[Figure]]:
        try:
            if call.args is None:
                raise CallError("InvalidArguments", "The arguments must be one JSON object.")
            tool, args = _unwrapped(call.tool, as_json(call.args))
            reply = Reply(self._revise(args)) if tool == PLAN.name else await self._call(tool, args)
        except CallError as error:
            reply = error.reply()
        if failure := reply.content.get("error"):
            self._progress("error", _line(f"{failure['type']}: {failure['message']}"))
        return reply.content, reply.images

    def _revise(self, args: JsonObject) -> JsonObject:
        try:
            subtasks = msgspec.convert(args.get("subtasks"), list[Subtask | str])
        except msgspec.ValidationError as error:
            raise CallError(
                "InvalidArguments", f'subtasks: {error}. Give [{{"task": "...", "done": false}}].'
            ) from None
        stated = [Subtask(each) if isinstance(each, str) else each for each in subtasks[:MAX_SUBTASKS]]
        before, self.plan = self.plan, [Subtask(_line(each.task), each.done) for each in stated]
        for number, subtask in enumerate(self.plan, 1):
            if subtask not in before:
                self._progress("plan", f"{number}. {subtask.task}{' (done)' if subtask.done else ''}")
        return {"result": "Noted."}

    async def _call(self, tool: str, args: JsonObject) -> Reply:
        if tool in _ABOUT_TOOLS:
            self._progress("tools", call_as_text(tool, args))
            return await self._follow(tool, args)
        number = len(self._calls) + 1
        self._progress("call", f"[{number}] {call_as_text(tool, args)}")
        reply = await self._follow(tool, args)
        self._calls.append(ToolCall(number=number, tool=tool, args=args, reply=reply.content))
        if "result" in reply.content:
            self._progress("result", _line(_as_text(reply.content["result"])))
        return reply

    async def _follow(self, tool: str, args: JsonObject) -> Reply:
        caller = Caller(self._ask)

        async def report() -> None:
            said = ""
            while True:
                await asyncio.sleep(PROGRESS_SECONDS)
                if caller.activity and said != (said := caller.activity()):
                    self._progress("working", _line(said))

        reporting = asyncio.create_task(report())
        try:
            return await dispatch(self._gateway, tool, args, caller)
        finally:
            reporting.cancel()


def call_as_text(tool: str, args: JsonObject) -> str:
    shown = ", ".join(f"{name}={clean(_as_text(value), 80)}" for name, value in args.items())
    return _line(f"{tool}({shown})")


def _may_have_left_state(call: ToolCall) -> bool:
    """The object of an `inspect` or `operate` came from a call that counts already."""
    is_on_values = call.tool in ("inspect", "operate") and (handles_in(call.args) or not has_kind(call.args))
    return "error" not in call.reply and not is_on_values


def _in_its_toolkit(call: ToolCall) -> str:
    return (
        f"{call.args['toolkit']}:{call.tool}" if call.tool in IN_THE_PROCESS and "toolkit" in call.args else call.tool
    )


def _unwrapped(tool: str, args: JsonObject) -> tuple[str, JsonObject]:
    while tool == "call_tool":
        args = BUILT_IN_HERE.checked(tool, args)
        tool, args = args["tool"], args.get("args", {})
    return tool, args


def _as_text(value: Json) -> str:
    return HANDLE.sub(lambda handle: handle[0][:10], json.dumps(value, ensure_ascii=False))


def _line(text: str) -> str:
    return " ".join(clean(text, 240).split())
