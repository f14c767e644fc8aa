"""What the broker does in place of a Landlock that lacks it: a file's metadata, moves between folders, and signals."""

import ctypes
import errno
import os
import stat
import struct
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from toolrosella.sandbox import seccomp, tree
from toolrosella.sandbox.supervisor import libc
from toolrosella.sandbox.trapped import Trapped, signed

METADATA = ("chmod", "fchmod", "fchmodat", "utimensat")
MOVES = ("rename", "renameat", "renameat2", "link", "linkat")
SIGNALS = ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo")
_NO_FOLLOW, _TIME_NOW, _TIME_KEPT = 0x100, (1 << 30) - 1, (1 << 30) - 2
_NO_REPLACE = 1
MayWrite = Callable[[str], bool]


def change_metadata(trapped: Trapped, may_write: MayWrite) -> None:
    first, second, third, flags = trapped.arguments[:4]
    if trapped.call in ("chmod", "fchmod"):
        path, change = trapped.path(first) if trapped.call == "chmod" else trapped.path(0, first), second
    else:
        path, change = trapped.path(second, first), third
    is_of_a_link = trapped.call == "utimensat" and second and flags & _NO_FOLLOW
    with _pinned(path, os.O_NOFOLLOW if is_of_a_link else 0) as file:
        if not may_write(os.readlink(held := f"/proc/self/fd/{file}")):
            raise PermissionError(errno.EPERM, path)
        if trapped.call == "utimensat":
            os.utime(held, ns=_times(trapped, change, os.fstat(file)))
        else:
            os.chmod(held, change & 0o7777 & ~stat.S_ISUID)
    trapped.succeed()


def move(trapped: Trapped, may_move: MayWrite) -> None:
    """Before Linux 5.19, Landlock refuses every rename and link between folders. Beside a secret, it refuses all."""
    ends = [os.path.split(path.rstrip("/")) for path in trapped.paths()]
    flags = trapped.arguments[4] & 0xFFFFFFFF if trapped.call in ("renameat2", "linkat") else 0
    with ExitStack() as stack:
        old, new = (stack.enter_context(_pinned(folder, os.O_DIRECTORY)) for folder, _ in ends)
        folders = [os.readlink(f"/proc/self/fd/{folder}") for folder in (old, new)]
        leaves = [leaf for _, leaf in ends]
        is_plain = flags in (0, _NO_REPLACE) or trapped.call == "linkat"
        is_ours = all(
            leaf not in ("", ".", "..") and may_move(f"{folder}/{leaf}")
            for folder, leaf in zip(folders, leaves, strict=True)
        )
        if not (is_plain and is_ours):
            trapped.go_on()
            return
        if trapped.call.startswith("link"):
            os.link(*leaves, src_dir_fd=old, dst_dir_fd=new, follow_symlinks=False)
        elif libc.syscall(
            seccomp.number_of("renameat2"), old, os.fsencode(leaves[0]), new, os.fsencode(leaves[1]), flags
        ):
            raise OSError(ctypes.get_errno(), "rename")
    trapped.succeed()


def signal_inside(trapped: Trapped, supervisor: int) -> None:
    """Before Linux 6.12, Landlock lets a signal reach any process of the user's. A number cannot change meanwhile."""
    target, members = signed(trapped.arguments[0]), tree.descendants(supervisor)
    if target > 0:
        is_inside = any(member == target or os.path.exists(f"/proc/{member}/task/{target}") for member in members)
        exists = os.path.exists(f"/proc/{target}")
    else:
        group = -target or os.getpgid(trapped.thread)
        exists = is_inside = group != supervisor and group in map(_group_of, members)
    if not is_inside:
        raise OSError(errno.EPERM if exists else errno.ESRCH, "signal")
    trapped.go_on()


def _group_of(process: int) -> int:
    with suppress(OSError):
        return os.getpgid(process)
    return 0


@contextmanager
def _pinned(path: str, flags: int) -> Iterator[int]:
    file = os.open(path, os.O_PATH | flags)
    try:
        yield file
    finally:
        os.close(file)


def _times(trapped: Trapped, address: int, status: os.stat_result) -> tuple[int, int]:
    now = time.time_ns()
    given = struct.unpack("4q", trapped.memory(address, 32)) if address else (0, _TIME_NOW, 0, _TIME_NOW)

    def one(seconds: int, nanoseconds: int, present: int) -> int:
        return {_TIME_NOW: now, _TIME_KEPT: present}.get(nanoseconds, seconds * 10**9 + nanoseconds)

    return one(given[0], given[1], status.st_atime_ns), one(given[2], given[3], status.st_mtime_ns)
