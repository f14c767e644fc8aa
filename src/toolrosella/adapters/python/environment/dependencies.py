"""Everything that goes into the environment besides the project."""

import copy
from dataclasses import dataclass, field
from pathlib import Path

from toolrosella.adapters.python.environment import building, frameworks, names
from toolrosella.adapters.python.environment.base import BasePython
from toolrosella.adapters.python.environment.building import BuiltWheel
from toolrosella.adapters.python.environment.frameworks import Swaps
from toolrosella.adapters.python.environment.job import BuildJob
from toolrosella.adapters.python.environment.project import ProvidedProject, base_for
from toolrosella.adapters.python.environment.releases import Release
from toolrosella.adapters.python.environment.resolution import Resolution, Resolver
from toolrosella.adapters.python.environment.wanted import Wanted
from toolrosella.packages import channels, conda, uv
from toolrosella.packages.failures import advice
from toolrosella.repository.packaging.project import read_core_metadata
from toolrosella.toolkit.findings import Problem, StageError


@dataclass
class Dependencies:
    base: BasePython
    pins: list[uv.Pin] = field(default_factory=list)  # wheels on the index
    built: list[BuiltWheel] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    substitutes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    off_date: list[str] = field(default_factory=list)


def choose(job: BuildJob, project: ProvidedProject) -> Dependencies:
    job.context.progress("environment", "resolving the dependencies")
    return _Chooser(job, project).choose()


class _Chooser:
    def __init__(self, job: BuildJob, project: ProvidedProject) -> None:
        self._job, self._project = job, project
        self._minor = project.base.interpreter.minor
        self._found = Dependencies(project.base)
        self._built: dict[str, BuiltWheel] = {}
        declared = copy.deepcopy(job.declared)
        if project.metadata:
            read_core_metadata(project.metadata, declared, built=True)
        self._needs = job.needs(self._minor, declared)
        self._wishes = [wish for wish in self._needs.all(job.files) if self._is_on_index(wish)]

    def choose(self) -> Dependencies:
        found = self._found
        self._add_conda(self._needs.conda(), "the repository's conda environment has")
        swaps = Swaps()
        resolution = self._resolve(swaps)
        if self._add_conda(self._on_conda(resolution), "the package index has no usable wheel of"):
            resolution = self._resolve(swaps)
        if swaps_for_cpu := frameworks.cpu_swaps(self._job, self._minor, resolution):
            self._add_conda(swaps_for_cpu.conda, "there is no GPU here for the usual build of")
            resolution = self._resolve(swaps_for_cpu)
            found.notes += swaps_for_cpu.notes
        self._take(resolution)
        return found

    def _is_on_index(self, wish: Wanted) -> bool:
        """A requirement with an address may be anybody's name on the index."""
        if not wish.address:
            return True
        is_known = names.is_well_known(wish.name)
        outcome = "its release on the index stands in" if is_known else "it was left out; hint `packages` to add it"
        said = self._found.substitutes if wish.required else self._found.notes
        said.append(f"{wish.name} is declared by an address, which is not followed, so {outcome}.")
        return is_known

    def _resolve(self, swaps: Swaps) -> Resolution:
        terms, base = self._job.terms(self._minor), self._found.base
        in_conda = base.distributions()
        asked_of_conda = {names.conda_name_in(spec) for spec in base.conda_specs}
        # conda-forge's solver has already fitted the rest to a project that it provides.
        is_whole = self._project.way == "conda"
        terms.provided |= {name for name in in_conda if is_whole or {name, names.to_conda(name)} & asked_of_conda}
        terms.provided |= swaps.excluded | ({self._project.name} - {""})
        terms.preferred |= in_conda
        if not base.conda_as_of:
            # Or the date would put an older NumPy in front of the one that conda's extensions were built for.
            terms.later |= dict.fromkeys(in_conda, "")
        terms.overrides |= swaps.overrides
        terms.later |= dict.fromkeys(swaps.overrides, "")
        return Resolver(self._job.context, self._job.catalog, terms, self._build).resolve(self._wishes + swaps.wishes)

    def _build(self, release: Release, compile_native: bool) -> Path | None:
        try:
            built = building.build_release(self._job, self._found.base, release, compile_native)
        except StageError as error:
            if error.problem.kind in ("index_unreachable", "resources"):
                raise
            self._found.problems += [error.problem] if compile_native else []
            return None
        if built is None or built.name != release.name:
            return None
        self._built[built.name] = built
        return built.wheel

    def _on_conda(self, resolution: Resolution) -> list[str]:
        """A name on conda-forge is as little an identity as one on PyPI, but it is a reviewed one."""
        unbuilt = [name for name, reason in resolution.missing.items() if "wheel" in reason]
        declared = [name for name in resolution.missing if name in self._job.declared.conda]
        return [
            names.to_conda(name) for name in dict.fromkeys(unbuilt + declared) if name not in names.curated().desktop
        ]

    def _add_conda(self, specs: list[str], reason: str) -> bool:
        """All of them if possible, else each that can be had."""
        if not specs:
            return False
        try:
            offered = conda.offered(self._job.context, map(names.conda_name_in, specs))
            if not (specs := [spec for spec in specs if names.conda_name_in(spec) in offered]):
                return False
            self._found.base = base_for(self._job, [self._minor], [*self._found.base.conda_specs, *specs])
        except StageError as error:
            if error.problem.kind not in ("unresolvable", "index_unreachable"):
                raise
            is_divisible = len(specs) > 1 and error.problem.kind == "unresolvable" and "GPU" not in reason
            return is_divisible and sum(self._add_conda([spec], reason) for spec in specs) > 0
        listed = ", ".join(map(names.conda_name_in, specs))
        self._found.notes.append(f"Taken from {channels.named()}, since {reason} it: {listed}.")
        return True

    def _take(self, resolution: Resolution) -> None:
        found, in_conda = self._found, self._found.base.distributions()
        for pin in resolution.pins:
            if pin.name in self._built and self._built[pin.name].version == pin.version:
                found.built.append(self._built[pin.name])
            elif in_conda.get(pin.name) != pin.version:
                found.pins.append(pin)
        # Review would otherwise mend a build that conda's package has made needless.
        found.problems = [each for each in found.problems if each.where.partition("==")[0] not in in_conda]
        found.off_date = resolution.off_date
        found.notes += resolution.notes
        found.substitutes += resolution.substitutes
        guesses = [wish for wish in resolution.wishes if wish.origin == "guess"]
        if guesses:
            listed = ", ".join(w.name if w.name == w.module else f"{w.name} (for {w.module})" for w in guesses)
            found.notes.append(f"Imported but not declared, so guessed from the curated map: {listed}.")
        for name, reason in resolution.missing.items():
            message = f"The dependency {name} {reason}, and was left out."
            found.substitutes.append(message)
            found.problems.append(
                Problem(
                    stage="environment", kind="unresolvable", message=message, where=name, hint=advice("unresolvable")
                )
            )
