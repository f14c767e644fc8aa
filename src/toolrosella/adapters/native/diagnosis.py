"""Hints for the failures of a native build."""

import re

from toolrosella import rules
from toolrosella.adapters.native.toolchain import FLAG_HINTS
from toolrosella.packages.system import missing_from_system
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Problem
from toolrosella.toolkit.hints import Fix, Hints

_OLD_CMAKE = re.compile(r"CMake [\d.]+(?:\.\.\.[\d.]+)? or higher is required")
# Packages that hold a library without the files that building against it needs.
_FOR_BUILDING = {"fortran-compiler": "gfortran", "c-compiler": "gcc", "cxx-compiler": "gxx", "xz": "liblzma-devel"}


def diagnose(context: Context, report: CodeReport, hints: Hints, problems: list[Problem]) -> list[Fix]:
    log = "\n".join(f"{problem.message}\n{problem.log}" for problem in problems if problem.stage != "observe")
    packages = [name for name in _packages(log) if name not in hints.conda]
    fixes = [
        Fix(reason=f"The build needs {name}, which conda-forge has.", hints=Hints(conda=[name])) for name in packages
    ]
    for dialect, variable in FLAG_HINTS.items():
        given = hints.env.get(variable, "")
        flags = [flag for flag in rules.matching("compiler_flags", dialect, log) if flag not in given]
        if flags:
            reason = f"The code was written for other compilers, and needs {' '.join(flags)}."
            fixes.append(Fix(reason=reason, hints=Hints(env={variable: " ".join([*given.split(), *flags])})))
    return fixes


def _packages(log: str) -> list[str]:
    # CMake's own name is in every one of its complaints.
    shared = [package.conda for package in missing_from_system(log) if package.conda != "cmake"]
    names = [_FOR_BUILDING.get(name, name) for name in shared]
    return list(dict.fromkeys([*names, *(["cmake"] if _OLD_CMAKE.search(log) else [])]))
