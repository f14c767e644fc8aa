"""The fallback on Linux, which needs nothing installed: Landlock for files and signals, seccomp for sockets."""

import errno
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from toolrosella.sandbox import seccomp, supervised
from toolrosella.sandbox.confinement import Confinement
from toolrosella.sandbox.launch import Child, Streams
from toolrosella.sandbox.view import View, is_under, view_of

NAME = "landlock"
MEMORY_FOLDERS = ()
kill = supervised.kill

EXECUTE, WRITE_FILE, READ_FILE, READ_DIR, REMOVE_DIR, REMOVE_FILE, MAKE_CHAR, MAKE_DIR, MAKE_REG = (
    1 << bit for bit in range(9)
)
MAKE_SOCK, MAKE_FIFO, MAKE_BLOCK, MAKE_SYM, REFER, TRUNCATE, IOCTL_DEV, RESOLVE_UNIX = (
    1 << bit for bit in range(9, 17)
)
_SINCE_VERSION = {REFER: 2, TRUNCATE: 3, IOCTL_DEV: 5, RESOLVE_UNIX: 9}
_SCOPES_SINCE, _SCOPE_SOCKETS_AND_SIGNALS = 6, 0b11

_READ = EXECUTE | READ_FILE | READ_DIR
_MAKE = MAKE_DIR | MAKE_REG | MAKE_SOCK | MAKE_FIFO | MAKE_SYM
_WRITE = _READ | _MAKE | WRITE_FILE | TRUNCATE | REMOVE_DIR | REMOVE_FILE | REFER
_DEVICE = READ_FILE | WRITE_FILE | TRUNCATE | IOCTL_DEV
_OF_FILES = _DEVICE | EXECUTE
_ALWAYS = {
    **dict.fromkeys(("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"), _DEVICE),
    # Landlock itself keeps out of other processes' memory, environment and open files.
    "/proc": READ_FILE | READ_DIR,
    # Semaphores are files here. It cannot be listed, so those of other programs cannot be found.
    "/dev/shm": READ_FILE | WRITE_FILE | TRUNCATE | MAKE_REG | REMOVE_FILE,
}


@cache
def version() -> int:
    """The kernel's Landlock ABI, or a number below 1."""
    import ctypes

    return int(ctypes.CDLL(None).syscall(444, None, 0, 1)) if sys.platform == "linux" else 0


def obstacle() -> str:
    if version() < 1:
        return "this kernel does not offer it (Linux 5.13 and later can)"
    return "" if seccomp.supported() else f"there is no system call filter for {os.uname().machine}"


def start(command: list[str], confinement: Confinement, streams: Streams) -> Child:
    temporary = supervised.temporary_folder()
    handled = sum(1 << bit for bit in range(17) if version() >= _SINCE_VERSION.get(1 << bit, 1))
    rules = [*_rules(view_of(confinement)), *_ALWAYS.items(), (temporary, _WRITE)]
    restrictions: dict[str, object] = {
        "handled": handled,
        "scoped": _SCOPE_SOCKETS_AND_SIGNALS if version() >= _SCOPES_SINCE else 0,
        "rules": [(path, rights & handled & (~0 if os.path.isdir(path) else _OF_FILES)) for path, rights in rules],
        "seccomp": seccomp.assemble(_filter(handled, confinement.network)),
    }
    return supervised.start(command, confinement, streams, temporary, restrictions)


def _filter(handled: int, network: bool) -> list[seccomp.Rule]:
    """Whatever this kernel's Landlock cannot limit to the sandbox is refused altogether."""
    families = seccomp.internet_families() if network else ()
    rules = seccomp.rules_without_namespaces()
    if handled & RESOLVE_UNIX:
        families += (socket.AF_UNIX,)
    else:
        # One of a pair of datagram sockets can still send to any named socket.
        connected = (socket.SOCK_STREAM, socket.SOCK_SEQPACKET)
        rules.append(seccomp.Rule("socketpair", errno.EACCES, argument=1, mask=0xF, allowed=connected))
    if not handled & TRUNCATE:
        rules.append(seccomp.Rule("truncate"))
    return rules + seccomp.common_rules(families)


def _rules(view: View) -> Iterator[tuple[str, int]]:
    hidden = [path for path, access in view.places.items() if access == "hidden"]
    for path, access in view.places.items():
        if access != "hidden":
            yield from _around(path, _WRITE if access == "write" else _READ, hidden)
    yield from ((device, _DEVICE) for device in view.devices)


def _around(path: str, rights: int, hidden: list[str]) -> Iterator[tuple[str, int]]:
    """Landlock can only allow, so a folder that holds something hidden is granted entry by entry."""
    if not any(is_under(place, path) for place in hidden):
        yield path, rights
    elif path not in hidden:
        yield path, READ_DIR
        with suppress(OSError):
            for entry in list(os.scandir(path)):
                if not entry.is_symlink():
                    yield from _around(entry.path, rights, hidden)
