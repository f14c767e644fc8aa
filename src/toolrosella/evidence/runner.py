"""Run a guest on one job in the sandbox, and read its events. See "Jobs" in docs/guest-protocol.md.

The guest runs beside the repository's code, so nothing that it leaves is trusted.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import msgspec
from msgspec.structs import replace

from toolrosella import sandbox
from toolrosella.cores import ONE_THREAD
from toolrosella.packages.downloads.terms import for_evidence
from toolrosella.sandbox import files
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.folder import write_json
from toolrosella.toolkit.model import JsonObject, WorkerSpec
from toolrosella.toolkit.store import remove_tree

T = TypeVar("T")

MAX_EVENT_BYTES = 256 << 20
MAX_KEPT_BYTES = 1 << 30
LINKED_BYTES = 8 << 20  # larger files are data that evidence only reads


@dataclass(frozen=True)
class Guest:
    """One of the programs of a language's guest."""

    spec: WorkerSpec  # the path of the job is added to its command
    compiles: bool = False  # it may add to the toolkit's bytecode
    one_thread: bool = False
    copies_source: bool = False  # the job's `source` is a copy that it may change


@dataclass(frozen=True)
class GuestRun(Generic[T]):
    events: list[T]
    end: sandbox.Completed
    trouble: str  # why there may be too few events


def with_program(worker: WorkerSpec, program: str) -> WorkerSpec:
    """The last word of a worker's command names the program of its guest. This starts another in the same way."""
    *start, _ = worker.command
    return replace(worker, command=[*start, program])


def run_job(
    context: Context,
    guest: Guest,
    job: JsonObject,
    seconds: float | None,
    decoder: "msgspec.json.Decoder[T]",
    unreadable: T | None = None,
) -> GuestRun[T]:
    """An event of the wrong shape is left out. Where events are told by their place, give `unreadable` for it."""
    context.scratch.mkdir(parents=True, exist_ok=True)
    folder, toolkit = Path(tempfile.mkdtemp(prefix="job-", dir=context.scratch)).resolve(), context.toolkit
    output, cwd, job_file = folder / "output", folder / "work", folder / "job.json"
    writable = [output, toolkit.folder / "bytecode"] if guest.compiles else [output]
    try:
        for each in (cwd, *writable):
            each.mkdir(exist_ok=True)
        source = copy_source(toolkit.source, cwd / "source") if guest.copies_source else toolkit.source
        places = {"toolkit": str(toolkit.folder), "source": str(source), "output": str(output)}
        write_json(job_file, job | places | {"config": guest.spec.config})
        env = ONE_THREAD if guest.one_thread else {}
        more = {"read": [job_file], "write": writable, "env": env} | for_evidence(context)
        terms = sandbox.for_conversion(context, guest.spec, cwd, seconds, **more)
        end = sandbox.run([*sandbox.command_of(toolkit, guest.spec), job_file], terms)
        _keep_inputs(output, toolkit.files)
        events = list(_events(output, decoder, unreadable))
    finally:
        remove_tree(folder)
    if job.get("verbose"):
        print(end.stdout, end.stderr, file=sys.stderr)
    stopped = end.stopped and f"It was stopped at {terms.limits.explain(end.stopped)}."
    return GuestRun(events, end, stopped or end.stderr[-2000:].strip())


def copy_source(source: Path, copy: Path) -> Path:
    """The dates stay, to tell which files the evidence has changed."""

    def place(original: str, duplicate: str) -> None:
        if os.path.getsize(original) > LINKED_BYTES and not original.endswith(".ipynb"):
            os.symlink(original, duplicate)
        else:
            shutil.copy2(original, duplicate)

    return shutil.copytree(source, copy, symlinks=True, copy_function=place)


def _events(output: Path, decoder: "msgspec.json.Decoder[T]", unreadable: T | None) -> Iterator[T]:
    try:
        with files.open_inside([output], "events.jsonl") as file:
            *lines, _unfinished = file.read(MAX_EVENT_BYTES).split(b"\n")
    except OSError:
        return
    for line in filter(None, lines):
        try:
            yield decoder.decode(line)
        except (msgspec.MsgspecError, UnicodeError, RecursionError):
            if unreadable is not None:
                yield unreadable


def _keep_inputs(output: Path, kept: Path) -> None:
    """A receipt whose file is left out fails its replay, and says so."""
    left = MAX_KEPT_BYTES
    for path in files.regular_files(output / "examples"):
        if (left := left - path.lstat().st_size) < 0:
            return
        copy = kept / path.relative_to(output)
        if copy.exists():  # its path is made from its content
            continue
        copy.parent.mkdir(parents=True, exist_ok=True)
        with suppress(files.FileRefused), files.open_inside([output], path) as source, copy.open("wb") as target:
            shutil.copyfileobj(source, target)
