"""The guest of programs, which runs on our own interpreter whatever their language."""

from collections.abc import Iterable, Mapping

from toolrosella.evidence.runner import Guest, with_program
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
