"""An R that has the packages wanted: the machine's, or one from conda-forge."""

import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from toolrosella import sandbox
from toolrosella.adapters.r.description import numbers_of
from toolrosella.packages import conda
from toolrosella.packages.failures import failure
from toolrosella.sandbox.environment import SYSTEM_PATH
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import StageError
from toolrosella.toolkit.model import WorkerSpec

OLDEST = (4, 2)  # that the guest runs on
_PROBE = """
cat(format(getRversion()), R.home(), paste(.libPaths(), collapse = ":"), sep = "\\n")
cat(apply(installed.packages()[, c("Package", "Version")], 1, paste, collapse = " "), sep = "\\n")
"""
_NO_CANDIDATE = re.compile(r"No candidates were found for (r-[\w.-]+)|(r-[\w.-]+) \* cannot be installed")


@dataclass(frozen=True)
class Toolchain:
    folder: Path  # that holds R and Rscript
    env: dict[str, str]
    read: list[str]
    versions: dict[str, str]  # of "r" and each package, in lower case
    libraries: list[str]


def prefix_of(context: Context) -> Path:
    return context.toolkit.folder / "r"


def conda_name(package: str) -> str:
    return f"r-{package.lower()}"


def on_machine(context: Context, packages: list[str], oldest: tuple[int, ...]) -> Toolchain | None:
    """The user's own R, if it is recent, has all these packages, and works in the sandbox."""
    if not (found := shutil.which("Rscript")):
        return None
    rscript = Path(found).resolve()
    cwd = Path(tempfile.mkdtemp(prefix="r-probe-", dir=context.scratch))
    try:
        # Their own program, run as they would run it, since only their settings say where their packages are.
        said = subprocess.run(
            [rscript, "--no-init-file", "-e", _PROBE], cwd=cwd, capture_output=True, text=True, timeout=60
        )
        version, home, paths, *installed = said.stdout.splitlines()
        is_recent = numbers_of(version) >= max(OLDEST, oldest)
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    versions = {"r": version} | {line.split()[0].lower(): line.split()[-1] for line in reversed(installed) if line}
    if not is_recent or any(package.lower() not in versions for package in packages):
        return None
    prefix = rscript.parent.parent
    installation = [prefix] if (prefix / "conda-meta").is_dir() else [rscript.parent, prefix / "lib", prefix / "lib64"]
    read = [home, *paths.split(":"), *map(str, installation)]
    env = {"PATH": f"{rscript.parent}:{SYSTEM_PATH}"}
    env |= {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}
    spec = WorkerSpec(command=[], env=env, read=read)
    works = sandbox.run([rscript, "-e", "1"], sandbox.for_conversion(context, spec, cwd, 60, network=False)).code == 0
    return Toolchain(rscript.parent, env, read, versions, paths.split(":")) if works else None


def from_conda(
    context: Context, packages: list[str], specs: list[str], as_of: str, oldest: tuple[int, ...] = ()
) -> Toolchain:
    """With `specs`, and those of `packages` that conda-forge has."""
    prefix = prefix_of(context)
    if " " in str(prefix):  # its shell scripts do not quote their own path
        hint = "Set TOOLROSELLA_HOME to a folder with no space in its path."
        raise failure("other", f"conda-forge's R cannot run in {prefix}, whose path has a space.", hint=hint)
    wanted = {conda_name(package) for package in packages}
    r_base = f"r-base>={'.'.join(map(str, max(OLDEST, oldest)))}"
    while True:
        try:
            installed = conda.install(context, prefix, [r_base, *wanted, *specs], as_of=as_of)
            break
        except StageError as error:
            named = {name for pair in _NO_CANDIDATE.findall(error.problem.log) for name in pair}
            if error.problem.kind != "unresolvable" or wanted.isdisjoint(named):
                raise
            wanted -= named
    versions = _packages_of(prefix, installed)
    versions["r"] = versions.pop("base")
    return Toolchain(prefix / "bin", conda.activation(prefix), [], versions, [])


def _packages_of(prefix: Path, installed: dict[str, str]) -> dict[str, str]:
    """Bioconda's data packages are fetched by a link script, which is not run, so they hold nothing."""
    present = {folder.name.lower() for folder in prefix.glob("lib/R/library/*")}
    named = ((*name.partition("-"), version) for name, version in installed.items())
    return {
        name: version for kind, _, name, version in named if kind == "r" or (kind == "bioconductor" and name in present)
    }
