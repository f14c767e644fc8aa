"""Run one program, without a shell."""

import os
import select
import signal
import subprocess
import time
from contextlib import ExitStack, suppress
from typing import Callable, Dict, List, NamedTuple, Optional

from ...protocol.failure import Failure
from .complaints import Complaints
from .idleness import Idleness

KEPT_ERROR_BYTES = 16_000

_OURS = ("TOOLROSELLA_REQUESTS", "TOOLROSELLA_REPLIES")


class Exit(NamedTuple):
    code: int  # negative for a signal
    stderr: str  # its end
    seconds: float
    timed_out: bool
    complaint: str  # the first error message anywhere on standard error


def run(
    words: List[str],
    cwd: str,
    stdin: str,
    stdout: str,
    seconds: Optional[float] = None,
    env: Optional[Dict[str, str]] = None,
    on_error_output: Optional[Callable[[bytes], None]] = None,
    may_wait: bool = True,
) -> Exit:
    """`stdin` and `stdout` name files, so neither is held in memory. Idling is a timeout unless it `may_wait`."""
    environment = {name: value for name, value in os.environ.items() if name not in _OURS}
    environment.update(env or {}, PWD=cwd)
    start, complaints = time.monotonic(), Complaints(is_standard_error=True)
    with ExitStack() as files:
        try:
            process = subprocess.Popen(
                words,
                cwd=cwd,
                env=environment,
                stdin=files.enter_context(open(os.open(stdin, os.O_RDONLY | os.O_NOCTTY), "rb")),
                stdout=files.enter_context(open(stdout, "wb")),
                stderr=subprocess.PIPE,
                # Under a time limit of ours, its children must be stopped with it.
                start_new_session=seconds is not None,
            )
        except OSError as error:
            raise Failure("CannotStart", f"{os.path.basename(words[0])} could not be started: {error}.") from None
        files.enter_context(process)
        idleness = Idleness(process.pid)

        def is_over() -> bool:
            return seconds is not None and (
                time.monotonic() > start + seconds or (not may_wait and idleness.has_lasted())
            )

        def hear(chunk: bytes) -> None:
            complaints.hear(chunk.decode("utf-8", "replace"))
            if on_error_output:
                on_error_output(chunk)

        errors = _follow(process, is_over, hear).decode("utf-8", "replace")
        timed_out = process.poll() is None
        if seconds is not None:
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
    return Exit(process.returncode, errors, time.monotonic() - start, timed_out, complaints.first())


def _follow(process: "subprocess.Popen[bytes]", is_over: Callable[[], bool], hear: Callable[[bytes], None]) -> bytes:
    """Read standard error until the program ends, even if it leaves a child that holds the pipe."""
    assert process.stderr is not None
    kept = b""
    while not is_over():
        ended = process.poll() is not None
        if select.select([process.stderr], [], [], 0 if ended else 0.1)[0]:
            chunk = os.read(process.stderr.fileno(), 65536)
            if not chunk:
                while process.poll() is None and not is_over():
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(0.1)
                break
            kept = (kept + chunk)[-KEPT_ERROR_BYTES:]
            hear(chunk)
        elif ended:
            break
    return kept


def head(path: str, count: int) -> bytes:
    with open(path, "rb") as file:
        return file.read(count)


def tail(path: str, count: int) -> str:
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - count))
        return file.read().decode("utf-8", "replace")
