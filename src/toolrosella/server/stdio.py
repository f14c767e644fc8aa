"""MCP on standard input and output.

The SDK's own streams cost three thread switches a call and read a line of any length, so it is given these instead.
"""

import asyncio
import os
import stat
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, cast

import anyio
from mcp.server import Server
from mcp.server.stdio import stdio_server

from toolrosella.server.opening import ANSWERED
from toolrosella.server.options import MAX_REQUEST_BYTES, TOO_LARGE
from toolrosella.server.screening import EDGE, PARSE_ERROR, error_for, json_fault

CHUNK = 1 << 16


async def run_stdio(server: Server[Any], reading: int, writing: int, opening: bytes) -> None:
    """`opening` is input that has been read already."""
    os.set_blocking(writing, os.isatty(writing))
    output = _Output(writing)
    messages = _messages(_lines(_chunks(reading, opening)), output)
    async with stdio_server(cast(Any, messages), cast(Any, output)) as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


class _Output:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._turn = asyncio.Lock()

    async def write(self, text: str) -> None:
        if f'"id":"{ANSWERED}"' in text[:60]:
            return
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


async def _messages(lines: AsyncIterator[tuple[bytearray, bool]], output: _Output) -> AsyncIterator[str]:
    async for line, whole in lines:
        if not whole:
            await output.write(error_for(line, TOO_LARGE).decode() + "\n")
        elif fault := json_fault(line):
            await output.write(error_for(line, fault, PARSE_ERROR).decode() + "\n")
        else:
            yield line.decode()


async def _lines(chunks: AsyncIterator[bytes]) -> AsyncIterator[tuple[bytearray, bool]]:
    """Each line that is not blank, and whether it is whole. Of one over the limit, only the two ends are kept."""
    line, whole = bytearray(), True
    async for chunk in chunks:
        for position, piece in enumerate(chunk.split(b"\n")):
            if position:
                if line and not line.isspace():
                    yield line, whole
                line, whole = bytearray(), True
            line += piece
            if len(line) > MAX_REQUEST_BYTES:
                del line[EDGE:-EDGE]
                whole = False


async def _chunks(descriptor: int, opening: bytes) -> AsyncIterator[bytes]:
    yield opening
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
