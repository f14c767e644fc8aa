"""The packages that provide a library, header or program which a log says is missing."""

import re
import sys
from typing import NamedTuple

from toolrosella import rules


class SystemPackage(NamedTuple):
    conda: str
    debian: str


_COMPLAINT = re.compile(
    r"(?i)not loaded|no such file|cannot (?:find|open)|(?:could not|unable to|can't) (?:find|locate|load)"
    r"|not found|unknown compiler|no \w+[ _]compiler"
)
_START_OF_NAME = r"(?:(?<![a-z])|lib|-l|open|(?<![a-z])[cg])"
# Packages that only Linux has -> their counterparts on macOS, where OpenGL is part of the system.
_ON_MACOS = {
    "gcc": "c-compiler",
    "gxx": "cxx-compiler",
    "binutils": "cctools",
    "libgomp": "llvm-openmp",
    **dict.fromkeys(("libgl", "libegl", "libglu"), ""),
}


def for_this_system(specs: list[str]) -> list[str]:
    """Rules and hints name conda packages as Linux does."""
    renamed = _ON_MACOS if sys.platform == "darwin" else {}
    return [name for spec in specs if (name := renamed.get(spec, spec))]


def missing_from_system(log: str) -> list[SystemPackage]:
    # Folders are left out, since they are named after anything.
    complaints = " ".join(re.sub(r"\S*/", "", line).lower() for line in log.splitlines() if _COMPLAINT.search(line))
    return [
        SystemPackage(conda, rule.value)
        for conda, rule in rules.group("system_packages", "providers").items()
        if re.search(f"{_START_OF_NAME}(?:{rule.pattern})", complaints)
    ]
