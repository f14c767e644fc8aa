"""The environments next to one that fails, for review to probe."""

from collections.abc import Iterator
from datetime import date, timedelta
from itertools import groupby

from toolrosella.adapters.python.diagnosis.case import Case, Symptom
from toolrosella.adapters.python.diagnosis.suspects import suspects_of
from toolrosella.adapters.python.environment import interpreters
from toolrosella.adapters.python.environment.job import EARLIEST
from toolrosella.adapters.python.environment.releases import series_of
from toolrosella.guests.protocol.plans import OLD_SOURCE
from toolrosella.repository import patching
from toolrosella.toolkit.hints import Fix, Hints

MOST_SUSPECTS = 3
# Code is mostly older than what it meets. The steps double, so that a change of years ago is passed in a few probes.
_STEPS = (-1, -2, 1, -4, -8, 2)
_YEARS_BACK = (1, 3)
# What a move costs, in the same unit as the place of a step among the others.
_LATER_SUSPECT, _UNSUSPECTED_PYTHON, _WHOLE_ENVIRONMENT = 1.5, 4.0, 2.5
_Costed = Iterator[tuple[float, Fix]]


def neighbours(case: Case, symptom: Symptom) -> list[Fix]:
    """The cheapest and likeliest first."""
    if _is_on_python_2(case, symptom):
        return []
    suspects = suspects_of(case, symptom)
    found = [*_as_written(case, symptom, suspects.own_files), *_when_it_had_wheels(case, symptom)]
    for rank, name in enumerate(suspects.packages[:MOST_SUSPECTS]):
        found += [(cost + rank * _LATER_SUSPECT, fix) for cost, fix in _releases(case, name)]
    if suspects.interpreter or suspects.packages:
        extra = 0.0 if suspects.interpreter else _UNSUSPECTED_PYTHON
        found += [(cost + extra, fix) for cost, fix in _pythons(case, symptom)]
        found += _dates(case)
    return [fix for _, fix in sorted(found, key=lambda each: each[0])]


def _is_on_python_2(case: Case, symptom: Symptom) -> bool:
    """That has an environment of its own, which no hint of a version moves."""
    return f"/{OLD_SOURCE}/" in symptom.text or bool(symptom.search(r"/python2\.7/|No module named \w"))


def _as_written(case: Case, symptom: Symptom, files: list[str]) -> _Costed:
    changed = patching.mended_files(case.job.context.toolkit).intersection(files)
    if changed and symptom.problem.stage != "observe":
        yield -1, Fix(reason=f"{min(changed)} loads only as its authors wrote it.", hints=Hints(as_written=True))


def _releases(case: Case, name: str) -> _Costed:
    """A pin brings the package's family along, and another Python if that has its wheels."""
    if (installed := case.version_of(name)) is None:
        return
    usable = (each.version for each in case.job.catalog.releases(name) if not each.version.is_prerelease)
    series = [key for key, _ in groupby(sorted({*usable, installed}), series_of)]
    here = series.index(series_of(installed))
    for cost, step in enumerate(_STEPS):
        if 0 <= here + step < len(series):
            bound = ".".join(map(str, series[here + step + (step < 0)]))
            pin = f"{name}{'<' if step < 0 else '>='}{bound}"
            yield (
                cost,
                Fix(reason=f"The code failed with {name} {installed}, so {pin} was taken.", hints=Hints(pins=[pin])),
            )


def _pythons(case: Case, symptom: Symptom) -> _Costed:
    """One that is installed comes first. What does not parse is newer, since Python 2 has been translated."""
    is_syntax, is_build = symptom.problem.kind == "syntax", symptom.problem.stage == "environment"
    if is_syntax and symptom.search(r"Missing parentheses in call|multiple exception types|TabError|IndentationError"):
        return
    steps = [interpreters.MOST_TOLERANT - case.minor, 1, 2, 4] if is_syntax else _STEPS
    minors = dict.fromkeys(case.minor + step for step in steps if step > 0 or not is_syntax)
    for cost, minor in enumerate(each for each in minors if interpreters.exists(each)):
        hints = Hints(python=f"3.{minor}", project="source" if is_build and not symptom.problem.where else "")
        reason = f"The code failed on Python 3.{case.minor}, so 3.{minor} was taken."
        yield cost + (0.5 if interpreters.installed(minor) else 2.0), Fix(reason=reason, hints=hints)


def _dates(case: Case) -> _Costed:
    """For a fault that lies between several packages, or in one that the traceback does not show."""
    now = date.fromisoformat(case.job.as_of) if case.job.as_of else date.today()
    is_datable = case.lock is None or not all(pin.undated for pin in case.lock.packages)
    for years in _YEARS_BACK if is_datable and str(now) > EARLIEST else ():
        earlier = max(str(now - timedelta(days=365 * years)), EARLIEST)
        reason = f"The code failed with the packages of {now}, so those of {earlier} were taken."
        yield _WHOLE_ENVIRONMENT + years, Fix(reason=reason, hints=Hints(as_of=earlier))


def _when_it_had_wheels(case: Case, symptom: Symptom) -> _Costed:
    """A dependency that could be neither built nor had from conda-forge may have got wheels since."""
    job, missing = case.job, symptom.search(r"No module named '(\w+)'")
    if not job.as_of or not missing or not (wish := job.needs(case.minor).for_import(missing[1])):
        return
    if dates := [each.date for each in job.catalog.releases(wish.name) if each.date > job.as_of and each.fits_any()]:
        reason = f"{wish.name} has wheels only from {min(dates)}, so the packages of that time are taken."
        yield _WHOLE_ENVIRONMENT, Fix(reason=reason, hints=Hints(as_of=min(dates)))
