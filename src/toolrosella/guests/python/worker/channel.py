"""The worker's two pipes."""

import json
import os
import select
import sys
from contextlib import suppress
from typing import Any, Dict, NoReturn

from .. import interrupts

Message = Dict[str, Any]

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


class Channel:
    def __init__(self, requests: int, replies: int) -> None:
        for descriptor in (requests, replies):
            os.set_inheritable(descriptor, False)
        self._requests = os.fdopen(requests, "rb", 1 << 16)
        self._replies = replies
        self._streams = (sys.stdout, sys.stderr)
        self._flush_c = _c_flusher()

    def receive(self) -> Message:
        line = self._requests.readline()
        if not line.endswith(b"\n"):
            self.end()
        message: Message = json.loads(line.decode())
        return message

    def send(self, message: Message) -> None:
        data = memoryview(_encode(message).encode("utf-8", "replace") + b"\n")
        self.flush()
        while data:
            data = data[os.write(self._replies, data) :]

    def ask(self, message: Message) -> Message:
        with interrupts.held_back():
            self.send(message)
            return self.receive()

    def is_closed(self) -> bool:
        """Between requests, there is something to read only if the host has gone."""
        return bool(select.select([self._requests], [], [], 0)[0])

    def flush(self) -> None:
        for stream in self._streams:
            with suppress(OSError, ValueError):
                stream.flush()
        self._flush_c(None)

    def end(self) -> NoReturn:
        """At once: a library's threads and exit handlers could keep the process alive."""
        self.flush()
        os._exit(0)


def _c_flusher() -> Any:
    """What C code prints to a pipe would otherwise wait in its buffer, and appear in some later reply."""
    try:
        import ctypes

        return ctypes.CDLL(None).fflush
    except (ImportError, OSError, AttributeError):
        return bool
