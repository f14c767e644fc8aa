"""Unix sockets among a sandbox's own processes, on kernels whose Landlock cannot keep them from the host's.

A program never holds a socket that could be connected: it starts with one end of a pair, and at `bind` or `connect` the
broker puts a listening or a connected one in its place.
"""

import errno
import os
import socket
import threading
from collections.abc import Callable

from toolrosella.sandbox import supervisor
from toolrosella.sandbox.trapped import SOCKET_KIND, Trapped

CALLS = ("bind", "connect")
_MAKE_SOCK = 1 << 9
_LONGEST_ADDRESS = 110
_CONNECT_SECONDS = 5.0


class UnixSockets:
    def __init__(self, may_write: Callable[[str], bool]) -> None:
        self._may_write = may_write
        self._bound: set[bytes | tuple[int, int, int]] = set()  # abstract names, and files

    def make(self, trapped: Trapped) -> None:
        kind = trapped.arguments[1]
        if kind & SOCKET_KIND != socket.SOCK_STREAM:
            raise PermissionError(errno.EACCES, "a datagram can go to any address")
        one, other = socket.socketpair()
        with one, other:
            one.setblocking(not kind & socket.SOCK_NONBLOCK)
            trapped.give(one.fileno(), bool(kind & socket.SOCK_CLOEXEC))

    def address(self, trapped: Trapped) -> None:
        descriptor, pointer, size = trapped.arguments[:3]
        address = trapped.memory(pointer, min(size, _LONGEST_ADDRESS))
        if address[:2] != socket.AF_UNIX.to_bytes(2, "little"):
            trapped.go_on()
            return
        name = address[2:] if address[2:3] in (b"", b"\0") else trapped.path_of(address[2:])
        flags = trapped.flags_of(descriptor)
        with socket.socket(socket.AF_UNIX) as real:
            (self._bind if trapped.call == "bind" else self._connect)(real, name)
            real.setblocking(not flags & os.O_NONBLOCK)
            trapped.replace(descriptor, real.fileno(), bool(flags & os.O_CLOEXEC))

    def _bind(self, real: socket.socket, name: bytes | str) -> None:
        if isinstance(name, bytes):
            real.bind(name)
            self._bound.add(real.getsockname())
        else:
            folder = os.path.realpath(os.path.dirname(name))
            path = f"{folder}/{os.path.basename(name)}"
            place = os.open(folder, os.O_PATH)
            try:
                if not self._may_write(os.readlink(f"/proc/self/fd/{place}")):
                    raise PermissionError(errno.EACCES, path)
                _only_under(place, lambda: real.bind(path))
                self._bound.add(_identity(os.stat(os.path.basename(name), dir_fd=place, follow_symlinks=False)))
            finally:
                os.close(place)
        real.listen(socket.SOMAXCONN)

    def _connect(self, real: socket.socket, name: bytes | str) -> None:
        real.settimeout(_CONNECT_SECONDS)
        if isinstance(name, bytes):
            self._refuse_unless_bound(name)
            real.connect(name)
            return
        file = os.open(name, os.O_PATH)
        try:
            self._refuse_unless_bound(_identity(os.fstat(file)))
            real.connect(f"/proc/self/fd/{file}")
        finally:
            os.close(file)

    def _refuse_unless_bound(self, name: bytes | tuple[int, int, int]) -> None:
        if name not in self._bound:
            raise PermissionError(errno.EACCES, "it is not the sandbox's own")


def _identity(status: os.stat_result) -> tuple[int, int, int]:
    """A new file may get the inode of a deleted one."""
    return status.st_dev, status.st_ino, status.st_mtime_ns


def _only_under(folder: int, bind: Callable[[], None]) -> None:
    """A socket keeps the name that it was bound by, so the path cannot be pinned. A thread of its own is confined."""
    errors: list[OSError] = []

    def confined() -> None:
        try:
            supervisor.restrict_files(_MAKE_SOCK, 0, [(f"/proc/self/fd/{folder}/.", _MAKE_SOCK)])
            bind()
        except OSError as error:
            errors.append(error)

    (thread := threading.Thread(target=confined)).start()
    thread.join()
    if errors:
        raise errors[0]
