"""Rules for code that was written for another Python, or for other versions of its dependencies."""

import re
from datetime import date, timedelta

from toolrosella import rules
from toolrosella.adapters.python.diagnosis.case import Case, Symptom
from toolrosella.adapters.python.environment import interpreters, names
from toolrosella.guests.protocol.plans import ORIGINALS
from toolrosella.toolkit.hints import Fix, Hints

OLD_BEFORE = "2018"  # or translated from Python 2
MAYBE_OLD_BEFORE = "2021"  # the last commit often touches only the README
STEP_BACK = timedelta(days=2 * 365)
_CHANGED_MODULE = (
    r"cannot import name '\w+' from '([\w.]+)'|module '([\w.]+)' has no attribute|No module named '(\w+)\.[\w.]+'"
)


def removed_from_python(case: Case, symptom: Symptom) -> Fix | None:
    for table, is_removal in (("removed_after", True), ("added_in", False)):
        for version, rule in rules.group("changes", table).items():
            minor = int(version.removeprefix("3."))
            is_wrong = case.minor > minor if is_removal else case.minor < minor
            if is_wrong and (match := symptom.search(rule.pattern)) and _may_move(case, symptom, minor):
                reason = f'"{match[0]}" shows code for Python {version} or {"earlier" if is_removal else "later"}.'
                return Fix(reason=reason, hints=Hints(python=version))
    return None


def removed_from_package(case: Case, symptom: Symptom) -> Fix | None:
    """A pin may cost other tools, which is why review undoes a round that loses any."""
    job = case.job
    is_translated = (job.context.toolkit.folder / ORIGINALS).is_dir()
    is_old = is_translated or "" < job.as_of < (MAYBE_OLD_BEFORE if symptom.is_widespread else OLD_BEFORE)
    groups = ["pins_for_old_code", "pins"] if is_old else ["pins"]
    for pin, rule in (entry for name in groups for entry in rules.group("changes", name).items()):
        if not (match := symptom.search(rule.pattern)):
            continue
        if pin.startswith("setuptools") and not case.version_of("setuptools"):
            return Fix(reason=f"The code needs {pin}, which it does not declare.", hints=Hints(packages=[pin]))
        if case.breaks(pin) and (symptom.is_widespread or not _contradicts_the_authors(case, pin)):
            return Fix(reason=f'"{match[0]}" shows code that needs {pin}.', hints=Hints(pins=[pin]))
    return None


def syntax(case: Case, symptom: Symptom) -> Fix | None:
    """Syntax that this Python lacks. Python 2 is translated elsewhere."""
    newer = next((minor for minor in (interpreters.MOST_TOLERANT, 12, 13) if minor > case.minor), None)
    is_old = symptom.search(r"Missing parentheses in call|multiple exception types|TabError|IndentationError")
    if symptom.problem.kind != "syntax" or not symptom.is_fatal or is_old or not newer:
        return None
    return Fix(reason=f"The code does not parse on Python 3.{case.minor}.", hints=Hints(python=f"3.{newer}"))


def unknown_change(case: Case, symptom: Symptom) -> Fix | None:
    """Something has gone from a dependency, at a time that no table knows."""
    job, match = case.job, symptom.search(_CHANGED_MODULE)
    module = next(filter(None, match.groups())).partition(".")[0] if match else ""
    datable = [pin.name for pin in case.lock.packages if not pin.undated] if case.lock else []
    if not symptom.is_fatal or module in job.report.packages or not (module and names.among(module, datable)):
        return None
    earlier = (date.fromisoformat(job.as_of) if job.as_of else date.today()) - STEP_BACK
    reason = f"The code expects another {module}, so packages from two years earlier are tried."
    return Fix(reason=reason, hints=Hints(as_of=str(earlier)))


def _may_move(case: Case, symptom: Symptom, minor: int) -> bool:
    return symptom.is_widespread and (symptom.is_fatal or interpreters.allows(case.job.declared.requires_python, minor))


def _contradicts_the_authors(case: Case, pin: str) -> bool:
    """Whether the repository is recent enough, or says so, to be meant for the versions that the pin rules out.

    One stale example in a living project is no reason to go back.
    """
    name = re.split("[<>=]", pin)[0]
    is_bounded = any(one.name.lower() == name and ">" in str(one.specifier) for one in case.job.declared.required)
    return is_bounded or len(case.job.report.evidence) > 25
