"""Start the guests of guest/command, which run on our own interpreter whatever the program's language."""

import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeVar

import msgspec

from toolrosella import sandbox
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.model import JsonObject, WorkerSpec
from toolrosella.toolkit.store import remove_tree

T = TypeVar("T")

START_SECONDS = 5.0  # allowed to a guest beyond the time of the programs that it runs

# Isolated, since the environment variables are meant for the program.
_BOOT = ["{python}", "-I", "-S", "{package}/guests/python/boot.py"]


def worker(
    *,
    env: Mapping[str, str] | None = None,
    read: Iterable[str] = (),
    language: str = "",
    watch_env: Mapping[str, str] | None = None,
) -> WorkerSpec:
    """`env` and `read` are what the programs need. `watch_env` is added while their effects are being observed."""
    return WorkerSpec(
        command=[*_BOOT, "programs.worker"],
        env=dict(env or {}),
        read=list(read),
        config={"watch_env": dict(watch_env)} if watch_env else {},
        language=language,
    )


def run_directly(
    context: Context, spec: WorkerSpec, job: JsonObject, seconds: float, shape: type[T]
) -> tuple[list[T], str]:
    """The answers of `guest.command.direct` in a fresh folder, and why there may be too few."""
    command = [context.toolkit.expand(word) for word in (*_BOOT, "programs.direct")]
    job = job | {"toolkit": str(context.toolkit.folder), "config": spec.config}
    return run_guest(context, spec, command, job, seconds + START_SECONDS, shape)


def run_guest(
    context: Context,
    spec: WorkerSpec,
    command: list[str],
    job: JsonObject,
    seconds: float,
    shape: type[T],
    write: Iterable[Path] = (),
) -> tuple[list[T], str]:
    """For a guest that reads its job on standard input and answers in lines of JSON. `shape` needs no arguments."""
    context.scratch.mkdir(parents=True, exist_ok=True)
    cwd = Path(tempfile.mkdtemp(prefix="command-", dir=context.scratch))
    confinement = sandbox.for_conversion(context, spec, cwd, seconds, write=tuple(write))
    try:
        outcome = sandbox.run(command, confinement, input=msgspec.json.encode(job))
    finally:
        remove_tree(cwd)
    answers = [_decoded(line, shape) for line in outcome.stdout.split("\n")[:-1]]
    if outcome.stopped:
        return answers, f"It was stopped at {confinement.limits.explain(outcome.stopped)}."
    return answers, outcome.stderr[-2000:].strip()


def _decoded(line: str, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(line, type=shape)
    except (msgspec.MsgspecError, RecursionError):
        return shape()
