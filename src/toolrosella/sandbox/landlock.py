"""The fallback on Linux, which needs nothing installed: Landlock for files and signals, seccomp for sockets."""

import errno
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cache

from toolrosella.sandbox import seccomp, supervised
from toolrosella.sandbox.broker import Broker
from toolrosella.sandbox.confinement import Confinement
from toolrosella.sandbox.launch import Child, Streams
from toolrosella.sandbox.supervisor import new_ruleset
from toolrosella.sandbox.trapped import can_trap
from toolrosella.sandbox.view import View, is_under, view_of

NAME = "landlock"
DEPTH = 1
MEMORY_FOLDERS = ()
kill = supervised.kill

EXECUTE, WRITE_FILE, READ_FILE, READ_DIR, REMOVE_DIR, REMOVE_FILE, MAKE_CHAR, MAKE_DIR, MAKE_REG = (
    1 << bit for bit in range(9)
)
MAKE_SOCK, MAKE_FIFO, MAKE_BLOCK, MAKE_SYM, REFER, TRUNCATE, IOCTL_DEV, RESOLVE_UNIX = (
    1 << bit for bit in range(9, 17)
)
_SINCE_VERSION = {REFER: 2, TRUNCATE: 3, IOCTL_DEV: 5, RESOLVE_UNIX: 9}
_FIRST_RIGHTS = REFER - 1
_SCOPES_SINCE, _SCOPE_SOCKETS, _SCOPE_SIGNALS = 6, 1, 2
_SET_OWNER, _SET_OWNER_REQUESTS = (8, 15), (0x8901, 0x8902)  # by which a file would send SIGIO to another process

_READ = EXECUTE | READ_FILE | READ_DIR
_MAKE = MAKE_DIR | MAKE_REG | MAKE_SOCK | MAKE_FIFO | MAKE_SYM
_WRITE = _READ | _MAKE | WRITE_FILE | TRUNCATE | REMOVE_DIR | REMOVE_FILE | REFER
_BESIDE_SECRETS = MAKE_DIR | REMOVE_FILE  # with the right to make files, a secret could be given another name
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
    """The kernel's Landlock ABI, or a number below 1. The variable makes it act as an older kernel's, for tests."""
    import ctypes

    own = int(ctypes.CDLL(None).syscall(444, None, 0, 1)) if sys.platform == "linux" else 0
    return min(own, int(os.environ.get("TOOLROSELLA_LANDLOCK_ABI") or own))


@cache
def features() -> tuple[int, int]:
    """The rights and the scopes that it really takes. Some kernels claim a version of which they have only a part."""
    claimed = [1 << bit for bit in range(17) if version() >= _SINCE_VERSION.get(1 << bit, 1)]
    scopes = (_SCOPE_SOCKETS, _SCOPE_SIGNALS) if version() >= _SCOPES_SINCE else ()
    return sum(right for right in claimed if _takes(right, 0)), sum(each for each in scopes if _takes(EXECUTE, each))


def _takes(handled: int, scoped: int) -> bool:
    try:
        os.close(new_ruleset(handled, scoped))
    except OSError:
        return False
    return True


def obstacle() -> str:
    if version() < 1 or features()[0] & _FIRST_RIGHTS != _FIRST_RIGHTS:
        return "this kernel does not offer it"
    return "" if seccomp.supported() else f"there is no system call filter for {os.uname().machine}"


def lacking() -> frozenset[str]:
    """What the broker must do in its place."""
    handled, scoped = features()
    has = {
        "moves": handled & REFER,
        "signals": scoped & _SCOPE_SIGNALS,
        "sockets": handled & RESOLVE_UNIX and scoped & _SCOPE_SOCKETS,
    }
    return frozenset(name for name, is_there in has.items() if not is_there)


