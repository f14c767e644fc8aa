"""Build with the compilers alone: for code with no build file, or with one that only works for its authors."""

import posixpath
import re
from collections.abc import Iterator

from toolrosella.adapters.native.sources import Sources, dialect_of, is_check
from toolrosella.adapters.native.systems import is_in
from toolrosella.adapters.native.toolchain import COMPILERS
from toolrosella.repository.roles import is_example, is_foreign

MAX_SOURCES = 400
MAX_PROGRAMS = 24

_OBJECTS = "_objects"
_ARCHIVE = f"{_OBJECTS}/libown.a"
_HEADERS = (".h", ".hh", ".hpp", ".hxx", ".inc")
_LIBRARIES = {
    r"zlib\.h": ["-lz"],
    r"bzlib\.h": ["-lbz2"],
    r"lzma\.h": ["-llzma"],
    r"gsl/": ["-lgsl", "-lgslcblas"],
    r"fftw3": ["-lfftw3"],
    r"gmp\.h": ["-lgmp"],
    r"netcdf\.h": ["-lnetcdf"],
    r"use +netcdf\b": ["-lnetcdff"],
    r"omp\.h|omp_lib": ["-fopenmp"],
    r"pthread\.h|thread>": ["-pthread"],
}
# LAPACK and BLAS have no header in Fortran: a letter for the precision, two for the matrix, and the operation.
_LINEAR_ALGEBRA = re.compile(
    r"(?i)\bcall\s+([sdcz](?:(?:ge|gb|gt|sy|he|sp|po|pb|pt|st|tr|or)(?:s[vy]|tr[fis]|ev|ls|m[mv]|qr|sdd)\w?|axpy|scal))\b"
)
_RUNTIMES = {"c++": ["-lstdc++"], "fortran": ["-lgfortran"]}
_DEFINES_MODULE = re.compile(r"^[ \t]*module[ \t]+(?!procedure\b)(\w+)", re.M | re.I)
_USES_MODULE = re.compile(r"^[ \t]*use\b[ \t:]*(\w+)", re.M | re.I)


def stages(sources: Sources, folder: str, apart: list[str]) -> list[list[list[str]]]:
    """Groups of commands. Those of one group may run at the same time, and each may fail without ending the build.

    It may use all the repository's code but that of the folders `apart`, which are built by themselves.
    """
    others = [other for other in apart if not is_in(f"{folder}/", other)]
    usable = [file for file in sources.code if not is_check(file) and not any(is_in(file, each) for each in others)]
    inside = [file for file in usable if is_in(file, folder)]
    mains = [file for file in inside if file in sources.mains and not is_foreign(file)]
    mains = ([file for file in mains if not is_example(file)] or mains)[:MAX_PROGRAMS]
    shared = [file for file in usable if apart and not any(is_in(file, each) for each in apart)]
    parts = [file for file in dict.fromkeys(inside + shared) if file not in sources.mains]
    if not mains or len(parts) > MAX_SOURCES:
        return []
    texts = {file: sources.text(file) for file in (*parts, *mains)}
    included = " ".join(line for text in texts.values() for line in re.findall(r"(?m)^\s*(?:#\s*include|use ).*", text))
    libraries = [flag for header, flags in _LIBRARIES.items() if re.search(header, included) for flag in flags]
    libraries += _linear_algebra("\n".join(texts.values()))
    options = ["-O2", *_include_folders(sources, others), *(flag for flag in libraries if not flag.startswith("-l"))]
    objects = {file: f"{_OBJECTS}/part{number}.o" for number, file in enumerate(parts)}
    compiling = [
        [[*_compiler(file), *options, "-c", f"./{file}", "-o", objects[file]] for file in layer]
        for layer in _in_module_order(parts, texts)
    ]
    runtimes = sorted({flag for file in parts for flag in _RUNTIMES.get(dialect_of(file) or "", ())})
    linked = [*([_ARCHIVE] if parts else []), *libraries, *runtimes, "-lm"]
    linking = [[*_compiler(file), *options, f"./{file}", "-o", f"./{_program_of(file)}", *linked] for file in mains]
    # One by one, since `ar` gives up at an object that did not compile.
    archiving = [[["ar", "rcs", _ARCHIVE, name]] for name in objects.values()]
    return [[["rm", "-rf", _OBJECTS]], [["mkdir", _OBJECTS]], *compiling, *archiving, linking]


def _linear_algebra(code: str) -> list[str]:
    """Many programs bring their own copies of the routines."""
    own = {name.lower() for name in re.findall(r"(?i)\bsubroutine\s+(\w+)", code)}
    called = {name.lower() for name in _LINEAR_ALGEBRA.findall(re.sub(r"(?m)!.*|^[cC*]\s.*", "", code))}
    return ["-llapack", "-lblas"] if called - own else []


def _compiler(file: str) -> list[str]:
    dialect = dialect_of(file) or "c"
    return [COMPILERS[dialect], *(["-J", _OBJECTS, "-ffree-line-length-none"] if dialect == "fortran" else [])]


def _program_of(main: str) -> str:
    return posixpath.splitext(main)[0]


def _include_folders(sources: Sources, others: list[str]) -> list[str]:
    headers = [file for file in sources.files if file.endswith(_HEADERS) and not is_check(file)]
    headers.sort(key=lambda file: any(is_in(file, other) for other in others))
    folders = list(map(posixpath.dirname, headers))
    tops = [match[0] for folder in folders if (match := re.match(r"(?:.*/)?include(?=/)", folder))]
    # A folder below `include` is reached by its name, and may hold a header such as time.h.
    plain = [folder for folder in folders if "include/" not in folder]
    return [f"-I./{folder}" for folder in dict.fromkeys(["", *tops, *plain])][:50]


def _in_module_order(files: list[str], texts: dict[str, str]) -> Iterator[list[str]]:
    """A Fortran file can be compiled only after the modules that it uses."""
    fortran = {file: texts[file] for file in files if dialect_of(file) == "fortran"}
    homes = {name.lower(): file for file, text in fortran.items() for name in _DEFINES_MODULE.findall(text)}
    needs = {file: {homes.get(name.lower()) for name in _USES_MODULE.findall(fortran.get(file, ""))} for file in files}
    waiting = list(files)
    while waiting:
        ready = [file for file in waiting if not (needs[file] - {file}).intersection(waiting)] or waiting
        yield ready
        waiting = [file for file in waiting if file not in ready]
