"""What a virtual environment stands on: an interpreter, and perhaps a prefix of conda-forge packages."""

from dataclasses import dataclass, field
from pathlib import Path

from packaging.utils import canonicalize_name

from toolrosella.adapters.python.environment import interpreters
from toolrosella.adapters.python.environment.interpreters import Interpreter
from toolrosella.packages import conda
from toolrosella.sandbox.environment import SYSTEM_PATH
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import StageError
from toolrosella.toolkit.store import remove_tree

CONDA_FOLDER = "python-conda"


@dataclass(frozen=True)
class BasePython:
    interpreter: Interpreter
    conda_specs: list[str] = field(default_factory=list)
    conda_as_of: str = ""
    conda_prefix: Path | None = None
    conda_versions: dict[str, str] = field(default_factory=dict)

    def readable(self) -> list[Path]:
        return [self.interpreter.prefix, *filter(None, [self.conda_prefix])]

    def variables(self, environment: Path) -> dict[str, str]:
        """Those of the environment once it is activated."""
        found = {"PATH": SYSTEM_PATH}
        if self.conda_prefix:
            # Wheels do not know of the prefix, and may have been the reason for it.
            found = conda.activation(self.conda_prefix) | {"LD_LIBRARY_PATH": f"{self.conda_prefix}/lib"}
        return found | {"PATH": f"{environment}/bin:{found['PATH']}", "VIRTUAL_ENV": str(environment)}

    def distributions(self) -> dict[str, str]:
        """The version of each Python distribution in the conda prefix."""
        if not self.conda_prefix:
            return {}
        folders = self.interpreter.site_packages(self.conda_prefix).glob("*-*.*-info")
        parts = (folder.stem.split("-") for folder in folders)
        return {canonicalize_name(name): version for name, version, *_ in parts}

    def attach(self, environment: Path) -> None:
        """Move a finished environment onto the conda prefix. Done last, since uv must not start that interpreter."""
        if not self.conda_prefix:
            return
        python, settings = environment / "bin" / "python", environment / "pyvenv.cfg"
        python.unlink()
        python.symlink_to(self.conda_prefix / "bin" / "python")
        settings.unlink()
        settings.write_text(f"home = {self.conda_prefix}/bin\ninclude-system-site-packages = true\n")


def conda_minor(context: Context) -> int | None:
    """The Python of the toolkit's conda prefix, if it has one."""
    found = (context.toolkit.folder / CONDA_FOLDER).glob("conda-meta/python-3.*.json")
    return next((int(record.name.split(".")[1]) for record in found), None)


def prepare(context: Context, minor: int, specs: list[str], as_of: str = "") -> BasePython:
    """Raises StageError, of kind `unresolvable`, if conda-forge lacks one of `specs` for that Python."""
    interpreter, prefix = interpreters.obtain(context, minor), context.toolkit.folder / CONDA_FOLDER
    if not specs:
        remove_tree(prefix)
        conda.lock_file(prefix).unlink(missing_ok=True)
        return BasePython(interpreter)
    try:
        versions = conda.install(context, prefix, [f"python=3.{minor}", *specs], as_of=as_of)
    except StageError as error:
        if not as_of or error.problem.kind != "unresolvable":
            raise
        return prepare(context, minor, specs)
    return BasePython(interpreter, specs, as_of, prefix, versions)
