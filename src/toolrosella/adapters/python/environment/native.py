"""How much compiling a project needs, judged from its files."""

import re
import shutil

from toolrosella import rules
from toolrosella.repository import about, roles
from toolrosella.repository.packaging.files import Files
from toolrosella.sandbox.environment import SYSTEM_PATH

_CHOICES: dict[str, float] = rules.values("python_environments", "choices")
SHORT_SECONDS, BEARABLE_SECONDS = _CHOICES["short_build"], _CHOICES["bearable_build"]
_DECLARES_EXTENSIONS = re.compile(
    r"Extension\b|ext[_-]modules|cythonize|cffi_modules|add_extension|build_ext|numpy\.distutils|mesonpy|maturin"
    r"|scikit[_-]build|skbuild|extension[_-]helpers|(?i:cmake)|setuptools[_-]rust|(?i:[\"']cython\b)"
)
_NOT_BUILT = frozenset({"test", "docs", "example", "benchmark"})
_FORTRAN = (".f", ".f90", ".f95")


def declares_extensions(files: Files) -> bool:
    text = files.text("setup.py") + files.text("pyproject.toml").partition("[project")[0]
    text += "".join(re.findall(r"build-backend.*|ext-modules", files.text("pyproject.toml")))
    return bool(_DECLARES_EXTENSIONS.search(text) or (files.text("CMakeLists.txt") and not files.text("setup.py")))


def build_seconds(files: Files) -> float:
    """A rough estimate, which is 0 for pure Python."""
    if not declares_extensions(files):
        return 0.0
    costs = rules.group("python_environments", "compile_seconds").values()
    total, needs_fortran = 0.0, False
    for file in about.source_files(files.source):
        cost = next((rule.value for rule in costs if rule.search(file)), None)
        if cost and _NOT_BUILT.isdisjoint(roles.of_place(file)):
            total += cost[0] + cost[1] * (files.source / file).stat().st_size / 1e6
            needs_fortran |= file.lower().endswith(_FORTRAN)
    lacks_compiler = needs_fortran and not shutil.which("gfortran", path=SYSTEM_PATH)
    return total + _CHOICES["fetching_a_compiler"] if lacks_compiler else total
