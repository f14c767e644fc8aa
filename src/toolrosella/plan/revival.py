"""The objects of an earlier run of a conversation, made again when a call first needs them."""

import math
import re
from collections.abc import Sequence

from toolrosella.errors import ToolRosellaError
from toolrosella.gateway import Gateway
from toolrosella.plan.answer import ToolCall
from toolrosella.runtime import Ask, Caller, CallError
from toolrosella.runtime.toolbox import dispatch
from toolrosella.runtime.values import HANDLE, handles_in, substitute
from toolrosella.toolkit.model import Json, JsonObject
from toolrosella.toolkit.site import Progress

_PLACE = re.compile(rf"{HANDLE.pattern}|\b0x[0-9a-f]{{6,}}")
_RELATIVE = 1e-7


class Revival:
    """The model keeps using the old handles. An object counts as the same if each repeated call answers as it did."""

    def __init__(self, earlier: Sequence[ToolCall], gateway: Gateway, ask: Ask | None, progress: Progress) -> None:
        self._waiting = [call for call in earlier if "error" not in call.reply]
        self._gateway, self._ask, self._progress = gateway, ask, progress
        self._living: dict[str, Json] = {}  # old handle -> new
        self._lost: dict[str, str] = {}  # old handle -> why

    async def prepare(self, tool: str, args: JsonObject) -> JsonObject:
        """The arguments with living handles. The earlier settings of the tool's toolkit are made again too."""
        wanted = handles_in(args)
        for call in self._needed(tool, set(wanted)):
            if fault := await self._repeat(call):
                self._lost |= dict.fromkeys(_touched(call), fault)
            self._waiting.remove(call)
        for handle in wanted:
            if handle in self._lost:
                raise CallError("HandleLost", f"{handle} cannot be made again: {self._lost[handle]} Make it anew.")
        return dict(substitute(args, self._living))

    def _needed(self, tool: str, handles: set[str]) -> list[ToolCall]:
        """Objects that have met in a call may refer to each other, so all that touched any of them is repeated."""
        related: set[int] = set()
        while more := [call for call in self._waiting if call.number not in related and _matters(call, handles)]:
            related.update(call.number for call in more)
            handles = handles.union(*map(_touched, more))
        toolkits = {_toolkit(tool), *(_toolkit(call.tool) for call in self._waiting if call.number in related)}
        settings = {call.number for call in self._waiting if _is_setting(call) and _toolkit(call.tool) in toolkits}
        return [call for call in self._waiting if call.number in related | settings]

    async def _repeat(self, call: ToolCall) -> str:
        """Why its objects are lost, if they are."""
        if fault := next((self._lost[each] for each in handles_in(call.args) if each in self._lost), ""):
            return fault
        if await self._is_output_only(call):
            return ""
        self._progress("repeat", f"[{call.number}] {call.tool}")
        args = substitute(call.args, self._living)
        saved = call.tool == "inspect" and args.pop("save", None)
        reply = (await dispatch(self._gateway, call.tool, args, Caller(self._ask, keep=bool(_made(call))))).content
        if "error" in reply:
            return f"repeating call {call.number} failed. {reply['error']['message'][:500]}"
        self._living |= {call.reply[key]: reply[key] for key in ("handle", "self") if key in call.reply.keys() & reply}
        is_same = saved or _same(reply["result"], call.reply["result"])
        return "" if is_same else f"repeating call {call.number} gives another result."

    async def _is_output_only(self, call: ToolCall) -> bool:
        """Files are not written again by a call that is known to leave its objects as they are."""
        if _made(call) or not call.reply.get("files"):
            return False
        try:
            effects = (await self._gateway.describe(call.tool)).effects
        except ToolRosellaError:
            return False
        return effects.observed and not effects.mutates


def _made(call: ToolCall) -> set[str]:
    return {call.reply[key] for key in ("handle", "self") if key in call.reply}


def _touched(call: ToolCall) -> set[str]:
    return _made(call).union(handles_in(call.args))


def _matters(call: ToolCall, handles: set[str]) -> bool:
    return not handles.isdisjoint(_made(call) if call.tool == "inspect" else _touched(call))


def _is_setting(call: ToolCall) -> bool:
    return call.reply.get("result") is None and not _touched(call) and not call.reply.keys() & {"files", "stdout"}


def _toolkit(tool: str) -> str:
    return re.split("[:.]", tool)[0].lower()


def _same(new: Json, old: Json) -> bool:
    if isinstance(new, dict) and isinstance(old, dict):
        return new.keys() == old.keys() and all(_same(new[key], old[key]) for key in new)
    if isinstance(new, list) and isinstance(old, list):
        return len(new) == len(old) and all(map(_same, new, old))
    if isinstance(new, float) and isinstance(old, float):
        return math.isclose(new, old, rel_tol=_RELATIVE)
    if isinstance(new, str) and isinstance(old, str):
        return _PLACE.sub("", new) == _PLACE.sub("", old)
    return bool(new == old)
