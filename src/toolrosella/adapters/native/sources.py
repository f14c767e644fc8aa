"""The source files of a native project, and what they show without being compiled."""

import posixpath
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from toolrosella.repository import about, roles
from toolrosella.repository.roles import is_example, is_foreign

Dialect = Literal["c", "c++", "fortran"]

MAX_SCANNED = 3000
MAX_BESIDE_A_PACKAGE = 300  # source files; more is a library whose bindings are the way in, and a long build
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
BUILD_FILES = ("CMakeLists.txt", "meson.build", "configure", "configure.ac", "configure.in", *MAKEFILES)

DIALECTS: dict[str, Dialect] = {
    ".c": "c",
    **dict.fromkeys((".cc", ".cpp", ".cxx", ".c++"), "c++"),
    **dict.fromkeys((".f", ".for", ".f77", ".f90", ".f95", ".f03", ".f08"), "fortran"),
}
_C_MAIN = re.compile(r"^[ \t]*(?:(?:int|void|auto)\s+)?main\s*\(", re.M)
_FORTRAN_MAIN = re.compile(r"^[ \t]*program[ \t]+\w", re.M | re.I)
_FORTRAN_UNIT = re.compile(r"^[ \t]*(?:[a-z][\w*()= ]* )?(?:subroutine|function|module|block *data)\b", re.M | re.I)
_FORTRAN_END = re.compile(r"^[ \t]*end[ \t]*$", re.M | re.I)
_PROGRAM_FOLDERS = ("", "src", "source", "app", "apps", "cli")
_PACKAGING = ("setup.py", "setup.cfg", "pyproject.toml", "DESCRIPTION", "pom.xml", "build.gradle", "PKG-INFO")
_TELLS_TO_BUILD = re.compile(
    r"(?m)(?:^|[;&$`])\s*(?:make\b(?! +(?:sure|it|a|the)\b|.*(?:test|doc|html))|cmake |\./configure|meson )"
)


def dialect_of(file: str) -> Dialect | None:
    suffix = posixpath.splitext(file)[1]
    return "c++" if suffix == ".C" else DIALECTS.get(suffix.lower())


def is_check(file: str) -> bool:
    """A test, a benchmark or a fuzzer: its program is none for users."""
    return not roles.of_file(file).isdisjoint({"test", "benchmark"})


@dataclass(frozen=True)
class Sources:
    root: Path

    @cached_property
    def files(self) -> list[str]:
        """All of the repository's, shallowest first."""
        return list(about.source_files(self.root))

    @cached_property
    def code(self) -> list[str]:
        return [file for file in self.files if dialect_of(file)]

    @cached_property
    def mains(self) -> list[str]:
        return [file for file in self.code[:MAX_SCANNED] if _has_main(file, self.text(file))]

    @cached_property
    def dialects(self) -> set[Dialect]:
        """Without those of tests and examples alone, unless there is nothing else."""
        central = [file for file in self.code if not (is_check(file) or is_example(file))]
        return {dialect for file in central or self.code if (dialect := dialect_of(file))}

    def text(self, file: str) -> str:
        return about.read_text(self.root, file)

    def is_a_project(self) -> bool:
        """False for code that only backs another language's package."""
        if not self.code:
            return False
        is_packaged = any(file in _PACKAGING or file.endswith(".dist-info/WHEEL") for file in self.files)
        if not is_packaged:
            is_alone = not any(file.endswith((".py", ".ipynb", ".R", ".java")) for file in self.files)
            return is_alone or any(not is_check(file) and not is_foreign(file) for file in self.mains)
        if len(self.code) > MAX_BESIDE_A_PACKAGE:
            return False
        readme = about.readme(self.root)
        mains = [file for file in self.mains if not (is_check(file) or is_example(file) or is_foreign(file))]
        if any(_is_run_in(readme, file) for file in mains):
            return True
        builds = [file for file in self.files if posixpath.basename(file) in BUILD_FILES and "doc" not in file]
        tops = {file.partition("/")[0] if "/" in file else "" for file in mains}
        is_shown = any(top in _PROGRAM_FOLDERS or top in readme for top in tops)
        return bool(builds and is_shown and _TELLS_TO_BUILD.search(readme))


def _is_run_in(readme: str, main: str) -> bool:
    """Whether the README starts the program, or compiles its file."""
    name = posixpath.basename(main)
    stem, name = re.escape(posixpath.splitext(name)[0]), re.escape(name)
    return re.search(rf"(?<!\S)\./{stem}(?!\S)|\b(?:gcc|g\+\+|clang|gfortran|ifort) .*\b{name}\b", readme) is not None


def _has_main(file: str, text: str) -> bool:
    if dialect_of(file) != "fortran":
        return "main" in text and _C_MAIN.search(text) is not None
    if _FORTRAN_MAIN.search(text):
        return True
    # The PROGRAM statement may be left out: then the file's first END comes before any other unit.
    end, unit = _FORTRAN_END.search(text), _FORTRAN_UNIT.search(text)
    return end is not None and (unit is None or end.start() < unit.start())
