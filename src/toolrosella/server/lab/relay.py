"""Requests between the front and a user's process: ASGI's own messages, on a new pair of sockets for each request.

The sockets are handed over and have no name, so nothing else can connect to one.
"""

import asyncio
import logging
import socket
from contextlib import closing, suppress

import msgspec
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_PASSED_ON = ("type", "asgi", "http_version", "method", "scheme", "path", "raw_path", "query_string", "server")
_GONE = {"type": "http.disconnect"}


class _Link:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    async def send(self, message: Message) -> None:
        data = msgspec.msgpack.encode(message)
        with suppress(ConnectionError):
            if not self._writer.is_closing():
                self._writer.write(len(data).to_bytes(4) + data)
                await self._writer.drain()

    async def receive(self) -> Message:
        try:
            data = await self._reader.readexactly(int.from_bytes(await self._reader.readexactly(4)))
        except (asyncio.IncompleteReadError, ConnectionError):
            return _GONE
        message: Message = msgspec.msgpack.decode(data)
        return message

    async def finish(self) -> None:
        """Closing on an unread upload would take the answer with it."""
        with suppress(OSError):
            self._writer.write_eof()
            while await self._reader.read(1 << 16):
                pass

    def close(self) -> None:
        self._writer.close()


async def forward(control: socket.socket, scope: Scope, receive: Receive, send: Send) -> bool:
    """Whether an answer came."""
    ours, theirs = socket.socketpair()
    try:
        with theirs:
            socket.send_fds(control, [b"r"], [theirs.fileno()])
    except OSError:
        ours.close()
        return False

    async def pass_on_the_body() -> None:
        while (message := await receive())["type"] == "http.request":
            await link.send(message)
        link.close()

    with closing(_Link(*await asyncio.open_unix_connection(sock=ours))) as link:
        headers = [pair for pair in scope["headers"] if pair[0] != b"authorization"]
        await link.send({key: scope.get(key) for key in _PASSED_ON} | {"headers": headers})
        passing, has_answered = asyncio.create_task(pass_on_the_body()), False
        try:
            while (message := await link.receive()) is not _GONE:
                await send(message)
                has_answered = True
            return has_answered
        finally:
            passing.cancel()


async def serve_relayed(control: socket.socket, app: ASGIApp) -> None:
    """Until the front closes `control`, or ends."""
    loop, ended = asyncio.get_running_loop(), asyncio.Event()
    tasks: set[asyncio.Task[None]] = set()

    def accept() -> None:
        mark, descriptors, *_ = socket.recv_fds(control, 1, 1)
        for descriptor in descriptors:
            connection = socket.socket(fileno=descriptor)
            connection.set_inheritable(False)
            tasks.add(task := asyncio.create_task(_answer(connection, app)))
            task.add_done_callback(tasks.discard)
        if not mark:
            ended.set()

    loop.add_reader(control, accept)
    await ended.wait()
    loop.remove_reader(control)


async def _answer(connection: socket.socket, app: ASGIApp) -> None:
    with closing(_Link(*await asyncio.open_unix_connection(sock=connection))) as link:
        if (scope := await link.receive()) is not _GONE:
            try:
                await app({**scope, "headers": list(map(tuple, scope["headers"]))}, link.receive, link.send)
            except Exception:
                logging.getLogger(__name__).exception("A request to %s failed", scope["path"])
            await link.finish()
