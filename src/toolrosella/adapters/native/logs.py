"""What a failed build's log means."""

import re

from toolrosella.packages.failures import advice, classify, telling_lines
from toolrosella.text import clean
from toolrosella.toolkit.findings import FailureKind, Problem

_CONTEXT_LINES = 8
# The more telling first: a build tool's own complaint only repeats that a command failed.
_ERRORS = tuple(
    re.compile(pattern, re.M)
    for pattern in (
        r"^(?!collect2|make|ninja).*\berror: .*|^(?:Fatal )?Error: .*|^CMake Error.*|^.*\bERROR: .*"
        r"|^.*(?:undefined reference to|multiple definition of|cannot find -l).*",
        r"^.*(?:No such file or directory|not found|No rule to make target|missing separator).*",
        r"^.*(?:\*\*\*|[Ee]rror).*",
    )
)
_FORTRAN_PLACE = re.compile(r"^\S+:\d+:\d+:$", re.M)
_KEPT_KINDS: tuple[FailureKind, ...] = ("system_library", "needs_network", "needs_gpu", "resources")


def first_error(log: str) -> tuple[str, str]:
    """The first real error as one line, and the lines around it."""
    found = next(filter(None, (pattern.search(log) for pattern in _ERRORS)), None)
    if found is None:
        return "", telling_lines(log)
    line, start = found[0], found.start()
    following = log[start:].split("\n")[:_CONTEXT_LINES]
    if line.startswith("CMake Error"):
        line = " ".join(" ".join(following[:3]).split())
    elif line.startswith(("Error", "Fatal")) and (places := _FORTRAN_PLACE.findall(log[max(0, start - 1000) : start])):
        line = f"{places[-1]} {line}"
    return clean(line, 300), "\n".join(clean(each, 400) for each in following)


def build_problem(system: str, log: str, stopped: str = "") -> Problem:
    if stopped:
        kind: FailureKind = "timeout" if "time" in stopped else "resources"
        message = f"The build with {system} was stopped at {stopped}."
        return Problem(stage="environment", kind=kind, message=message, hint=advice(kind), language="native")
    line, context = first_error(log)
    kind = kind if (kind := classify(context)) in _KEPT_KINDS else "build_error"
    hint = (
        'Add what it needs in a hints file: conda = ["NAME"] for a library or tool, '
        'env = {CFLAGS = "...", CXXFLAGS = "...", FFLAGS = "...", CMAKE_ARGS = "..."} for flags.'
    )
    return Problem(
        stage="environment",
        kind=kind,
        message=f"The build with {system} failed: {line or 'it gave no message.'}",
        log=context,
        hint=hint if kind == "build_error" else advice(kind, context),
        language="native",
    )
