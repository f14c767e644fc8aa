"""The source `conda:NAME`, where that is a Python package."""

import re
import shutil

from toolrosella.adapters.python.environment import base, names
from toolrosella.adapters.python.environment.interpreters import MOST_TOLERANT, minor_of
from toolrosella.packages import conda
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import StageError

_IN_SITE_PACKAGES = re.compile(r"lib/python3[\d.]+/site-packages/(.+)(?<!\.pyc)")


def fetch(context: Context) -> None:
    """Install the package, and copy its modules into the source as evidence. Any other package is left alone."""
    spec = context.source.spec.removeprefix("conda:")
    name = names.conda_name_in(spec)
    if name.startswith("r-") or name == "python":
        return
    versions = conda.solve(context, [spec])
    if not (newest := minor_of(versions.get("python", ""))):
        return
    ground = base.prepare(context, _usual_or(context, newest, f"{name}=={versions[name]}"), [spec])
    prefix = context.toolkit.folder / base.CONDA_FOLDER
    # A well-known name is often only a bundle of dependencies around the real package.
    files = (file for part in (name, f"{name}-base", f"{name}-core") for file in conda.files_of(prefix, part))
    found = [match for match in map(_IN_SITE_PACKAGES.fullmatch, files) if match and ".." not in match[1].split("/")]
    for match in found:
        if (prefix / match[0]).is_file() and not (prefix / match[0]).is_symlink():
            (context.toolkit.source / match[1]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(prefix / match[0], context.toolkit.source / match[1])
    if not found:
        base.prepare(context, ground.interpreter.minor, [])


def _usual_or(context: Context, newest: int, spec: str) -> int:
    """The solver prefers the newest Python, for which the packages that the evidence imports may have no wheels."""
    for minor in (MOST_TOLERANT, MOST_TOLERANT + 1):
        try:
            conda.solve(context, [spec, f"python=3.{minor}"])
            return minor
        except StageError as error:
            if error.problem.kind != "unresolvable":
                raise
    return newest
