"""What kind of failure a log or an exception shows, in any language."""

import json
import re

from toolrosella.packages.system import missing_from_system
from toolrosella.text import clean
from toolrosella.toolkit.findings import FailureKind, Problem, StageError

MAX_TEXT = 200_000

# The first match wins, so a cause stands above the failures that it is wrapped in.
_SIGNS: tuple[tuple[FailureKind, str], ...] = (
    ("resources", r"No space left on device|Disk quota exceeded|MemoryError|Cannot allocate memory|[Oo]ut of memory"),
    (
        "needs_gpu",
        r"not compiled with CUDA|no NVIDIA driver|No CUDA GPUs|CUDA (?:driver|error|is not available|device)"
        r"|libcu(?:da|dart|blas|dnn)\S*: cannot open|CUDA_HOME|nvcc\W+(?:command )?not found|CudaSupportError",
    ),
    (
        "system_library",
        r"cannot open shared object file|Library not loaded|fatal error: \S+\.h(?:pp)?: No such file"
        r"|cannot find -l\w|Could NOT find \w|version `GLIBC|[Nn]o Fortran compiler|Unknown compiler\(s\)"
        r"|No CMAKE_\w+_COMPILER|not found in the pkg-config search path|\w+-config\W+(?:command )?not found"
        r"|(?:[Cc]ould not|[Uu]nable to|[Cc]annot) (?:find|locate|load) (?:the )?\S* ?(?:shared )?librar"
        r"|command '[\w/.+-]+' failed: No such file|No such file or directory: '(?:gfortran|swig|cmake|\w+-config)'",
    ),
    (
        "needs_device",
        r"no display name|cannot connect to X server|[Cc]ould(?: not|n't) connect to display|\$DISPLAY"
        r"|can't open camera|/dev/video\d|PortAudio|could not open port|NoSuchDisplay",
    ),
    (
        "needs_network",
        r"Temporary failure in name resolution|Name or service not known|Network is unreachable|URLError|gaierror"
        r"|Max retries exceeded|ConnectionError|ConnectError|Could not resolve host|UnknownHostException"
        r"|cannot open URL|nodename nor servname",
    ),
    (
        "changed_api",
        r"cannot import name|module '[\w.]+' has no attribute|unexpected keyword argument|was removed in"
        r"|has been removed|numpy\.dtype size changed|compiled using NumPy 1|_ARRAY_API not found"
        r"|numpy\.core\.multiarray failed to import|'(?:DataFrame|Series|\w*Index|\w*Graph)' object has no attribute"
        r"|NoSuchMethodError|is not an exported object|is defunct",
    ),
    (
        "missing_module",
        r"No module named|ModuleNotFoundError|there is no package called|ClassNotFoundException|NoClassDefFoundError"
        r"|package [\w.]+ does not exist|Missing optional dependency|DistributionNotFound|PackageNotFoundError"
        r"|could not import '|ImportError: .*(?:install|required|requires)",
    ),
    ("syntax", r"SyntaxError|IndentationError|TabError"),
    ("unresolvable", r"No solution found|Cannot solve the request|ResolutionImpossible|No matching distribution"),
    (
        "build_error",
        r"Failed to build|error: command '|CMake Error|compilation (?:terminated|failed)|make(?:\[\d+\])?: \*\*\*"
        r"|ninja: build stopped|BUILD FAILURE|undefined reference to|CompileError",
    ),
    ("timeout", r"TimeoutError|TimeoutExpired|[Tt]imed out|time limit|ran out of time"),
    (
        "missing_data",
        r"FileNotFoundError|No such file or directory|FileNotFoundException|cannot open file|Resource \S+ not found"
        r"|(?:OSError|IOError): .*(?:not found|does not exist)",
    ),
)
_PATTERNS = tuple((kind, re.compile(pattern)) for kind, pattern in _SIGNS)
_TELLING = re.compile(r"error|fatal|not found|no such|cannot|could not|failed|unable", re.IGNORECASE)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")

_ADVICE: dict[FailureKind, str] = {
    "missing_module": 'Name the package that provides it in a hints file: packages = ["NAME"].',
    "changed_api": 'Use the dependencies of its time, in a hints file: as_of = "YYYY-MM-DD" or pins = ["NAME<2"].',
    "unresolvable": 'Loosen the requirement in a hints file: relax = ["NAME"] or drop = ["NAME"].',
    "build_error": 'Add what the build needs in a hints file: build_packages = ["NAME"] or conda = ["NAME"].',
    "system_library": 'Install that system package, or take it from conda-forge in a hints file: conda = ["NAME"].',
    "syntax": 'Name the interpreter that the code was written for in a hints file: python = "3.8".',
    "missing_data": "Put the data where the code expects it, or teach an example with a little data in its code.",
    "needs_network": "Convert again with --network.",
    "needs_gpu": "Convert on a machine with a GPU.",
    "needs_device": "It needs a screen, a camera or another device. Teach an example that does without.",
    "timeout": "Allow more time with --timeout.",
    "resources": "Free some disk space or memory; `toolrosella clean` empties the package cache.",
    "index_unreachable": "Check the connection and your index settings, and try again. The repository is not at fault.",
}


def classify(text: str) -> FailureKind:
    """The kind of failure that foreign code reported. Only installers know that an index is unreachable."""
    text = text[-MAX_TEXT:]
    return next((kind for kind, pattern in _PATTERNS if pattern.search(text)), "other")


def advice(kind: FailureKind, log: str = "") -> str:
    """What a user can try for a failure of this kind. With its log, a missing system package is named."""
    if kind == "system_library" and (missing := missing_from_system(log)):
        debian, conda = " ".join(one.debian for one in missing), [one.conda for one in missing]
        return f"Install {debian} (Debian's name), or take conda-forge's by a hint: conda = {json.dumps(conda)}."
    return _ADVICE.get(kind, "")


def telling_lines(log: str, count: int = 12) -> str:
    """The few lines of a long log that say what went wrong: its complaints, and its end."""
    lines = [line.rstrip() for line in _COLOUR.sub("", log[-MAX_TEXT:]).splitlines() if line.strip()]
    start_of_end = max(0, len(lines) - count // 2)
    complaints = list(dict.fromkeys(line for line in lines[:start_of_end] if _TELLING.search(line)))
    kept = complaints[-(count - count // 2) :] + lines[start_of_end:] if len(lines) > count else lines
    return "\n".join(clean(line, 400) for line in kept)


def failure(kind: FailureKind, message: str, log: str = "", *, where: str = "", hint: str = "") -> StageError:
    """The error that ends the environment stage, with the usual advice unless `hint` has better."""
    problem = Problem(
        stage="environment",
        kind=kind,
        message=message,
        where=where,
        log=telling_lines(log),
        hint=hint or advice(kind, log),
    )
    return StageError(problem)
