"""Starting a backend's first process, so that it is limited before it does anything and never outlives us."""

import math
import os
import queue
import resource
import subprocess
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import IO, Any, TypeAlias

from toolrosella.sandbox.confinement import Limits

Stream: TypeAlias = int | IO[Any] | None
Child: TypeAlias = "subprocess.Popen[bytes]"
_Request: TypeAlias = "tuple[Callable[[], Child], queue.SimpleQueue[Child | Exception]]"

_SPARE_TASKS = 8192


@dataclass(frozen=True)
class Streams:
    stdin: Stream = subprocess.DEVNULL
    stdout: Stream = subprocess.DEVNULL
    stderr: Stream = subprocess.DEVNULL
    pass_fds: Sequence[int] = ()


def resource_limits(limits: Limits) -> list[tuple[int, tuple[int, int]]]:
    """Arguments for setrlimit. Memory is not among them: a cap on address space breaks the JVM and CUDA."""
    wanted = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: limits.file_size}
    if limits.cpu_seconds:
        wanted[resource.RLIMIT_CPU] = math.ceil(limits.cpu_seconds) + 2  # the watchdog, which can say why, comes first
    if tasks := _tasks_running():
        # The kernel counts all the user's threads, so this only holds a fork bomb until the watchdog next looks.
        wanted[resource.RLIMIT_NPROC] = tasks + max(_SPARE_TASKS, 16 * limits.processes)
    ceilings = {kind: resource.getrlimit(kind)[1] for kind in wanted}
    return [
        (kind, (value, value))
        for kind, value in wanted.items()
        if ceilings[kind] == resource.RLIM_INFINITY or value < ceilings[kind]
    ]


def _tasks_running() -> int:
    try:
        with open("/proc/loadavg") as load:
            return int(load.read().split()[3].partition("/")[2])
    except (OSError, IndexError, ValueError):
        return 0


def launch(
    command: Callable[[int], list[str]],
    orders: bytes,
    streams: Streams,
    prepare: Callable[[int], None] = lambda pid: None,
    environment: dict[str, str] | None = None,
) -> Child:
    """Start `command(descriptor)`, which waits for its orders on that descriptor until `prepare(pid)` is done.

    So secrets stay off command lines, and a variable such as LD_PRELOAD acts only once the sandbox is up.
    """
    reading, writing = os.pipe()
    with suppress(BrokenPipeError), open(writing, "wb") as pipe:
        try:
            child = _from_lasting_thread(
                lambda: subprocess.Popen(
                    command(reading),
                    stdin=streams.stdin,
                    stdout=streams.stdout,
                    stderr=streams.stderr,
                    pass_fds=(*streams.pass_fds, reading),
                    env=environment or {},
                    cwd="/",
                    start_new_session=True,
                )
            )
        finally:
            os.close(reading)
        with suppress(ProcessLookupError):
            prepare(child.pid)
        pipe.write(orders)
    return child


def _from_lasting_thread(spawn: Callable[[], Child]) -> Child:
    """The kernel signals a child when the thread that started it ends, so that must be one that lasts as we do."""
    answer: queue.SimpleQueue[Child | Exception] = queue.SimpleQueue()
    _requests(os.getpid()).put((spawn, answer))
    if isinstance(child := answer.get(), Exception):
        raise child
    return child


@cache
def _requests(pid: int) -> "queue.SimpleQueue[_Request]":
    """Keyed by process, since a fork inherits no threads."""
    requests: queue.SimpleQueue[_Request] = queue.SimpleQueue()
    threading.Thread(target=_serve, args=(requests,), name="sandbox-launcher", daemon=True).start()
    return requests


def _serve(requests: "queue.SimpleQueue[_Request]") -> None:
    while True:
        spawn, answer = requests.get()
        try:
            answer.put(spawn())
        except Exception as error:  # noqa: BLE001 - raised again in the thread that asked
            answer.put(error)
