"""The guest of programs, which runs on our own interpreter whatever their language."""

from collections.abc import Iterable, Mapping
from itertools import islice

import msgspec

from toolrosella.evidence.model import Environment
from toolrosella.evidence.program import Program
from toolrosella.evidence.runner import Guest, run_job, with_program
from toolrosella.guests.protocol.command_line import needs_copy
from toolrosella.guests.protocol.plans import MANY_FILES
from toolrosella.repository import about
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.model import WorkerSpec

START_SECONDS = 5.0  # allowed to the guest beyond the time of the programs that it runs
# Isolated, since the environment variables are meant for the program.
_BOOT = ["{python}", "-I", "-S", "{package}/guests/python/boot.py"]


def programs_worker(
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


def direct_guest(worker: WorkerSpec) -> Guest:
    """It runs a program without the runtime: for its help, or as its authors typed it."""
    return Guest(with_program(worker, "programs.direct"))


def make_lasting_copy(context: Context, environment: Environment, programs: list[Program]) -> None:
    """Where tools run in a copy of a large repository, so that not even their first call waits for it."""
    has_scripts = any("loose" in spec.config for spec in environment.workers.values())
    is_needed = has_scripts or any(needs_copy(program.as_binding()) for program in programs)
    if is_needed and any(islice(about.source_files(context.toolkit.source), MANY_FILES - 1, None)):
        run_job(context, direct_guest(programs_worker()), {"copies": True}, None, msgspec.json.Decoder())
