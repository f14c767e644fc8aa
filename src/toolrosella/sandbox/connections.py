"""A way to a proxy for a program that has no network, and a note of the names that it looks up.

The program never holds a socket of the host's network. When it connects to the proxy's address, which nothing listens
at, the broker puts one end of a pair in its socket's place. So there is no way round, whatever the program does.
"""

import errno
import os
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from toolrosella.sandbox.confinement import PROXY_ADDRESS, Confinement
from toolrosella.sandbox.seccomp import TRAP, Rule
from toolrosella.sandbox.trapped import SOCKET_KIND, Trapped

MOST_AT_ONCE = 64
_INTERNET = (socket.AF_INET, socket.AF_INET6)
_DNS_PORT, _DNS_HEADER = 53, 12
_LOOKUP_SECONDS = 2.0


class Connections:
    def __init__(self, confinement: Confinement, has_namespaces: bool) -> None:
        self._proxy, self._notes_lookup = confinement.proxy, confinement.notes_lookup
        self._has_namespaces = has_namespaces
        self._room = threading.BoundedSemaphore(MOST_AT_ONCE)
        self.is_wanted = bool(self._proxy or self._notes_lookup) and not confinement.network

    def rules(self) -> list[Rule]:
        """Clients set options of TCP and IP, which a pair does not have."""
        levels = (socket.IPPROTO_TCP,) if self._has_namespaces else (socket.IPPROTO_TCP, socket.IPPROTO_IP)
        rules = [Rule("connect", TRAP)]
        rules += [Rule("setsockopt", 0, argument=1, refused=levels)] if self._proxy or not self._has_namespaces else []
        return rules + ([] if self._has_namespaces else [Rule("socket", TRAP, refused=_INTERNET)])

    def make(self, trapped: Trapped) -> None:
        """Where there is no empty network to make it in, a socket that can never be connected."""
        family, kind = trapped.arguments[:2]
        is_stream = kind & SOCKET_KIND == socket.SOCK_STREAM
        if family != socket.AF_INET or not (self._proxy if is_stream else self._notes_lookup):
            raise OSError(errno.ENETUNREACH, "there is no network")
        one, other = socket.socketpair()
        with one, other:
            one.setblocking(not kind & socket.SOCK_NONBLOCK)
            trapped.give(one.fileno(), bool(kind & socket.SOCK_CLOEXEC))

    def connect(self, trapped: Trapped) -> bool:
        """False if the call is none of its business."""
        address = trapped.memory(trapped.arguments[1], min(trapped.arguments[2] & 0xFFFF, 8))
        if int.from_bytes(address[:2], "little") != socket.AF_INET or len(address) < 8:
            return False
        host, port = socket.inet_ntoa(address[4:]), int.from_bytes(address[2:4], "big")
        if self._proxy and (host, port) == PROXY_ADDRESS:
            self._hand_over(trapped, socket.SOCK_STREAM, self._proxy.serve)
        elif self._notes_lookup and port == _DNS_PORT:
            self._hand_over(trapped, socket.SOCK_SEQPACKET, partial(_read_lookup, self._notes_lookup))
        elif self._has_namespaces:
            trapped.go_on()  # into a network of its own
        else:
            trapped.fail(errno.ENETUNREACH)
        return True

    def _hand_over(self, trapped: Trapped, kind: int, serve: Callable[[socket.socket], None]) -> None:
        flags = trapped.flags_of(trapped.arguments[0])
        if not self._room.acquire(blocking=False):
            raise OSError(errno.ECONNREFUSED, "too many connections")
        ours, theirs = socket.socketpair(socket.AF_UNIX, kind)
        threading.Thread(target=self._serve, args=(serve, ours), name="sandbox-proxy", daemon=True).start()
        with theirs:
            theirs.setblocking(not flags & os.O_NONBLOCK)
            trapped.replace(trapped.arguments[0], theirs.fileno(), bool(flags & os.O_CLOEXEC))

    def _serve(self, serve: Callable[[socket.socket], None], connection: socket.socket) -> None:
        try:
            with connection, suppress(OSError):
                serve(connection)
        finally:
            self._room.release()


def _read_lookup(note: Callable[[str], None], connection: socket.socket) -> None:
    """It gets no answer, and so fails as it does with no network."""
    connection.settimeout(_LOOKUP_SECONDS)
    question, labels = connection.recv(512)[_DNS_HEADER:], []
    while question and (size := question[0]):
        labels.append(question[1 : 1 + size].decode("ascii", "replace"))
        question = question[1 + size :]
    note(".".join(labels))
