"""The ways in which the project itself gets into its environment, and the order in which they are tried."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace

from toolrosella.adapters.python.environment import base, building, names, native, published
from toolrosella.adapters.python.environment.base import BasePython
from toolrosella.adapters.python.environment.building import BuiltWheel
from toolrosella.adapters.python.environment.job import BuildJob
from toolrosella.adapters.python.environment.wheels import metadata_of
from toolrosella.evidence.model import ReleaseInstead
from toolrosella.packages import conda, uv
from toolrosella.packages.failures import failure
from toolrosella.packages.shared import seconds_left
from toolrosella.toolkit.findings import Problem, StageError

Way = Literal["source", "wheel", "conda", "path"]

BUILD_SHARE = 0.6  # of the time that is left
_FATAL = ("index_unreachable", "resources", "source")
_GENERATES_FILES = re.compile(
    r"version[_-]file|write_to|\.hooks|[_-]scm|-vcs|versioneer|versioningit|force-include|backend-path|cmdclass"
    r"|dynamic\s*=[^\]]*dependencies|\bbuild\s*=\s*[\"']|tool\.poetry\.build|package[_-]dir\s*=\s*\{\s*[\"']?\w"
)


@dataclass
class ProvidedProject:
    way: Way
    base: BasePython
    name: str = ""
    version: str = ""
    metadata: str = ""  # of its wheel
    pin: uv.Pin | None = None
    built: BuiltWheel | None = None
    notes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)  # of the ways that failed before this one


def provide(job: BuildJob) -> ProvidedProject:
    """By the first way that works. A way that the hints name is the only one."""
    if job.hints.patches and job.hints.project in ("wheel", "conda"):
        raise failure("source", "A published build cannot be patched.", hint='Hint project = "source" or "path".')
    if job.hints.project:
        return _WAYS[job.hints.project](job)
    order, problems = ways(job), []
    for way in order:
        try:
            project = _WAYS[way](job)
            break
        except StageError as error:
            # conda-forge is only a fallback, which many machines cannot reach.
            is_fatal = error.problem.kind in _FATAL and (way, error.problem.kind) != ("conda", "index_unreachable")
            if is_fatal or way == order[-1]:
                raise
            problems += [_with_other_way(job, error.problem)] if way == "source" else []
    for problem in problems:
        project.notes.insert(0, problem.message)
        project.problems += [problem] if project.way == "path" else []
    return project


def ways(job: BuildJob) -> list[Way]:
    source, files = job.context.source, job.files
    if job.hints.patches:
        return ["source", "path"] if _needs_building(job) and not source.wheel_only else ["path"]
    if source.kind == "conda":
        return ["conda"]
    if source.wheel_only:
        return ["wheel", "path"] if source.kind == "pypi" else ["path"]
    if source.kind == "pypi" and (found := job.catalog.releases(source.key.removeprefix("pypi:"))):
        has_wheels = any(release.wheels and str(release.version) == source.version for release in found)
        return ["wheel", "source", "path"] if has_wheels else ["source", "conda", "path"]
    buildable: list[Way] = ["source"] if _needs_building(job) else []
    if not native.declares_extensions(files) or not published.may_be_released(job):
        return [*buildable, "path"]
    seconds = native.build_seconds(files)
    if seconds <= native.SHORT_SECONDS:
        return [*buildable, "wheel", "conda", "path"]
    if seconds <= native.BEARABLE_SECONDS:
        return ["wheel", *buildable, "conda", "path"]
    return ["wheel", "conda", *buildable, "path"]


def _needs_building(job: BuildJob) -> bool:
    """Plain modules with static metadata are the same built or not, and building takes seconds."""
    files = job.files
    if "setup" in files.text("setup.py"):
        return True
    settings = files.text("pyproject.toml") + files.text("setup.cfg")
    return bool(job.report.distribution and (_GENERATES_FILES.search(settings) or native.declares_extensions(files)))


def base_for(job: BuildJob, minors: list[int], specs: list[str]) -> BasePython:
    """On the first of these Pythons for which conda-forge has `specs` and the hinted packages."""
    wanted = list(dict.fromkeys([*specs, *job.hints.conda]))
    if wanted and len(minors) > 1 and base.conda_minor(job.context) is None:
        conda.solve(job.context, wanted)  # fails at once for what no Python can have
    for minor in minors:
        try:
            return base.prepare(job.context, minor, wanted, job.as_of)
        except StageError as error:
            if error.problem.kind != "unresolvable" or minor == minors[-1]:
                raise
    raise AssertionError("There is always a Python to try.")


def _from_source(job: BuildJob) -> ProvidedProject:
    ground = base_for(job, job.minors, [])
    built = building.build_project(job, ground, seconds_left(job.context) * BUILD_SHARE)
    return ProvidedProject("source", ground, built.name, built.version, metadata_of(built.wheel), built=built)


def _from_wheel(job: BuildJob) -> ProvidedProject:
    found = published.find(job)
    if found is None:
        raise _no_release(job, "pypi", "The package index has no wheel of this project that fits this machine.")
    if job.context.source.kind != "pypi":
        raise ReleaseInstead(f"pypi:{found.release.name}=={found.release.version}")
    pin, ground = found.release.pin(), base_for(job, [found.minor], [])
    return ProvidedProject("wheel", ground, pin.name, pin.version, found.metadata, pin=pin)


def _from_conda(job: BuildJob) -> ProvidedProject:
    source = job.context.source
    if source.kind == "conda":
        spec = source.spec.removeprefix("conda:")
        fetched = base.conda_minor(job.context)
        minors = sorted(job.minors, key=lambda minor: minor != fetched)
        return ProvidedProject("conda", base_for(job, minors, [spec]), job.report.distribution, job.version)
    for name in published.possible_names(job)[:1] if published.may_be_released(job) else ():
        known = (names.curated().conda_imports.get(module) for module in job.report.packages)
        package = next(filter(None, known), names.to_conda(name))
        ground = base_for(job, job.minors, [f"{package}=={source.version}" if source.kind == "pypi" else package])
        installed = ground.conda_prefix and ground.interpreter.site_packages(ground.conda_prefix)
        if installed and published.is_release_of(job, name, installed):
            version = ground.conda_versions[package]
            if source.kind != "pypi" and not published.may_stand_in(job, name, version):
                break
            if source.kind != "pypi":
                raise ReleaseInstead(f"conda:{package}=={version}")
            return ProvidedProject(
                "conda", ground, name, version, notes=["conda-forge's build of this release was taken."]
            )
    raise _no_release(job, "conda", "conda-forge has no build of this project.")


def _from_path(job: BuildJob) -> ProvidedProject:
    return ProvidedProject("path", base_for(job, job.minors, []), job.report.distribution, job.version)


def _no_release(job: BuildJob, scheme: str, message: str) -> StageError:
    if job.context.source.kind == "pypi":
        return failure("unresolvable", message, hint="Remove `project` from the hints.")
    name = next(iter(published.possible_names(job)), "NAME")
    message = "No published build is known to be this code, which may be edited, a fork or pinned to a ref."
    hint = (
        f"Remove `project` from the hints to build it, or convert its release: `toolrosella convert {scheme}:{name}`."
    )
    return failure("unresolvable", message, hint=hint)


def _with_other_way(job: BuildJob, problem: Problem) -> Problem:
    if job.context.source.kind == "pypi" or not job.report.distribution or not native.declares_extensions(job.files):
        return problem
    other = f"If it has a release that will do, convert that: `toolrosella convert pypi:{job.report.distribution}`."
    return replace(problem, hint=f"{problem.hint} {other}".strip())


_WAYS: dict[str, Callable[[BuildJob], ProvidedProject]] = {
    "source": _from_source,
    "wheel": _from_wheel,
    "conda": _from_conda,
    "path": _from_path,
}