def start(command: list[str], confinement: Confinement, streams: Streams) -> Child:
    temporary = supervised.temporary_folder()
    handled, scoped = features()
    view = view_of(confinement)
    rules = [*_rules(view), *_ALWAYS.items(), (temporary, _WRITE)]
    restrictions: dict[str, object] = {
        "handled": handled,
        "scoped": scoped,
        "rules": [(path, rights & handled & (~0 if os.path.isdir(path) else _OF_FILES)) for path, rights in rules],
    }
    split = _split(view) if confinement.overseer else []
    broker = Broker(confinement, view.places | {temporary: "write"}, temporary, False, lacking(), split)
    calls = _filter(handled, confinement.network, broker.rules() if can_trap() else [])
    with ExitStack() as stack:
        channel = [stack.enter_context(broker.start()).fileno()] if can_trap() else []
        restrictions["calls"] = (seccomp.assemble(calls), seccomp.number_of("seccomp"), next(iter(channel), -1))
        streams = replace(streams, pass_fds=(*streams.pass_fds, *channel))
        return supervised.start(command, confinement, streams, temporary, restrictions)


def _filter(handled: int, network: bool, brokered: list[seccomp.Rule]) -> list[seccomp.Rule]:
    """Whatever this kernel's Landlock cannot limit to the sandbox is refused altogether."""
    families = seccomp.internet_families() if network else ()
    rules = [] if handled & TRUNCATE else _against_truncating()
    rules += brokered + seccomp.rules_without_namespaces()
    if "signals" in lacking():
        rules += [
            seccomp.Rule("pidfd_send_signal", errno.ENOSYS),
            seccomp.Rule("fcntl", argument=1, refused=_SET_OWNER),
        ]
        rules.append(seccomp.Rule("ioctl", argument=1, refused=_SET_OWNER_REQUESTS))
    if "sockets" not in lacking():
        families += (socket.AF_UNIX,)
    else:
        # One of a pair of datagram sockets can still send to any named socket.
        connected = (socket.SOCK_STREAM, socket.SOCK_SEQPACKET)
        rules.append(seccomp.Rule("socketpair", errno.EACCES, argument=1, mask=0xF, allowed=connected))
    return rules + seccomp.common_rules(families)


def _against_truncating() -> list[seccomp.Rule]:
    """Before Linux 6.2, O_TRUNC empties a file that is opened for reading, or for neither reading nor writing."""
    mask, emptying = os.O_ACCMODE | os.O_TRUNC, (os.O_TRUNC, os.O_ACCMODE | os.O_TRUNC)
    opens = [seccomp.Rule(call, errno.EACCES, at, mask, refused=emptying) for call, at in (("open", 1), ("openat", 2))]
    return [seccomp.Rule("truncate"), seccomp.Rule("openat2", errno.ENOSYS), *opens]


def _split(view: View) -> list[str]:
    hidden = [path for path, access in view.places.items() if access == "hidden"]
    granted = (path for path, access in view.places.items() if access != "hidden")
    return [path for path in granted if any(is_under(place, path) for place in hidden)]


def _rules(view: View) -> Iterator[tuple[str, int]]:
    hidden = [path for path, access in view.places.items() if access == "hidden"]
    for path, access in view.places.items():
        if access != "hidden":
            yield from _around(path, _WRITE if access == "write" else _READ, hidden)
    yield from ((device, _DEVICE) for device in view.devices)


def _around(path: str, rights: int, hidden: list[str]) -> Iterator[tuple[str, int]]:
    """Landlock can only allow, so a folder that holds something hidden is granted entry by entry.

    The broker lends the files that come later.
    """
    if not any(is_under(place, path) for place in hidden):
        yield path, rights
    elif path not in hidden:
        hides_folders = any(is_under(place, path) and os.path.isdir(place) for place in hidden)
        yield path, READ_DIR | (0 if hides_folders else rights & _BESIDE_SECRETS)
        with suppress(OSError):
            for entry in list(os.scandir(path)):
                if not entry.is_symlink():
                    yield from _around(entry.path, rights, hidden)
