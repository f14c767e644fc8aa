"""Which distribution an import name means.

A name is not an identity: anyone may own `utils` on PyPI. So an import leads to a distribution only through the
repository's own declarations or the curated map in rules/distributions.toml.
"""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

from packaging.utils import canonicalize_name

from toolrosella import rules

_DEVELOPMENT_FAMILIES = re.compile(r"(types|flake8|sphinx(contrib|ext)?|mkdocs\w*|jupyter(lab)?)-.*|.*-(stubs|theme)")
_BACKPORTS = ("contextvars", "dataclasses")


@dataclass(frozen=True)
class Curated:
    imports: dict[str, str]
    versions: dict[str, str]
    same_name: frozenset[str]
    development: frozenset[str]
    pytest_plugins: frozenset[str]
    desktop: frozenset[str]
    frameworks: frozenset[str]
    bulky: frozenset[str]
    backends: frozenset[str]
    conda_imports: dict[str, str]
    conda_names: dict[str, str]
    misnamed: dict[str, str]
    families: dict[str, str]


@cache
def curated() -> Curated:
    data = rules.data("distributions")
    lists: dict[str, Any] = {key: frozenset(value.split()) for key, value in data.items() if isinstance(value, str)}
    return Curated(**data | lists)


def is_well_known(distribution: str) -> bool:
    return distribution in curated().same_name or distribution in curated().imports.values()


def is_development(distribution: str) -> bool:
    if distribution.startswith("pytest-"):
        return distribution.removeprefix("pytest-") not in curated().pytest_plugins
    return distribution in curated().development or bool(_DEVELOPMENT_FAMILIES.fullmatch(distribution))


def is_standard(distribution: str) -> bool:
    """People list `random` or `tkinter` as requirements, and on the index those names are anybody's."""
    return distribution in sys.stdlib_module_names and distribution not in _BACKPORTS


def guess(module: str) -> str:
    """The curated distribution of an import path, or nothing."""
    top = module.partition(".")[0]
    known = curated().imports.get(".".join(module.split(".")[:2])) or curated().imports.get(top)
    name = top.lower().replace("_", "-")
    return known or (name if name in curated().same_name else "")


def among(module: str, distributions: Iterable[str]) -> str:
    """Which of these declared distributions provides an import path, if any seems to."""
    top = canonicalize_name(module.partition(".")[0])
    declared = list(distributions)
    exact = next((name for name in (guess(module), top) if name in declared), "")
    stems = {_stem(top), _stem(guess(module))} - {""}
    return exact or next((name for name in declared if _stem(name) in stems), "")


def from_conda(package: str) -> str:
    """The distribution that a conda package is known to be, or nothing."""
    name = canonicalize_name(package)
    return curated().conda_names.get(name, name if is_well_known(name) else "")


def to_conda(distribution: str) -> str:
    renamed = {"torch": "pytorch", "tables": "pytables", "graphviz": "python-graphviz", "igraph": "python-igraph"}
    return renamed.get(distribution, distribution.removesuffix("-wheel"))


def conda_name_in(spec: str) -> str:
    return re.split(r"[ =<>!~]", spec.strip().rpartition("::")[2])[0].lower()


def _stem(name: str) -> str:
    """A name without what packagers add to it: python-dateutil, PyYAML, umap-learn, tensorflow-gpu."""
    name = re.sub(r"^(python-|py-?(?=\w{3})|scikit-|sk(?=\w{3}))", "", name)
    return re.sub(r"(-(python|py|gpu|cpu|binary|headless|pypi|core|learn|ng|contrib))+$", "", name).replace("-", "")
