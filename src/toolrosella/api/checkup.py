"""What this machine can do. Nothing outside it is contacted."""

import os
import platform
import shutil
from dataclasses import dataclass, field

from toolrosella.cores import allotted_cores
from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.packages.indexes import configured, without_credentials
from toolrosella.progress import Progress, quiet
from toolrosella.sandbox import backends
from toolrosella.sandbox.confinement import available_memory
from toolrosella.sandbox.protections import Protection, try_protections
from toolrosella.toolkit.store import Store

_PROGRAMS = ("git", "cc", "gfortran", "make", "cmake", "Rscript", "java", "mvn")
_LOW_SPACE = 1 << 30


@dataclass(frozen=True)
class BackendCheck:
    name: str
    obstacle: str  # why this backend cannot be used here, or nothing
    protections: list[Protection] = field(default_factory=list)


@dataclass(frozen=True)
class Checkup:
    ok: bool
    problems: list[str]  # each with its next step
    sandbox: str  # the backend that will be used, or nothing
    backends: list[BackendCheck]
    system: str
    python: str
    cores: int
    memory: int
    store: str
    free_space: int
    indexes: list[str]
    programs: dict[str, str | None]  # where each optional program is


def doctor(*, store: Store | None = None, progress: Progress = quiet) -> Checkup:
    """Try every protection of every sandbox with a canary, and look at what conversions need."""
    root = (store or Store.default()).root
    existing = next(folder for folder in (root, *root.parents) if os.path.exists(folder))
    free = shutil.disk_usage(existing).free
    trials = [_trial(name, progress) for name in backends.BACKENDS]
    chosen, problems = _chosen(trials)
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        problems.append(f"The store {root} cannot be written. Set TOOLROSELLA_HOME to a folder of yours.")
    elif free < _LOW_SPACE:
        problems.append(f"The store has only {free >> 20} MiB free. Make room, or set TOOLROSELLA_HOME.")
    if " " in str(root):
        problems.append(f"R and compilers fail under {root}, which has a space. Set TOOLROSELLA_HOME to a plain path.")
    try:
        indexes = [without_credentials(url) for url in configured().urls]
    except UsageError as error:
        indexes, problems = [], [*problems, str(error)]
    return Checkup(
        ok=not problems,
        problems=problems,
        sandbox=chosen,
        backends=trials,
        system=f"{platform.system()} {platform.release()} {platform.machine()}",
        python=platform.python_version(),
        cores=allotted_cores(),
        memory=available_memory(),
        store=str(root),
        free_space=free,
        indexes=indexes,
        programs={name: shutil.which(name) for name in _PROGRAMS},
    )


def _trial(name: str, progress: Progress) -> BackendCheck:
    if obstacle := backends.obstacle(name):
        return BackendCheck(name, obstacle)
    progress("doctor", f"trying {name}")
    try:
        return BackendCheck(name, "", try_protections(name))
    except ToolRosellaError as error:
        return BackendCheck(name, str(error))


def _chosen(trials: list[BackendCheck]) -> tuple[str, list[str]]:
    try:
        name = backends.backend_name()
    except ToolRosellaError as error:
        return "", [str(error)]
    trial = next(trial for trial in trials if trial.name == name)
    failed = [protection.claim for protection in trial.protections if protection.essential and not protection.holds]
    advice = "Choose another with TOOLROSELLA_SANDBOX, or convert only code that you trust."
    problems = [f"Under {name}, this does not hold: {claim}. {advice}" for claim in failed]
    return name, [f"{trial.obstacle} {advice}"] if trial.obstacle else problems
