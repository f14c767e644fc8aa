"""Which process holds each object."""

import re
import secrets
from collections import OrderedDict
from collections.abc import Container
from dataclasses import dataclass, field

from toolrosella.runtime.calls import CallError
from toolrosella.runtime.state import State
from toolrosella.runtime.values import containers, is_handle
from toolrosella.runtime.worker import Worker
from toolrosella.toolkit.model import Json, JsonObject

MAX_HANDLES = 4096
# `obj_17` may well be a user's label, so a short text counts only if a living handle begins so.
_LIKE_A_HANDLE = re.compile(r"\W{0,3}obj[ _-]?([0-9a-z]{4,})", re.IGNORECASE)
_MANY_DIGITS = re.compile(r"(?=.*[a-f])(?:[0-9a-f].?){24}")


@dataclass(slots=True)
class Held:
    state: State
    worker: Worker
    size: float
    scalar: Json  # the text or number that it stands for, if that is all it is
    names: set[str] = field(default_factory=set)  # that calls have given it: a writer may go on with its file
    stands_for: JsonObject | None = None  # the argument that takes its place, if its value is in a file


def new_handle() -> str:
    return "obj_" + secrets.token_hex(16)


class Handles:
    """Bounded in number and in bytes: the least recently used go first. A name is never used twice."""

    def __init__(self, max_bytes: float) -> None:
        self._held: OrderedDict[str, Held] = OrderedDict()
        self._max_bytes = max_bytes
        self._bytes = 0.0

    def __contains__(self, handle: str) -> bool:
        return handle in self._held

    def __getitem__(self, handle: str) -> Held:
        if handle not in self._held:
            raise CallError(
                "HandleLost",
                f"The handle {handle} is unknown or was lost: it is mistyped, from an earlier run of the server, or "
                f"was the least recently used when handles passed their limit ({MAX_HANDLES}, or half the memory "
                "limit). Make the object again.",
            )
        self._held.move_to_end(handle)
        return self._held[handle]

    def living(self, handle: str) -> Held:
        held = self[handle]
        if not held.worker.alive:
            raise CallError(
                "HandleLost",
                f"The object {handle} was lost with the process of {held.state.toolkit}. {held.worker.fate} "
                "Make it again.",
            )
        return held

    def refuse_mistyped(self, text: str) -> None:
        """For a text that is no handle."""
        digits = found[1].lower() if (found := _LIKE_A_HANDLE.match(text)) else ""
        if digits:
            meant = next((handle for handle in self._held if handle.startswith(f"obj_{digits[:8]}")), "")
        else:
            meant = f"obj_{text}" if len(text) == 32 and f"obj_{text}" in self._held else ""
        if meant or _MANY_DIGITS.match(digits):
            advice = f"Did you mean {meant}?" if meant else "Copy it whole from the reply that gave it."
            raise CallError(
                "InvalidArguments",
                f"{text[:100]!r} looks like a handle and is not one: a handle is `obj_` and 32 hexadecimal digits. "
                f'{advice} For a part of an object, pass {{"$kind": "part", "value": HANDLE, "path": PATH}}.',
            )

    def add(self, handle: str, held: Held) -> None:
        self._held[handle] = held
        self._bytes += held.size

    def trim(self, spared: Container[str]) -> None:
        while len(self._held) > MAX_HANDLES or self._bytes > self._max_bytes:
            oldest = next((handle for handle in self._held if handle not in spared), None)
            if oldest is None:
                return
            held = self._held.pop(oldest)
            self._bytes -= held.size
            held.worker.unneeded.append(oldest)

    def clear(self) -> None:
        self._held.clear()
        self._bytes = 0


def refuse_stand_ins(args: JsonObject) -> None:
    """A library would take either for a dictionary."""
    for outer in containers(args):
        if isinstance(outer, dict) and outer is not args and "$step" in outer:
            raise CallError(
                "InvalidArguments", "`$step` is for lists of steps. Pass the `handle` of that step's reply."
            )
        if isinstance(outer, dict) and outer is not args and is_handle(outer.get("handle")) and "type" in outer:
            raise CallError("InvalidArguments", f"That is a reply's whole result. Pass only {outer['handle']}.")


def made_by(request: JsonObject, *named: str | None) -> tuple[str, ...]:
    """Of the handles that an answer names, those that were offered. A guest cannot invent or take over a name."""
    return tuple(dict.fromkeys(name for name in named if name and name in (request["handle"], request["self_handle"])))
