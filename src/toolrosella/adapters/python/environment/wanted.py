"""What to ask for: that which the project requires, and that which its evidence imports where it is cheap."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal

from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from toolrosella import rules
from toolrosella.adapters.python.environment import names
from toolrosella.adapters.python.environment.backends import optional_back_ends
from toolrosella.adapters.python.environment.declared import Declared
from toolrosella.packages.failures import failure
from toolrosella.repository.packaging.files import Files
from toolrosella.repository.packaging.requirements import name_of, parse
from toolrosella.toolkit.findings import CodeReport
from toolrosella.toolkit.hints import Hints

MAX_IMPORTED = 40
_CHOICES: dict[str, float] = rules.values("python_environments", "choices")
_USUAL_EXTRAS = re.compile(r"tests?|testing|recommended|default")
# A script's functions are lifted out of their user interface.
_LIFTED_AWAY = ("streamlit", "PyQt5", "PyQt6", "PySide2", "PySide6", "wx")
_PYTEST_CONFIGS = ("pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini")


@dataclass(frozen=True)
class Wanted:
    name: str
    specifier: str = ""
    extras: tuple[str, ...] = ()
    required: bool = False
    origin: Literal["declared", "hint", "guess", "ours"] = "declared"
    module: str = ""  # the import that a guess is for
    address: str = ""  # where the repository says to get it, in place of the index
    is_rare: bool = False  # too little needs it to wait for a build

    def __str__(self) -> str:
        return self.name + (f"[{','.join(self.extras)}]" if self.extras else "") + self.specifier


def wish_for(requirement: Requirement, *, required: bool = False) -> Wanted:
    name = name_of(requirement)
    if meant := names.curated().misnamed.get(name):
        return Wanted(meant, required=required)
    extras = tuple(sorted(requirement.extras))
    return Wanted(name, str(requirement.specifier), extras, required, address=requirement.url or "")


def hinted(lines: list[str]) -> list[Requirement]:
    """Requirements that a hints file gives."""
    found = [parse(line) for line in lines]
    for line, requirement in zip(lines, found, strict=True):
        if requirement is None or requirement.url:
            advice = 'Write a name on the package index, with versions if you like: "numpy<2".'
            raise failure("unresolvable", f"The hint {line!r} is not a requirement.", hint=advice)
    return list(filter(None, found))


def applicable(requirements: list[Requirement], markers: dict[str, str], extra: str = "") -> list[Requirement]:
    def holds(requirement: Requirement) -> bool:
        try:
            return not requirement.marker or requirement.marker.evaluate(markers | {"extra": extra})
        except (UndefinedComparison, UndefinedEnvironmentName):
            return False

    return [requirement for requirement in requirements if holds(requirement)]


def is_listed_by(hints: list[str], name: str) -> bool:
    return "*" in hints or any(name_of(requirement) == name for requirement in map(parse, hints) if requirement)


@dataclass(frozen=True)
class Requirements:
    """What a repository needs on one interpreter."""

    report: CodeReport
    declared: Declared
    hints: Hints
    markers: dict[str, str]

    def required(self) -> list[Wanted]:
        extras = [requirement for extra in self.hints.extras for requirement in self._extra(extra)]
        found = applicable(self.declared.required, self.markers) or self._listed_and_used()
        wishes = [wish_for(requirement, required=True) for requirement in found + extras]
        return self._as_hinted([wish for wish in wishes if not names.is_development(wish.name) or self._uses(wish)])

    def binding(self) -> list[Wanted]:
        """What the choice of a Python must allow for."""
        pinned = [wish_for(requirement, required=True).name for requirement in hinted(self.hints.pins)]
        bound = names.curated().frameworks.union(pinned)
        imported = [replace(wish, required=True) for wish in self._imported() if wish.name in bound]
        return self.required() + imported

    def all(self, files: Files) -> list[Wanted]:
        """The most binding first. `files` are the project's."""
        required = self.required()
        optional: dict[str, Wanted] = {}
        for wish in (*self._for_tests(files), *self._imported(), *self._listed_and_cheap(), *self._usual()):
            optional.setdefault(wish.name, wish)
        others = [name for name in self.hints.together_with if not name.startswith("r-")]
        asked = [self._asked(requirement) for requirement in hinted(self.hints.packages + others)]
        taken = {wish.name for wish in required + asked} | self.back_ends()
        return required + asked + self._as_hinted([wish for wish in optional.values() if wish.name not in taken])

    def back_ends(self) -> set[str]:
        """The distributions that would change what the library's calls do, and that no one has asked for."""
        required = [wish.name for wish in self.required()]
        imported = {module for part in self.report.modules for module in part.imports}
        modules = optional_back_ends(self.report, {module for module in imported if names.among(module, required)})
        return {wish.name for wish in map(self.for_import, modules) if wish}

    def preferred(self) -> dict[str, str]:
        """Versions that the authors are known to have used."""
        pinned = {
            name_of(requirement): specifier.version
            for requirement in self.declared.listed
            for specifier in requirement.specifier
            if specifier.operator == "==" and "*" not in specifier.version
        }
        versions = (self.declared.locked | pinned).items()
        return {name: version for name, version in versions if not is_listed_by(self.hints.relax, name)}

    def conda(self) -> list[str]:
        """What its modules import of its conda environment, where that is all that it declares and PyPI may lack it."""
        if self.declared.required:
            return []
        imported = {module for part in self.report.modules for module in part.imports if not self.for_import(module)}
        declared: dict[str, str] = {canonicalize_name(name): name for name in self.declared.conda}
        found = (names.among(module, declared) for module in sorted(imported))
        return [declared[name] for name in found if name and not is_listed_by(self.hints.drop, name)]

    def for_import(self, module: str) -> Wanted | None:
        """The distribution that the repository declares for an import path, else a curated guess."""
        known = {name_of(requirement): requirement for requirement in reversed(self.declared.everything())}
        name = names.among(module, known.keys() - self.own())
        if not name:
            guess = names.guess(module)
            specifier = names.curated().versions.get(module.partition(".")[0], "")
            return Wanted(guess, specifier, origin="guess", module=module) if guess not in ("", *self.own()) else None
        wish = wish_for(known[name])
        # An exact version in a file for the docs or for CI says little about what the code needs.
        return replace(wish, specifier="") if "==" in wish.specifier else wish

    def own(self) -> set[str]:
        siblings = [] if self.hints.subfolder else self.declared.siblings
        return {str(canonicalize_name(name)) for name in (self.report.distribution, *siblings)} - {""}

    def _as_hinted(self, wishes: list[Wanted]) -> list[Wanted]:
        kept = (wish for wish in wishes if wish.name not in self.own() and not names.is_standard(wish.name))
        kept = (wish for wish in kept if not is_listed_by(self.hints.drop, wish.name))
        return [replace(wish, specifier="") if is_listed_by(self.hints.relax, wish.name) else wish for wish in kept]

    def _asked(self, requirement: Requirement) -> Wanted:
        return replace(wish_for(requirement), origin="hint")

    def _counts(self) -> tuple[Counter[str], int]:
        """How many files import each outside module, and how many files there are."""
        by_file: dict[str, set[str]] = {}
        for file, imports in ((part.file, part.imports) for part in self.report.modules):
            by_file.setdefault(file, set()).update(imports)
        for evidence in self.report.evidence:
            by_file.setdefault(evidence.file, set()).update(evidence.imports)
        return Counter(module for imports in by_file.values() for module in sorted(imports)), len(by_file)

    def _uses(self, wish: Wanted) -> bool:
        imported = {module for part in self.report.modules for module in part.imports}
        return any(names.among(module, [wish.name]) for module in imported)

    def _listed(self) -> list[Requirement]:
        """What a requirements file or the like lists, where the packaging files do not say."""
        is_said = self.declared.required or (self.declared.is_complete and not self._is_loose())
        return [] if is_said else applicable(self.declared.listed, self.markers)

    def _listed_and_used(self) -> list[Requirement]:
        """Such files often list more than the code needs. This part is worth insisting on."""
        meant = {name_of(requirement): wish_for(requirement).name for requirement in self._listed()}
        used = {names.among(module, meant) for module in self._counts()[0]} | names.curated().backends
        return [one for one in self._listed() if name_of(one) in used or meant[name_of(one)] != name_of(one)]

    def _listed_and_cheap(self) -> list[Wanted]:
        wishes = [replace(wish_for(requirement), is_rare=True) for requirement in self._listed()]
        return [wish for wish in wishes if _is_worth(wish.name, 0)] if len(wishes) <= _CHOICES["frozen_list"] else []

    def _imported(self) -> list[Wanted]:
        counts, total = self._counts()
        has_distutils = int(self.markers["python_version"].split(".")[1]) < 12
        for module in (*(["distutils"] if has_distutils else []), *(_LIFTED_AWAY if self._is_loose() else ())):
            counts.pop(module, None)
        library = [part.imports for part in self.report.modules if part.imports and part.role != "script"]
        in_library = Counter(module for imports in library for module in set(imports))
        found = (
            (self.for_import(module), max(count / total, in_library[module] / max(len(library), 1)))
            for module, count in counts.most_common(10 * MAX_IMPORTED)
        )
        shares = [(wish, share) for wish, share in found if wish and _is_worth(wish.name, share)]
        return [replace(wish, is_rare=share < _CHOICES["bulky_share"]) for wish, share in shares[:MAX_IMPORTED]]

    def _usual(self) -> list[Wanted]:
        """Extras that its tests assume, for what they import only by name or through another library."""
        extras = (name for name in self.declared.extras if _USUAL_EXTRAS.fullmatch(name))
        wishes = (wish_for(requirement) for name in extras for requirement in self._extra(name))
        return [replace(w, specifier="", is_rare=True) for w in wishes if _is_worth(w.name, 0) and self._has_tests()]

    def _extra(self, name: str, depth: int = 0) -> list[Requirement]:
        group = next((g for key, g in self.declared.extras.items() if _same_extra(key, name)), [])
        found = applicable(group, self.markers, name)
        inner = [extra for r in found if name_of(r) in self.own() and depth < 2 for extra in sorted(r.extras)[:20]]
        return found + [requirement for extra in inner for requirement in self._extra(extra, depth + 1)]

    def _is_loose(self) -> bool:
        return self.report.is_loose

    def _has_tests(self) -> bool:
        return any(evidence.kind == "test" for evidence in self.report.evidence)

    def _for_tests(self, files: Files) -> list[Wanted]:
        if not self._has_tests():
            return []
        config = "\n".join(files.text(name) for name in _PYTEST_CONFIGS)
        plugins = rules.matching("python_environments", "pytest_options", config)
        declared = (name_of(requirement) for requirement in applicable(self.declared.everything(), self.markers))
        plugins += [name for name in declared if name.startswith("pytest-") and not names.is_development(name)]
        return [Wanted("pytest", ">=6", origin="ours"), *(Wanted(name, origin="ours") for name in plugins)]


def _same_extra(one: str, other: str) -> bool:
    return canonicalize_name(one) == canonicalize_name(other)


def _is_worth(name: str, share: float) -> bool:
    if name in names.curated().frameworks:
        return share >= _CHOICES["framework_share"]
    return not names.is_development(name) and (name not in names.curated().bulky or share >= _CHOICES["bulky_share"])
