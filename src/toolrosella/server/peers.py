"""Without a token, a server admits only the user who started it. The system says whose a loopback connection is."""

import ipaddress
import os
import socket
import struct
import sys
from contextlib import suppress
from typing import Any

from toolrosella.server.options import TOKEN_VARIABLE
from toolrosella.server.screening import error_for

_ESTABLISHED = "01"
_OTHER_USER = f"This server admits only the user who started it. To share it, start it with {TOKEN_VARIABLE} set."


def owner_is_us(connection: socket.socket) -> bool:
    try:
        client, server = connection.getpeername()[:2], connection.getsockname()[:2]
    except OSError:
        return False
    return _by_table(client, server) if sys.platform == "linux" else _by_processes(client, server)


class OwnersListener(socket.socket):
    """Each connection is judged once, as it comes. A client's port may be another user's a moment later."""

    def accept(self) -> tuple[socket.socket, Any]:
        connection, address = super().accept()
        if owner_is_us(connection):
            return connection, address
        body = error_for(b"", _OTHER_USER)
        head = f"HTTP/1.1 403 Forbidden\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n"
        with connection, suppress(OSError):
            connection.setblocking(False)
            connection.send(f"{head}Connection: close\r\n\r\n".encode() + body)
            connection.shutdown(socket.SHUT_WR)
            connection.recv(1 << 16)  # closing on an unread request would take the answer with it
        raise BlockingIOError  # to the event loop, nobody is waiting


def _by_table(client: tuple[str, int], server: tuple[str, int]) -> bool:
    """A socket that is closing is listed as root's, whoever opened it."""
    for name in ("tcp", "tcp6"):
        ends = [_spelled(end, name == "tcp6") for end in (client, server)]
        with suppress(OSError), open(f"/proc/net/{name}") as table:
            for fields in map(str.split, table):
                if fields[1:3] == ends and fields[3] == _ESTABLISHED:
                    return int(fields[7]) == os.geteuid()
    return False


def _spelled(end: tuple[str, int], is_long: bool) -> str:
    packed = ipaddress.ip_address(end[0]).packed
    if is_long and len(packed) == 4:
        packed = bytes(10) + b"\xff\xff" + packed
    return "".join(f"{word:08X}" for word in struct.unpack(f"{len(packed) // 4}I", packed)) + f":{end[1]:04X}"


def _by_processes(client: tuple[str, int], server: tuple[str, int]) -> bool:
    import psutil

    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.uids().effective != os.geteuid():
                continue
            if any((each.laddr, each.raddr) == (client, server) for each in process.net_connections("tcp")):
                return True
    return False
