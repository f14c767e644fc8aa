"""The terms on which a program runs. Every backend enforces the same ones."""

import os
import socket
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

MEMORY_SHARE = 0.75
PROXY_ADDRESS = ("127.80.82.88", 3128)
FLOOD = 64  # a program that prints this many times what is kept of its output is stopped


@dataclass(frozen=True)
class Limits:
    """For a program and all its descendants together. The name of the one that was hit is what `stopped` holds."""

    seconds: float | None = None
    cpu_seconds: float | None = None
    memory: int | None = None  # by default, three quarters of what the machine or the cluster job has
    processes: int = 512
    file_size: int = 32 << 30
    output: int = 16 << 20  # the bytes of each stream that `run` keeps, from its two ends

    @property
    def memory_bytes(self) -> int:
        return self.memory or int(available_memory() * MEMORY_SHARE)

    def explain(self, stopped: str) -> str:
        """The limit of that name, to follow the words "stopped at"."""
        return {
            "seconds": f"the time limit of {self.seconds or 0:g} s",
            "cpu_seconds": f"the limit of {self.cpu_seconds or 0:g} s of processor time",
            "memory": f"the memory limit of {self.memory_bytes >> 20:,} MiB",
            "processes": f"the limit of {self.processes} processes",
            "file_size": f"the limit of {self.file_size:,} bytes a file",
            "disk": "the limit on all your files together",
            "output": f"the limit of {self.output * FLOOD:,} bytes of output",
        }[stopped]


@dataclass
class Overseer:
    """The terms that change while a program runs. The sandbox reads them from a thread of its own."""

    decide: Callable[[str, bool], bool] | None = None
    lends_network: Callable[[bool], bool] | None = None  # is told whether the socket may be a mere probe

    def may_write(self, path: str, may_only_read: bool) -> bool:
        """Whether the program may make, change or remove this file now. With nobody to decide, it may only make one."""
        decide = self.decide
        return decide(path, may_only_read) if decide else not os.path.isfile(path)


@dataclass(frozen=True)
class Proxy:
    """What answers a program's HTTP and HTTPS, in place of the network."""

    serve: Callable[[socket.socket], None]  # one connection, in a thread of its own
    certificate: Path  # of the authority that signs its answers
    takes_loopback: bool = False  # otherwise those addresses are the sandbox's own


@dataclass(frozen=True)
class Confinement:
    """Besides these paths, a program sees the system's libraries and a private temporary folder.

    Paths are the same inside as outside, and those that do not exist are left out.
    """

    cwd: Path  # readable; writable only if it is under `write`
    read: Sequence[Path] = ()
    write: Sequence[Path] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    home: Path | None = None  # a writable HOME that lasts; by default, the temporary folder
    network: bool = False
    secrets: Sequence[str] = ()  # names of our environment variables that it inherits
    limits: Limits = Limits()
    sandbox: bool = True  # without it, only the clean environment and the limits apply
    hide: Sequence[Path] = ()  # like the store and keys, not exposed by granting a folder above them
    gpu: bool = False
    backend: str = ""  # by default, the best that works here
    # These need `can_trap()`.
    overseer: Overseer | None = None
    guarded: Sequence[Path] = ()  # folders among `write` in which the overseer decides on each file
    borrows_network: bool = False  # it has the network while the overseer lends it
    proxy: Proxy | None = None
    notes_lookup: Callable[[str], None] | None = None  # is told each name that the program fails to resolve


@cache
def available_memory() -> int:
    """The machine's memory, or the lower limit of the container or cluster job that we are in."""
    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    # Not every cluster enforces what it allots. Zero means all of the node.
    if (allotted := os.environ.get("SLURM_MEM_PER_NODE", "")).isdecimal() and int(allotted):
        sizes.append(int(allotted) << 20)
    for file in _memory_limit_files():
        with suppress(OSError, ValueError):
            sizes.append(int(file.read_text()))
    return min(sizes)


def _memory_limit_files() -> list[Path]:
    try:
        groups = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    except OSError:
        return []
    names = {"": "memory.max", "memory": "memory.limit_in_bytes"}
    return [
        Path(f"/sys/fs/cgroup/{controller}{folder}", names[controller])
        for _, controller, group in groups
        if controller in names
        for folder in (Path(group), *Path(group).parents)
    ]
