"""Answers the system calls that mounts and Landlock cannot judge: they depend on the file, or on the moment.

To grant something, the broker does it itself, on what it has checked. So a program gains nothing by changing a call's
arguments meanwhile.
"""

import errno
import os
import select
import socket
import stat
import struct
import threading
from contextlib import suppress
from dataclasses import dataclass, field

from toolrosella.sandbox import backfill, files, unix_sockets
from toolrosella.sandbox.confinement import Confinement, Overseer
from toolrosella.sandbox.connections import Connections
from toolrosella.sandbox.seccomp import TRAP, Rule
from toolrosella.sandbox.trapped import SOCKET_KIND, Trapped, signed
from toolrosella.sandbox.view import Access, access_to, is_under

_WRITING = os.O_ACCMODE | os.O_TRUNC
_NOT_A_FILE = os.O_DIRECTORY | getattr(os, "O_PATH", 0)
_REMOVALS = ("truncate", "unlink", "unlinkat", "rename", "renameat", "renameat2")


@dataclass
class Broker:
    confinement: Confinement
    places: dict[str, Access]
    temporary: str
    has_namespaces: bool
    lacking: frozenset[str] = frozenset()  # what this kernel's Landlock cannot do: moves, signals, sockets
    split: list[str] = field(default_factory=list)  # granted folders that Landlock could open only entry by entry

    def __post_init__(self) -> None:
        if any(map(self._may_write, self.split)):
            self.lacking |= {"moves"}
        self._overseer = self.confinement.overseer or Overseer()
        self._sockets = unix_sockets.UnixSockets(self._may_write)
        self._connections = Connections(self.confinement, self.has_namespaces)
        self._supervisor = 0
        self._guarded = [os.path.realpath(folder) for folder in self.confinement.guarded]
        own = [os.path.realpath(each) for each in (self.confinement.cwd, self.confinement.home, self.temporary) if each]
        self._unasked: dict[str, Access] = {"/": "write", **dict.fromkeys(self._guarded, "read")}
        self._unasked |= dict.fromkeys(own, "write")
        self._hidden = {_identity(path) for path, access in self.places.items() if access == "hidden"}

    def rules(self) -> list[Rule]:
        rules = [] if self.has_namespaces else [Rule(call, TRAP) for call in backfill.METADATA]
        backfilled = {"moves": backfill.MOVES, "signals": backfill.SIGNALS, "sockets": unix_sockets.CALLS}
        rules += [Rule(call, TRAP) for name in sorted(self.lacking) for call in backfilled[name]]
        if "sockets" in self.lacking:
            rules.append(Rule("socket", TRAP, refused=(socket.AF_UNIX,)))
        if self._guarded or self.split:
            passing = () if self.split else (0,)
            rules += [Rule(call, TRAP, at, _WRITING, passing) for call, at in (("open", 1), ("openat", 2))]
            rules += [Rule("creat", TRAP), Rule("openat2", TRAP)]
        if self._guarded:
            rules += [Rule(call, TRAP) for call in _REMOVALS]
        if self._connections.is_wanted:
            rules += self._connections.rules()
        elif self.confinement.borrows_network:
            rules.append(Rule("socket", TRAP, refused=(socket.AF_INET, socket.AF_INET6)))
        return rules

    def start(self) -> socket.socket:
        """The program sends its listener through this socket. The broker ends when the program's tree has."""
        ours, theirs = socket.socketpair()
        threading.Thread(target=self._serve, args=(ours,), name="sandbox-broker", daemon=True).start()
        return theirs

    def _serve(self, channel: socket.socket) -> None:
        with channel:
            parent, received = socket.recv_fds(channel, 20, 1)[:2]
        self._supervisor = int(parent or 0)
        for listener in received:
            os.set_inheritable(listener, False)
            poller = select.poll()
            poller.register(listener, select.POLLIN)
            try:
                while poller.poll()[0][1] & select.POLLIN:
                    with suppress(FileNotFoundError):  # the call was interrupted
                        self._answer(Trapped(listener))
            finally:
                os.close(listener)

    def _answer(self, trapped: Trapped) -> None:
        try:
            if trapped.call in backfill.METADATA:
                backfill.change_metadata(trapped, self._may_write)
            elif trapped.call in backfill.SIGNALS:
                backfill.signal_inside(trapped, self._supervisor)
            elif trapped.call in _REMOVALS or trapped.call in backfill.MOVES:
                self._remove_or_move(trapped)
            elif trapped.call in unix_sockets.CALLS:
                self._address(trapped)
            elif trapped.call == "socket":
                is_local = signed(trapped.arguments[0]) == socket.AF_UNIX
                outward = self._connections.make if self._connections.is_wanted else self._lend_socket
                (self._sockets.make if is_local else outward)(trapped)
            else:
                self._open(trapped)
        except (OSError, OverflowError, ValueError, struct.error) as error:
            trapped.fail(getattr(error, "errno", None) or errno.EINVAL)

    def _address(self, trapped: Trapped) -> None:
        if trapped.call == "connect" and self._connections.is_wanted and self._connections.connect(trapped):
            return
        if "sockets" in self.lacking:
            self._sockets.address(trapped)
        else:
            trapped.go_on()

    def _open(self, trapped: Trapped) -> None:
        first, second, third, fourth = trapped.arguments[:4]
        if trapped.call == "openat":
            path, flags, mode = trapped.path(second, first), third, fourth
        elif trapped.call == "openat2":
            path, (flags, mode) = trapped.path(second, first), struct.unpack("QQ", trapped.memory(third, 16))
        elif trapped.call == "open":
            path, flags, mode = trapped.path(first), second, third
        else:
            path, flags, mode = trapped.path(first), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, second
        real, flags = os.path.realpath(path), flags & 0x7FFFFFFF
        if flags & _WRITING and not (flags & os.O_EXCL and os.path.lexists(real)):
            self._guard(real, may_only_read=flags & (_WRITING | os.O_APPEND) == os.O_RDWR)
        if self._is_lent(real, flags):
            self._lend_file(trapped, real, flags, mode & 0o777)
        else:
            trapped.go_on()

    def _remove_or_move(self, trapped: Trapped) -> None:
        for path in trapped.paths() if self._guarded and trapped.call in _REMOVALS else ():
            folder, leaf = os.path.split(path)
            self._guard(os.path.realpath(path) if trapped.call == "truncate" else f"{os.path.realpath(folder)}/{leaf}")
        if "moves" in self.lacking and trapped.call in backfill.MOVES:
            backfill.move(trapped, self._may_move)
        else:
            trapped.go_on()

    def _may_write(self, real: str) -> bool:
        return access_to(real, self.places) == "write"

    def _may_move(self, real: str) -> bool:
        hidden = (path for path, access in self.places.items() if access == "hidden")
        return self._may_write(os.path.dirname(real)) and not any(is_under(path, real) for path in hidden)

    def _guard(self, real: str, may_only_read: bool = False) -> None:
        if access_to(real, self._unasked) != "write" and not self._overseer.may_write(real, may_only_read):
            raise PermissionError(errno.EACCES, real)

    def _is_lent(self, real: str, flags: int) -> bool:
        if flags & _NOT_A_FILE or not any(is_under(real, folder) for folder in self.split):
            return False
        wanted = ("write",) if flags & (_WRITING | os.O_CREAT) else ("read", "write")
        return access_to(real, self.places) in wanted and (os.path.isfile(real) or not os.path.lexists(real))

    def _lend_file(self, trapped: Trapped, real: str, flags: int, mode: int) -> None:
        file = files.open_exactly(real, flags & ~os.O_TRUNC | os.O_NONBLOCK, mode)
        try:
            status = os.fstat(file)
            if not stat.S_ISREG(status.st_mode) or (status.st_dev, status.st_ino) in self._hidden:
                raise PermissionError(errno.EACCES, real)  # a secret under a new name
            if flags & os.O_TRUNC:
                os.ftruncate(file, 0)
            os.set_blocking(file, not flags & os.O_NONBLOCK)
            trapped.give(file, bool(flags & os.O_CLOEXEC))
        finally:
            os.close(file)

    def _lend_socket(self, trapped: Trapped) -> None:
        family, kind = (argument & 0xFFFFFFFF for argument in trapped.arguments[:2])
        is_ordinary = kind & SOCKET_KIND in (socket.SOCK_STREAM, socket.SOCK_DGRAM)
        # Libraries make such a socket on import, to see whether IPv6 works. A connection by name starts with others.
        may_be_probe = family == socket.AF_INET6 and kind & SOCKET_KIND == socket.SOCK_STREAM
        lends = self._overseer.lends_network
        if is_ordinary and lends and lends(may_be_probe):
            with socket.socket(family, kind & SOCKET_KIND) as lent:
                lent.setblocking(not kind & socket.SOCK_NONBLOCK)
                trapped.give(lent.fileno(), bool(kind & socket.SOCK_CLOEXEC))
        elif self.has_namespaces:
            trapped.go_on()  # into a network of its own
        else:
            trapped.fail(errno.ENETUNREACH)


def _identity(path: str) -> tuple[int, int] | None:
    with suppress(OSError):
        status = os.stat(path)
        return status.st_dev, status.st_ino
    return None
