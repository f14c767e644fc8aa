"""One row of a batch, converted in a child process that is held to its time and its disk space."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import msgspec
import psutil
from msgspec.structs import replace

from toolrosella.convert.conversion import failed
from toolrosella.packages.failures import telling_lines
from toolrosella.progress import Progress, quiet
from toolrosella.toolkit.batches import Row
from toolrosella.toolkit.findings import Conversion, Problem

GRACE_SECONDS = 60  # past its own time limit, for a conversion to write what it has
_LOOK_SECONDS = 0.5
_CLEANUP_SECONDS = 20


@dataclass(frozen=True)
class BatchJob:
    row: Row
    store: Path
    terms: dict[str, Any]  # for `convert`; `time_limit` is among them
    disk: int
    cores: int | None = None  # on a cluster, the worker works it out


def perform(job: BatchJob, progress: Progress = quiet, cancelled: threading.Event | None = None) -> Conversion:
    """Never raises for the conversion's sake: a crash is its failure."""
    start, row = time.monotonic(), job.row
    request = job.terms | {"source": row.source, "name": row.name or None, "hints": row.hints or None}
    env = os.environ | ({"TOOLROSELLA_CORES": str(job.cores)} if job.cores else {})
    command = [sys.executable, "-P", "-m", "toolrosella.convert.batch.child"]
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, env=env) as child,
    ):
        assert child.stdin is not None and child.stdout is not None
        child.stdin.write(msgspec.json.encode(request | {"store": str(job.store)}) + b"\n")
        child.stdin.flush()
        listener = _Listener(child.stdout, progress)
        listener.start()
        try:
            stopped = _watch(child, job, cancelled or threading.Event())
        finally:
            _end(child)
            listener.join()
        errors.seek(0)
        log = telling_lines(errors.read().decode(errors="replace"))
    if listener.conversion:
        return listener.conversion
    problem = stopped or Problem(stage="", message=f"The conversion crashed with status {child.returncode}.", log=log)
    conversion = failed(row.source, row.name, replace(problem, stage=listener.stage))
    return replace(conversion, seconds=round(time.monotonic() - start, 2))


class _Listener(threading.Thread):
    def __init__(self, lines: IO[bytes], progress: Progress) -> None:
        super().__init__(daemon=True)
        self._lines, self._progress = lines, progress
        self.stage = "download"
        self.conversion: Conversion | None = None

    def run(self) -> None:
        decoder = msgspec.json.Decoder(Conversion | tuple[str, str])
        for line in self._lines:
            with suppress(msgspec.MsgspecError):
                message = decoder.decode(line)
                if isinstance(message, Conversion):
                    self.conversion = message
                else:
                    self.stage = message[0]
                    self._progress(*message)


def _watch(child: subprocess.Popen[bytes], job: BatchJob, cancelled: threading.Event) -> Problem | None:
    limit = job.terms["time_limit"]
    end, next_look = time.monotonic() + limit + GRACE_SECONDS, 0.0
    while not cancelled.is_set():
        with suppress(subprocess.TimeoutExpired):
            child.wait(_LOOK_SECONDS)
            return None
        if (now := time.monotonic()) > end:
            return Problem(stage="", kind="timeout", message=f"It ran past {limit:g} s.", hint="Raise --timeout.")
        if now > next_look:
            if _disk_used(child.pid, job.store) > job.disk:
                message = f"It took more than {job.disk >> 20:,} MiB of disk."
                return Problem(stage="", kind="resources", message=message, hint="Raise --disk.")
            next_look = now + 50 * (time.monotonic() - now)
    return Problem(stage="", message="It was cancelled.")


def _end(child: subprocess.Popen[bytes]) -> None:
    child.terminate()
    try:
        child.wait(_CLEANUP_SECONDS)
    except subprocess.TimeoutExpired:
        child.kill()


def _disk_used(process: int, store: Path) -> int:
    """A conversion holds a lock in each folder that it fills."""
    try:
        locks = [Path(file.path) for file in psutil.Process(process).open_files()]
    except psutil.Error:
        return 0
    folders = {lock.parent for lock in locks if lock.name == ".lock" and lock.is_relative_to(store)}
    total = 0
    for folder in (folder for folder in folders if folder.relative_to(store).parts[0] in ("toolkits", "scratch")):
        for parent, _, names in os.walk(folder):
            with suppress(OSError):
                total += sum(os.lstat(f"{parent}/{name}").st_size for name in names)
    return total
