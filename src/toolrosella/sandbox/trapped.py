"""A system call that a seccomp filter has stopped, and the ways to let it go on."""

import fcntl
import os
import struct
import sys
import threading
from contextlib import suppress
from functools import cache

from toolrosella.sandbox import seccomp

_RECEIVE, _SEND, _IS_VALID, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40082102, 0x40182103
_NOTICE = struct.Struct("QIIiIQ6Q")
_CONTINUE = _IN_PLACE = 1
SOCKET_KIND = 0xF
_AT_CWD = -100
_LONGEST_PATH = 4096


class Trapped:
    def __init__(self, listener: int) -> None:
        notice = bytearray(_NOTICE.size)
        fcntl.ioctl(listener, _RECEIVE, notice)
        self._listener = listener
        self._id, self.thread, _, number, _, _, *self.arguments = _NOTICE.unpack(notice)
        self.call = seccomp.name_of(number)

    def memory(self, address: int, size: int) -> bytes:
        memory = os.open(f"/proc/{self.thread}/mem", os.O_RDONLY)
        try:
            data = os.pread(memory, size, address)
        finally:
            os.close(memory)
        fcntl.ioctl(self._listener, _IS_VALID, struct.pack("Q", self._id))  # else its number may be another's by now
        return data

    def path(self, address: int, folder: int = _AT_CWD) -> str:
        """As we can reach it. With no address, it is the file that the descriptor `folder` stands for."""
        return self.path_of(self.memory(address, _LONGEST_PATH) if address else b"", signed(folder))

    def paths(self) -> list[str]:
        """Those of a call that removes, moves or links a file."""
        first, second, third, fourth = self.arguments[:4]
        if self.call in ("truncate", "unlink", "rename", "link"):
            return [self.path(first), self.path(second)] if self.call in ("rename", "link") else [self.path(first)]
        return [self.path(second, first), *([] if self.call == "unlinkat" else [self.path(fourth, third)])]

    def flags_of(self, descriptor: int) -> int:
        with open(f"/proc/{self.thread}/fdinfo/{signed(descriptor)}") as info:
            return next(int(line.split()[1], 8) for line in info if line.startswith("flags:"))

    def path_of(self, text: bytes, folder: int = _AT_CWD) -> str:
        own, name = f"/proc/{self.thread}", os.fsdecode(text.partition(b"\0")[0])
        for alias in ("/proc/self/", "/proc/thread-self/"):
            name = f"{own}/{name.removeprefix(alias)}" if name.startswith(alias) else name
        base = f"{own}/cwd" if folder == _AT_CWD else f"{own}/fd/{folder}"
        return os.path.join(base, name) if name else base

    def go_on(self) -> None:
        """The kernel then checks it as ever. Its arguments may have changed, so this must never grant anything."""
        self._answer(0, 0, _CONTINUE)

    def succeed(self) -> None:
        self._answer(0, 0, 0)

    def fail(self, error: int) -> None:
        self._answer(0, -error, 0)

    def give(self, descriptor: int, closes_on_exec: bool) -> None:
        """Its result is a copy of this descriptor of ours."""
        order = struct.pack("QIIII", self._id, 0, descriptor, 0, os.O_CLOEXEC if closes_on_exec else 0)
        self._answer(fcntl.ioctl(self._listener, _ADD_DESCRIPTOR, bytearray(order)), 0, 0)

    def replace(self, theirs: int, ours: int, closes_on_exec: bool) -> None:
        """It succeeds, and its descriptor `theirs` becomes a copy of `ours`."""
        order = struct.pack("QIIII", self._id, _IN_PLACE, ours, signed(theirs), os.O_CLOEXEC if closes_on_exec else 0)
        fcntl.ioctl(self._listener, _ADD_DESCRIPTOR, bytearray(order))
        self.succeed()

    def _answer(self, value: int, error: int, flags: int) -> None:
        with suppress(FileNotFoundError):  # it was interrupted or killed meanwhile
            fcntl.ioctl(self._listener, _SEND, bytearray(struct.pack("QqiI", self._id, value, error, flags)))


def signed(argument: int) -> int:
    """A C `int`, from the register that held it."""
    return (argument + (1 << 31)) % (1 << 32) - (1 << 31)


@cache
def can_trap() -> bool:
    """Not where an outer container traps calls already, or where we may not read our children's memory."""
    if sys.platform != "linux" or not seccomp.supported():
        return False
    with suppress(OSError), open("/proc/sys/kernel/yama/ptrace_scope") as scope:
        if int(scope.read()) > 1:
            return False
    from toolrosella.sandbox.supervisor import filter_calls

    listeners: list[int] = []

    def attempt() -> None:
        with suppress(OSError):
            listeners.append(filter_calls(seccomp.assemble([]), seccomp.number_of("seccomp"), listens=True))
            os.close(listeners[0])

    (trial := threading.Thread(target=attempt)).start()  # a filter holds for its own thread alone
    trial.join()
    return bool(listeners)
