"""Rules for code that was written for another Python, or for other versions of its dependencies."""

import re

from toolrosella import rules
from toolrosella.adapters.python.diagnosis.case import Case, Symptom
from toolrosella.adapters.python.environment import interpreters
from toolrosella.guests.protocol.plans import ORIGINALS
from toolrosella.toolkit.hints import Fix, Hints

OLD_BEFORE = "2018"  # or translated from Python 2
MAYBE_OLD_BEFORE = "2021"  # the last commit often touches only the README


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


def _may_move(case: Case, symptom: Symptom, minor: int) -> bool:
    return symptom.is_widespread and (symptom.is_fatal or interpreters.allows(case.job.declared.requires_python, minor))


def _contradicts_the_authors(case: Case, pin: str) -> bool:
    """Whether the repository is recent enough, or says so, to be meant for the versions that the pin rules out.

    One stale example in a living project is no reason to go back.
    """
    name = re.split("[<>=]", pin)[0]
    is_bounded = any(one.name.lower() == name and ">" in str(one.specifier) for one in case.job.declared.required)
    return is_bounded or len(case.job.report.evidence) > 25
