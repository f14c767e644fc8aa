"""The environment stage of a Python conversion."""

import tempfile
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from toolrosella.adapters.python.environment import base, building, dependencies, installation, interpreters, project
from toolrosella.adapters.python.environment.job import BuildJob
from toolrosella.adapters.python.environment.lock import FORMAT, Lock, LockedProject, read_lock
from toolrosella.adapters.python.environment.wheels import WheelBuilder
from toolrosella.evidence.model import Environment
from toolrosella.packages.failures import failure
from toolrosella.packages.shared import seconds_left
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport
from toolrosella.toolkit.hints import Hints


def build(context: Context, report: CodeReport, hints: Hints) -> Environment:
    """Choose an interpreter and packages, install them under the toolkit's folder, and leave a lock there."""
    context.scratch.mkdir(parents=True, exist_ok=True)
    job = BuildJob(context, report, hints)
    own = project.provide(job)
    others = dependencies.choose(job, own)
    built = [*others.built, *filter(None, [own.built])]
    lock = Lock(
        format=FORMAT,
        python=f"3.{others.base.interpreter.minor}",
        project=own.way,
        layout=_layout(job, own),
        as_of=job.as_of,
        packages=[*others.pins, *filter(None, [own.pin])],
        built=[one.recipe for one in built],
        conda=others.base.conda_specs,
        conda_as_of=others.base.conda_as_of,
        variables=job.declared.variables | hints.env,
    )
    environment = installation.install(context, lock, others.base, [one.wheel for one in built])
    notes = [*_guesses(job, lock), *_dates(job, lock, others), *own.notes, *others.substitutes, *others.notes]
    problems = [replace(problem, language="python") for problem in own.problems + others.problems]
    return replace(environment, notes=notes, substitutes=others.substitutes, problems=problems)


def restore(context: Context) -> Environment:
    """Make the environment that the lock in `context.toolkit.folder` records, beside the source that is there.

    Nothing is resolved. The lock may be a stranger's, so what it builds stays out of the shared cache.
    """
    context.scratch.mkdir(parents=True, exist_ok=True)
    lock = read_lock(context.toolkit)
    minor = interpreters.minor_of(lock.python)
    if minor is None:
        raise failure("source", f"The lock names no usable Python: {lock.python!r}.", hint="Convert its source again.")
    ground = base.prepare(context, minor, lock.conda, lock.conda_as_of)
    wheels = []
    for recipe in lock.built:
        context.progress("environment", f"building {recipe.release or 'the project'}")
        tree = building.fetch_release(context, recipe.release)[1] if recipe.release else context.toolkit.source
        builder = WheelBuilder(context, ground, tree, seconds_left(context))
        wheels.append(builder.build(recipe, Path(tempfile.mkdtemp(dir=context.scratch))))
    return installation.install(context, lock, ground, wheels)


def _layout(job: BuildJob, own: project.ProvidedProject) -> LockedProject:
    hinted = [str(PurePosixPath(root)) for root in job.hints.import_roots]
    return LockedProject(
        name=own.name,
        version=own.version,
        packages=job.report.packages,
        import_roots=list(dict.fromkeys([*job.report.import_roots, *hinted])),
        hinted_roots=hinted,
        entry_points=job.report.entry_points,
    )


def _guesses(job: BuildJob, lock: Lock) -> list[str]:
    notes = [f"{name} is malformed, so what it declares was not read." for name in sorted(job.declared.unreadable)]
    if not (job.hints.python or job.declared.requires_python or job.declared.python or job.as_of):
        notes.append(f"The repository names no Python and has no date, so Python {lock.python} was used.")
    if job.unfetched:
        notes.append(f"Python {job.unfetched} could not be fetched from conda-forge, so Python {lock.python} was used.")
    return notes


def _dates(job: BuildJob, lock: Lock, others: dependencies.Dependencies) -> list[str]:
    """Which date was applied, and to what it was not."""
    if not job.as_of or job.context.source.kind == "conda":
        return []
    undated = [pin.name for pin in others.pins if pin.undated]
    if undated and len(undated) == len(others.pins):
        return [f"The package index gives no dates, so packages are the newest that fit Python {lock.python}."]
    notes = [f"Packages are as of {job.terms(others.base.interpreter.minor).as_of}, on Python {lock.python}."]
    if undated:
        notes.append(f"Their index gives no dates, so these are the newest that fit: {', '.join(undated)}.")
    if later := [*others.off_date, *(["conda packages"] if lock.conda and not lock.conda_as_of else [])]:
        notes.append(f"These were allowed a later date: {', '.join(later)}.")
    return notes
