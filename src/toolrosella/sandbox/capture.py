"""Running a confined program to its end."""

import os
import selectors
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from toolrosella.sandbox.confinement import FLOOD, Confinement
from toolrosella.sandbox.launch import Stream
from toolrosella.sandbox.process import Process, start


@dataclass(frozen=True)
class Completed:
    code: int
    stdout: str
    stderr: str
    seconds: float
    stopped: str = ""  # the field of Limits that was hit
    truncated: bool = False  # the middle of a stream was left out, and its text says so there


class _Ends:
    """The start and the end of a stream."""

    def __init__(self, limit: int) -> None:
        self._half = max(limit // 2, 1)
        self._head = bytearray()
        self._tail = bytearray()
        self.total = 0

    def add(self, data: bytes) -> None:
        self.total += len(data)
        room = self._half - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        del self._tail[: -self._half]

    @property
    def dropped(self) -> int:
        return self.total - len(self._head) - len(self._tail)

    def text(self) -> str:
        gap = f"\n[{self.dropped:,} bytes left out]\n" if self.dropped else ""
        return (self._head + gap.encode() + self._tail).decode(errors="replace")


def run(
    command: Sequence[str | Path],
    confinement: Confinement,
    *,
    input: str | bytes | None = None,
    pass_fds: Sequence[int] = (),
) -> Completed:
    began = time.monotonic()
    out, err = _Ends(confinement.limits.output), _Ends(confinement.limits.output)
    with ExitStack() as stack:
        stdin: Stream = subprocess.DEVNULL
        if input is not None:
            stdin = file = stack.enter_context(tempfile.TemporaryFile())
            file.write(input.encode() if isinstance(input, str) else input)
            file.seek(0)
        pipe = subprocess.PIPE
        process = start(command, confinement, pass_fds=pass_fds, stdin=stdin, stdout=pipe, stderr=pipe)
        stack.enter_context(process.popen)
        stack.callback(process.kill)
        _collect(process, out, err)
        code = process.wait()
    seconds = time.monotonic() - began
    return Completed(code, out.text(), err.text(), seconds, process.stopped, bool(out.dropped or err.dropped))


def _collect(process: Process, out: _Ends, err: _Ends) -> None:
    assert process.popen.stdout and process.popen.stderr
    with selectors.DefaultSelector() as selector:
        selector.register(process.popen.stdout, selectors.EVENT_READ, out)
        selector.register(process.popen.stderr, selectors.EVENT_READ, err)
        while selector.get_map():
            ended = process.poll() is not None
            ready = selector.select(0 if ended else 1)
            if ended and not ready:
                return
            for key, _ in ready:
                if data := os.read(key.fd, 1 << 16):
                    key.data.add(data)
                else:
                    selector.unregister(key.fileobj)
            if out.total + err.total > process.limits.output * FLOOD:
                process.kill("output")
                return
