"""What the failures of a Python conversion mean, as changes to its hints."""

from toolrosella.adapters.python.diagnosis import changes, modules, surroundings
from toolrosella.adapters.python.diagnosis.case import Case, Symptom
from toolrosella.adapters.python.diagnosis.neighbours import neighbours
from toolrosella.adapters.python.environment.job import BuildJob
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Problem, StageError
from toolrosella.toolkit.hints import Fix, Hints

__all__ = ["alternatives", "diagnose"]

MAX_PROBLEMS = 3000
# For each problem, the first rule that has an answer gives it.
_RULES = (
    surroundings.system_library,
    surroundings.program,
    surroundings.unresolvable,
    changes.removed_from_python,
    changes.removed_from_package,
    modules.own_module,
    modules.own_data,
    modules.dependency,
    modules.pytest_plugin,
    surroundings.variable,
)


def diagnose(context: Context, report: CodeReport, hints: Hints, problems: list[Problem]) -> list[Fix]:
    """Hints that are not yet given. What stops a whole package from loading is answered first."""
    if any(problem.kind == "source" for problem in problems if problem.stage == "environment"):
        return []  # a mistake in the hints, which is the user's to mend
    case = Case(BuildJob(context, report, hints), problems[:MAX_PROBLEMS])
    fixes: list[Fix] = []
    for symptom in case.symptoms():
        fix = _answer(case, symptom)
        if fix and hints.plus(fix.hints) != hints and not any(_clash(fix.hints, other.hints) for other in fixes):
            fixes.append(fix)
            hints = hints.plus(fix.hints)
    return fixes


def alternatives(context: Context, report: CodeReport, hints: Hints, problem: Problem) -> list[Fix]:
    """What a rule says if much is at stake, and then the neighbours of whatever the traceback puts in doubt."""
    case = Case(BuildJob(context, report, hints), [problem])
    symptom = Symptom(problem, is_fatal=problem.stage != "observe", is_widespread=True)
    try:
        return [*filter(None, [_answer(case, symptom)]), *neighbours(case, symptom)]
    except StageError:  # the index is out of reach
        return []


def _answer(case: Case, symptom: Symptom) -> Fix | None:
    try:
        return next(filter(None, (rule(case, symptom) for rule in _RULES)), None)
    except StageError:  # the index is out of reach
        return None


def _clash(one: Hints, other: Hints) -> bool:
    return any(getattr(one, name) and getattr(other, name) for name in ("python", "as_of", "project"))
