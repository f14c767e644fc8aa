"""What a repository declares that it needs, from every kind of file that people declare it in."""

import re
from pathlib import Path

from toolrosella.adapters.python.environment.declared import conda_files, install_lines, lists
from toolrosella.adapters.python.environment.declared.model import Declared
from toolrosella.repository import about
from toolrosella.repository.packaging.files import Files
from toolrosella.repository.packaging.project import named_projects, read_packaging

__all__ = ["Declared", "read_declared"]

# These steer the interpreter, the loader or an installer, or describe the authors' machine.
_NOT_THEIRS_TO_SET = re.compile(r"PATH|HOME|USER|LANG\w*|TMPDIR|DISPLAY|(PYTHON|LD_|DYLD_|LC_|PIP_|UV_|CONDA_)\w*")


def read_declared(source: Path, project: str = "") -> Declared:
    """`project` is the folder of the packaging files, relative to the source."""
    declared = Declared(**vars(read_packaging(source, project)))
    for folder in dict.fromkeys((project, "")):
        for reader in (lists, conda_files, install_lines):
            reader.read(Files(source, folder, declared.unreadable), declared)
    for folder, other in named_projects(source, about.source_files(source)).items():
        if folder != project:
            declared.siblings.append(other.name)
            declared.mentioned += other.required
    declared.variables = _portable(declared.variables)
    declared.other_variables = _portable(declared.other_variables)
    return declared


def _portable(variables: dict[str, str]) -> dict[str, str]:
    return {
        name: value
        for name, value in variables.items()
        if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)
        and not _NOT_THEIRS_TO_SET.fullmatch(name)
        and re.fullmatch(r"(?![/~<])[^$\0]{1,500}", value)
    }
