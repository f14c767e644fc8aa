"""How much compiling a project needs, judged from its files."""

import re
import shutil
from pathlib import PurePosixPath

from toolrosella.repository import about, roles
from toolrosella.repository.packaging.files import Files
from toolrosella.sandbox.environment import SYSTEM_PATH

SHORT_SECONDS = 30
BEARABLE_SECONDS = 180  # sooner this than conda-forge, which is large and often behind
_DECLARES_EXTENSIONS = re.compile(
    r"Extension\b|ext[_-]modules|cythonize|cffi_modules|add_extension|build_ext|numpy\.distutils|mesonpy|maturin"
    r"|scikit[_-]build|skbuild|extension[_-]helpers|(?i:cmake)|setuptools[_-]rust|(?i:[\"']cython\b)"
)
_NOT_BUILT = frozenset({"test", "docs", "example", "benchmark"})
_FORTRAN = (".f", ".f90", ".f95")
_FETCHING_A_COMPILER = 60
# Seconds of one core: for a file, and for each megabyte of it.
_COSTS = {
    **dict.fromkeys((".c", *_FORTRAN), (0.15, 12.0)),
    **dict.fromkeys((".cc", ".cpp", ".cxx", ".cu"), (3.0, 30.0)),
    **dict.fromkeys((".pyx", ".i"), (10.0, 400.0)),
    ".rs": (20.0, 100.0),
}


def declares_extensions(files: Files) -> bool:
    text = files.text("setup.py") + files.text("pyproject.toml").partition("[project")[0]
    text += "".join(re.findall(r"build-backend.*|ext-modules", files.text("pyproject.toml")))
    return bool(_DECLARES_EXTENSIONS.search(text) or (files.text("CMakeLists.txt") and not files.text("setup.py")))


def build_seconds(files: Files) -> float:
    """A rough estimate, which is 0 for pure Python."""
    if not declares_extensions(files):
        return 0.0
    total, needs_fortran = 0.0, False
    for file in about.source_files(files.source):
        if (cost := _COSTS.get(PurePosixPath(file).suffix.lower())) and _NOT_BUILT.isdisjoint(roles.of_place(file)):
            total += cost[0] + cost[1] * (files.source / file).stat().st_size / 1e6
            needs_fortran |= file.lower().endswith(_FORTRAN)
    return total + (_FETCHING_A_COMPILER if needs_fortran and not shutil.which("gfortran", path=SYSTEM_PATH) else 0)
