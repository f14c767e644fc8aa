"""Hints for the failures of a native build."""

import re

from toolrosella.adapters.native.sources import Dialect
from toolrosella.adapters.native.toolchain import FLAG_HINTS
from toolrosella.packages.system import missing_from_system
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Problem
from toolrosella.toolkit.hints import Fix, Hints

# What newer compilers refuse in code that older ones took.
_LENIENCY: tuple[tuple[str, Dialect, str], ...] = (
    (r"multiple definition of", "c", "-fcommon"),
    (r"\[-Werror|warnings being treated as errors", "c", "-Wno-error"),
    (r"\[-Werror|warnings being treated as errors", "c++", "-Wno-error"),
    (r"error: .*\[-W(?:implicit|int-conversion|incompatible-pointer|return-mismatch)", "c", "-fpermissive"),
    (r"\.[ch]:\d+:\d+: error: (?:too many arguments|conflicting types|.*'(?:bool|true|false)')", "c", "-std=gnu17"),
    (r"'for' loop initial declarations", "c", "-std=gnu99"),
    (r"\[-fpermissive\]", "c++", "-fpermissive"),
    (r"ISO C\+\+17 does not allow|reference to '(?:byte|data|size)' is ambiguous", "c++", "-std=gnu++14"),
    (
        r"'(?:std::)?u?int\d+_t' (?:does not name|has not been|was not declared|is not a member)",
        "c++",
        "-include cstdint",
    ),
    (r"'numeric_limits' is not a member", "c++", "-include limits"),
    (r"'(?:mem|str)\w+' was not declared", "c++", "-include cstring"),
    (
        r"(?:Rank|Type) mismatch (?:in|between) (?:actual )?argument|Deleted feature|Legacy Extension",
        "fortran",
        "-std=legacy",
    ),
    (r"BOZ literal", "fortran", "-fallow-invalid-boz"),
    (r"Line truncated", "fortran", "-ffree-line-length-none"),
)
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
        flags = [flag for sign, own, flag in _LENIENCY if own == dialect and flag not in given and re.search(sign, log)]
        if flags:
            reason = f"The code was written for older compilers, and needs {' '.join(flags)}."
            fixes.append(Fix(reason=reason, hints=Hints(env={variable: " ".join([*given.split(), *flags])})))
    return fixes


def _packages(log: str) -> list[str]:
    # CMake's own name is in every one of its complaints.
    shared = [package.conda for package in missing_from_system(log) if package.conda != "cmake"]
    names = [_FOR_BUILDING.get(name, name) for name in shared]
    return list(dict.fromkeys([*names, *(["cmake"] if _OLD_CMAKE.search(log) else [])]))
