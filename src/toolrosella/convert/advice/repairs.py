"""A model's plan for a repair, and how much of it may be followed.

Text in a repository can steer a model, and models make up package names that squatters then register. So a plan
chooses among things that are already known: it cannot bring in a package, an index, a variable or a path of its own.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from toolrosella.convert.advice.additions import Vetted, vet_examples
from toolrosella.convert.advice.code_check import SymbolTable
from toolrosella.toolkit.findings import CodeReport

MAX_ITEMS = 20

BUILD_TOOLS = frozenset(
    {"cffi", "cmake", "cython", "flit-core", "hatchling", "meson-python", "ninja", "numpy", "oldest-supported-numpy"}
    | {"pip", "poetry-core", "pybind11", "scikit-build", "scikit-build-core", "setuptools", "setuptools-scm", "wheel"}
)
SYSTEM_PACKAGES = frozenset(
    {"c-compiler", "cxx-compiler", "fortran-compiler", "cmake", "make", "pkg-config", "swig", "boost", "bzip2", "eigen"}
    | {"fftw", "gdal", "geos", "gmp", "graphviz", "gsl", "hdf5", "libblas", "libcurl", "liblapack", "libnetcdf"}
    | {"libxml2", "mpfr", "mpich", "openblas", "openmpi", "openssl", "proj", "suitesparse", "xz", "zlib"}
)
VARIABLES = frozenset(
    {"CUDA_VISIBLE_DEVICES", "JAX_ENABLE_X64", "JAX_PLATFORMS", "KERAS_BACKEND", "KMP_DUPLICATE_LIB_OK", "LC_ALL"}
    | {"MKL_THREADING_LAYER", "MPLBACKEND", "NUMBA_DISABLE_JIT", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"}
    | {"PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION", "PYTHONUTF8", "QT_QPA_PLATFORM", "SDL_VIDEODRIVER"}
    | {"SETUPTOOLS_SCM_PRETEND_VERSION", "SETUPTOOLS_USE_DISTUTILS", "TF_USE_LEGACY_KERAS"}
)
_PLAIN_VALUE = re.compile(r"[A-Za-z0-9_.,-]{0,40}")
_PYTHON = re.compile(r"3\.\d{1,2}")
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")
_CONDA_SPEC = re.compile(r"([a-z0-9-]+)(?:[<>=]=?\d[\d.]*)?")


@dataclass
class Repair:
    reason: str
    python: str = ""
    packages: list[str] = field(default_factory=list)
    pins: list[str] = field(default_factory=list)
    build_packages: list[str] = field(default_factory=list)
    relax: list[str] = field(default_factory=list)
    drop: list[str] = field(default_factory=list)
    conda: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    import_roots: list[str] = field(default_factory=list)
    examples: list[str] = field(default_factory=list)


class RepairRules:
    def __init__(
        self, source: Path, reports: Sequence[CodeReport], table: SymbolTable, installed: Iterable[str]
    ) -> None:
        self._source = source.resolve()
        self._table = table
        self._declared = _names(line for report in reports for line in report.dependencies)
        imported = [name for report in reports for module in report.modules for name in module.imports]
        imported += [name for report in reports for evidence in report.evidence for name in evidence.imports]
        self._known = self._declared | _names(imported) | _names(installed) | BUILD_TOOLS

    def vet(self, plan: Repair, may_set_python: bool, set_variables: Iterable[str]) -> Vetted:
        """What the hints already set stays, since the user may have set it."""
        vetted = Vetted()
        rules: dict[str, Callable[[str], str]] = {
            "packages": self._requirement_fault,
            "pins": self._requirement_fault,
            "build_packages": self._requirement_fault,
            "relax": self._declared_fault,
            "drop": self._declared_fault,
            "conda": _conda_fault,
            "import_roots": self._folder_fault,
        }
        for key, rule in rules.items():
            for item in getattr(plan, key)[:MAX_ITEMS]:
                if vetted.accepts(f"{key} {item!r}", [fault] if (fault := rule(item)) else []):
                    getattr(vetted.hints, key).append(item)
        for name, value in list(plan.env.items())[:MAX_ITEMS]:
            allowed = name in VARIABLES.difference(set_variables) and _PLAIN_VALUE.fullmatch(value)
            if vetted.accepts(f"env {name}", [] if allowed else ["Only an allowed variable, unset, to a plain word."]):
                vetted.hints.env[name] = value
        if plan.python:
            allowed_python = may_set_python and _PYTHON.fullmatch(plan.python)
            if vetted.accepts("python", [] if allowed_python else ["Only as 3.N, and only if no hint has set it."]):
                vetted.hints.python = plan.python
        vet_examples(plan.examples, self._table, vetted)
        return vetted

    def _requirement_fault(self, text: str) -> str:
        try:
            requirement = Requirement(text)
        except InvalidRequirement:
            return "It is not a requirement."
        if requirement.url or requirement.marker or requirement.extras or "===" in text or not text.isprintable():
            return "Only a name and versions are accepted."
        if requirement.name.endswith((".whl", ".zip", ".gz")) or canonicalize_name(requirement.name) not in self._known:
            return "The repository neither declares nor imports this package."
        return ""

    def _declared_fault(self, name: str) -> str:
        return "" if canonicalize_name(name) in self._declared else "It is not the name of a declared requirement."

    def _folder_fault(self, folder: str) -> str:
        plain = re.fullmatch(r"[\w .-]{1,100}(?:/[\w .-]{1,100}){0,8}", folder) and ".." not in folder
        place = (self._source / folder).resolve() if plain else None
        inside = place and place.is_relative_to(self._source) and place.is_dir()
        return "" if inside else "It is not a folder of the repository."


def _conda_fault(spec: str) -> str:
    match = _CONDA_SPEC.fullmatch(spec)
    return "" if match and match[1] in SYSTEM_PACKAGES else f"Only: {', '.join(sorted(SYSTEM_PACKAGES))}."


def _names(requirements: Iterable[str]) -> set[str]:
    return {canonicalize_name(match[0]) for text in requirements if (match := _NAME.match(text))}
