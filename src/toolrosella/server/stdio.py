"""MCP on standard input and output.

The SDK's own streams cost three thread switches a call and read a line of any length, so it is given these instead.
"""

import asyncio
import os
import stat
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from typing import Any, cast

import anyio
import mcp_types as mcp
from mcp.server import Server
from mcp.server.stdio import stdio_server

from toolrosella.server.options import MAX_REQUEST_BYTES, TOO_LARGE
from toolrosella.server.screening import EDGE, error_for, json_fault

CHUNK = 1 << 16


async def run_stdio(server: Server[Any]) -> None:
    with _claimed() as (reading, writing):
        output = _Output(writing)
        async with stdio_server(cast(Any, _messages(reading, output)), cast(Any, output)) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())


@contextmanager
def _claimed() -> Iterator[tuple[int, int]]:
    """Private copies of the two descriptors. Meanwhile, whatever this process or a child prints goes to stderr."""
    sys.stdout.flush()
    reading, writing, nothing = os.dup(0), os.dup(1), os.open(os.devnull, os.O_RDONLY)
    was_blocking = os.get_blocking(writing)
    os.dup2(nothing, 0)
    os.dup2(2, 1)
    os.set_blocking(writing, os.isatty(writing))
    try:
        yield reading, writing
    finally:
        sys.stdout.flush()
        os.set_blocking(writing, was_blocking)
        os.dup2(reading, 0)
        os.dup2(writing, 1)
        for descriptor in (reading, writing, nothing):
            os.close(descriptor)


class _Output:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._turn = asyncio.Lock()

    async def write(self, text: str) -> None:
        unsent = memoryview(text.encode())
        async with self._turn:
            with suppress(ConnectionError):  # the client has gone, and the end of its input follows
                while unsent:
                    try:
                        unsent = unsent[os.write(self._descriptor, unsent) :]
                    except BlockingIOError:
                        await anyio.wait_writable(self._descriptor)

    async def flush(self) -> None:
        """Nothing is buffered."""


async def _messages(descriptor: int, output: _Output) -> AsyncIterator[str]:
    async for line, whole in _lines(descriptor):
        if not whole:
            await output.write(error_for(line, TOO_LARGE).decode() + "\n")
        elif fault := json_fault(line):
            await output.write(error_for(line, fault, mcp.PARSE_ERROR).decode() + "\n")
        else:
            yield line.decode()


async def _lines(descriptor: int) -> AsyncIterator[tuple[bytearray, bool]]:
    """Each line that is not blank, and whether it is whole. Of one over the limit, only the two ends are kept."""
    line, whole = bytearray(), True
    async for chunk in _chunks(descriptor):
        for position, piece in enumerate(chunk.split(b"\n")):
            if position:
                if line and not line.isspace():
                    yield line, whole
                line, whole = bytearray(), True
            line += piece
            if len(line) > MAX_REQUEST_BYTES:
                del line[EDGE:-EDGE]
                whole = False


async def _chunks(descriptor: int) -> AsyncIterator[bytes]:
    mode = os.fstat(descriptor).st_mode
    can_wait = stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) or os.isatty(descriptor)
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    while True:
        if can_wait:
            loop.add_reader(descriptor, readable.set)
            try:
                await readable.wait()
            finally:
                loop.remove_reader(descriptor)
                readable.clear()
        try:
            chunk = os.read(descriptor, CHUNK)
        except BlockingIOError:
            continue
        except ConnectionError:
            chunk = b""
        yield chunk or b"\n"
        if not chunk:
            return
