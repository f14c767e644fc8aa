"""A client's first requests on standard input, answered before the SDK is imported, which takes longer than all else.

Only the plainest forms are answered here. The first message of any other form, and all after it, are the SDK's.
"""

import os
import select
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec

from toolrosella import __version__
from toolrosella.runtime.toolbox import Toolbox
from toolrosella.server.listing import instructions_of, listed_tools
from toolrosella.toolkit.model import JsonObject

ANSWERED = "toolrosella/answered"  # the id of a handshake that the SDK must hear, and whose answer the client has
PATIENCE = 0.2  # seconds for the next message, after which loading the SDK is the better use of the time
HANDSHAKES = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS = "2026-07-28"
_META = "io.modelcontextprotocol/"
_LONGEST = 1 << 16
_CAPABILITIES = {"resources": {"listChanged": False, "subscribe": False}, "tools": {"listChanged": False}}
_EMPTY_LISTS = {"resources/list": "resources", "resources/templates/list": "resourceTemplates"}


class _Message(msgspec.Struct, forbid_unknown_fields=True):
    jsonrpc: str
    method: str
    id: int | str | None = None
    params: JsonObject = {}


@contextmanager
def claimed_streams() -> Iterator[tuple[int, int]]:
    """Private copies of the two descriptors. Meanwhile, whatever this process or a child prints goes to stderr."""
    sys.stdout.flush()
    reading, writing, nothing = os.dup(0), os.dup(1), os.open(os.devnull, os.O_RDONLY)
    was_blocking = os.get_blocking(writing)
    os.dup2(nothing, 0)
    os.dup2(2, 1)
    try:
        yield reading, writing
    finally:
        sys.stdout.flush()
        os.set_blocking(writing, was_blocking)
        os.dup2(reading, 0)
        os.dup2(writing, 1)
        for descriptor in (reading, writing, nothing):
            os.close(descriptor)


def answer_opening(toolbox: Toolbox, reading: int, writing: int) -> bytes:
    """Until the tools are listed. Returns the input that the SDK is to begin with."""
    opening, unread = Opening(toolbox), b""
    os.set_blocking(writing, True)
    with suppress(ConnectionError, BlockingIOError), open(writing, "wb", closefd=False) as output:
        while not opening.has_listed:
            line, is_whole, rest = unread.partition(b"\n")
            if is_whole:
                if (answer := opening.answer(line)) is None:
                    break
                unread = rest
                output.write(answer)
                output.flush()
            elif len(unread) < _LONGEST and (more := _within(PATIENCE, reading)):
                unread += more
            else:
                break
    return opening.for_the_sdk + unread


def _within(seconds: float, descriptor: int) -> bytes:
    return os.read(descriptor, _LONGEST) if select.select([descriptor], [], [], seconds)[0] else b""


class Opening:
    def __init__(self, toolbox: Toolbox) -> None:
        self.for_the_sdk, self.has_listed = b"", False
        self._toolbox, self._revision = toolbox, ""
        self._info = {"name": toolbox.name, "version": __version__}

    def answer(self, line: bytes) -> bytes | None:
        """What to write, or None if the message is left to the SDK."""
        try:
            message = msgspec.json.decode(line, type=_Message)
        except (msgspec.MsgspecError, RecursionError, UnicodeError):
            return None
        if message.method == "notifications/initialized" and self._revision in HANDSHAKES:
            self.for_the_sdk += line + b"\n"
            return b""
        if message.id is None or message.jsonrpc != "2.0" or (result := self._result(message)) is None:
            return None
        return msgspec.json.encode({"jsonrpc": "2.0", "id": message.id, "result": result}) + b"\n"

    def _result(self, message: _Message) -> JsonObject | None:
        if message.method == "initialize":
            return self._handshake(message)
        meta = message.params.get("_meta", {})
        if message.params.keys() - {"_meta"} or not isinstance(meta, dict):
            return None
        if self._revision in HANDSHAKES:
            return None if f"{_META}protocolVersion" in meta else self._listing(message.method)
        if meta.get(f"{_META}protocolVersion") != STATELESS or f"{_META}clientCapabilities" not in meta:
            return None
        self._revision = STATELESS
        if message.method == "server/discover":
            told = {"capabilities": _CAPABILITIES, "instructions": instructions_of(self._toolbox)}
            result: JsonObject | None = {"supportedVersions": [STATELESS], **told}
        else:
            result = self._listing(message.method)
        envelope = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
        return result and result | envelope | {"_meta": {f"{_META}serverInfo": self._info}}

    def _handshake(self, message: _Message) -> JsonObject | None:
        match message.params:
            case {"protocolVersion": asked, "capabilities": dict(), "clientInfo": {"name": str(), "version": str()}}:
                if self._revision or asked not in HANDSHAKES:
                    return None
            case _:
                return None
        self._revision = asked
        self.for_the_sdk += msgspec.json.encode(msgspec.structs.replace(message, id=ANSWERED)) + b"\n"
        told = {"capabilities": _CAPABILITIES, "serverInfo": self._info, "instructions": instructions_of(self._toolbox)}
        return {"protocolVersion": asked, **told}

    def _listing(self, method: str) -> JsonObject | None:
        if method == "tools/list":
            self.has_listed = True
            return {"tools": listed_tools(self._toolbox)}
        return {_EMPTY_LISTS[method]: []} if method in _EMPTY_LISTS else None
