"""Measuring a tree of processes. This runs several times a second, so on Linux it reads only that part of /proc."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

_KERNEL_LISTS_CHILDREN = os.path.exists("/proc/thread-self/children")
_PAGE = os.sysconf("SC_PAGE_SIZE")
_TICKS = os.sysconf("SC_CLK_TCK")


@dataclass(frozen=True)
class Usage:
    processes: int
    memory: int
    cpu_seconds: float


def children(pid: int) -> list[int]:
    if not _KERNEL_LISTS_CHILDREN:
        return _children_by_scan(pid, recursive=False)
    found: list[int] = []
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            found += map(int, _read(f"/proc/{pid}/task/{thread}/children").split())
    return found


def descendants(pid: int) -> list[int]:
    if not _KERNEL_LISTS_CHILDREN:
        return _children_by_scan(pid, recursive=True)
    found = children(pid)
    for member in found:  # grows as it is read
        found += children(member)
    return found


def usage(pid: int, memory_folders: Sequence[str] = (), exact_above: int | None = None) -> Usage:
    """What the descendants of `pid` use, with the files in their private folders that are held in memory.

    A page shared between forks is counted once for each, unless that brings the sum over `exact_above`.
    """
    members = descendants(pid)
    figures = [_figures(member) for member in members]
    stored = sum(_stored(f"/proc/{members[-1]}/root{folder}", folder) for folder in memory_folders if members)
    memory = stored + sum(resident for resident, _ in figures)
    if exact_above is not None and memory > exact_above:
        memory = stored + sum(_share(member) or each[0] for member, each in zip(members, figures, strict=True))
    return Usage(len(members), memory, sum(seconds for _, seconds in figures))


def threads(pid: int) -> dict[int, str]:
    """Those of its descendants, each with the letter of its state. Only Linux tells."""
    found = {}
    for member in descendants(pid):
        with suppress(OSError):
            for thread in os.listdir(f"/proc/{member}/task"):
                found[int(thread)] = _read(f"/proc/{member}/task/{thread}/stat").rpartition(b") ")[2][:1].decode()
    return found


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""  # it has just ended


def _figures(pid: int) -> tuple[int, float]:
    """Resident bytes, and processor time with that of the children that it has waited for."""
    if fields := _read(f"/proc/{pid}/stat").rpartition(b")")[2].split():
        return int(fields[21]) * _PAGE, sum(map(int, fields[11:15])) / _TICKS
    if _KERNEL_LISTS_CHILDREN:
        return 0, 0.0
    import psutil

    try:
        process = psutil.Process(pid)
        return process.memory_info().rss, sum(process.cpu_times()[:4])
    except psutil.Error:
        return 0, 0.0


def _share(pid: int) -> int:
    lines = _read(f"/proc/{pid}/smaps_rollup").splitlines()
    return sum(int(line.split()[1]) << 10 for line in lines if line.startswith(b"Pss:"))


def _stored(inside: str, outside: str) -> int:
    try:
        if os.stat(inside).st_dev == os.stat(outside).st_dev:
            return 0  # the machine's own folder: granted, or not yet replaced
        space = os.statvfs(inside)
    except OSError:
        return 0
    return (space.f_blocks - space.f_bfree) * space.f_frsize


def _children_by_scan(pid: int, recursive: bool) -> list[int]:
    import psutil

    try:
        return [child.pid for child in psutil.Process(pid).children(recursive)]
    except psutil.Error:
        return []
