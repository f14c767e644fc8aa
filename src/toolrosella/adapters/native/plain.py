"""Build with the compilers alone: for code with no build file, or with one that only works for its authors."""

import posixpath
import re
from collections.abc import Iterator

from toolrosella.adapters.native.sources import Sources, dialect_of, is_check
from toolrosella.adapters.native.systems import BUILD_FOLDER
from toolrosella.adapters.native.toolchain import COMPILERS
from toolrosella.repository.roles import is_example, is_foreign

MAX_SOURCES = 400
MAX_PROGRAMS = 24

_ARCHIVE = f"{BUILD_FOLDER}/libown.a"
_HEADERS = (".h", ".hh", ".hpp", ".hxx", ".inc")
_LIBRARIES = {
    r"zlib\.h": ["-lz"],
    r"bzlib\.h": ["-lbz2"],
    r"lzma\.h": ["-llzma"],
    r"gsl/": ["-lgsl", "-lgslcblas"],
    r"fftw3": ["-lfftw3"],
    r"gmp\.h": ["-lgmp"],
    r"netcdf\.h": ["-lnetcdf"],
    r"omp\.h|omp_lib": ["-fopenmp"],
    r"pthread\.h|thread>": ["-pthread"],
}
_RUNTIMES = {"c++": ["-lstdc++"], "fortran": ["-lgfortran"]}
_DEFINES_MODULE = re.compile(r"^[ \t]*module[ \t]+(?!procedure\b)(\w+)", re.M | re.I)
_USES_MODULE = re.compile(r"^[ \t]*use\b[ \t:]*(\w+)", re.M | re.I)


def stages(sources: Sources, subfolder: str) -> list[list[list[str]]]:
    """Groups of commands. Those of one group may run at the same time, and each may fail without ending the build."""
    inside = [file for file in sources.code if file.startswith(posixpath.join(subfolder, "")) and not is_check(file)]
    mains = [file for file in inside if file in sources.mains and not is_foreign(file)]
    mains = ([file for file in mains if not is_example(file)] or mains)[:MAX_PROGRAMS]
    parts = [file for file in inside if file not in sources.mains]
    if not mains or len(parts) > MAX_SOURCES:
        return []
    texts = {file: sources.text(file) for file in (*parts, *mains)}
    included = " ".join(line for text in texts.values() for line in re.findall(r"(?m)^\s*(?:#\s*include|use ).*", text))
    libraries = [flag for header, flags in _LIBRARIES.items() if re.search(header, included) for flag in flags]
    options = ["-O2", *_include_folders(sources), *(flag for flag in libraries if not flag.startswith("-l"))]
    objects = {file: f"{BUILD_FOLDER}/part{number}.o" for number, file in enumerate(parts)}
    compiling = [
        [[*_compiler(file), *options, "-c", f"./{file}", "-o", objects[file]] for file in layer]
        for layer in _in_module_order(parts, texts)
    ]
    runtimes = sorted({flag for file in parts for flag in _RUNTIMES.get(dialect_of(file) or "", ())})
    linked = [*([_ARCHIVE] if parts else []), *libraries, *runtimes, "-lm"]
    linking = [[*_compiler(file), *options, f"./{file}", "-o", f"./{_program_of(file)}", *linked] for file in mains]
    # One by one, since `ar` gives up at an object that did not compile.
    archiving = [[["ar", "rcs", _ARCHIVE, name]] for name in objects.values()]
    return [[["mkdir", "-p", BUILD_FOLDER]], *compiling, *archiving, linking]


def _compiler(file: str) -> list[str]:
    dialect = dialect_of(file) or "c"
    return [COMPILERS[dialect], *(["-J", BUILD_FOLDER, "-ffree-line-length-none"] if dialect == "fortran" else [])]


def _program_of(main: str) -> str:
    return posixpath.splitext(main)[0]


def _include_folders(sources: Sources) -> list[str]:
    folders = [posixpath.dirname(file) for file in sources.files if file.endswith(_HEADERS) and not is_check(file)]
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
