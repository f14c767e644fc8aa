"""Rules for what the code expects of the machine, and for requirements that cannot be met."""

from toolrosella import rules
from toolrosella.adapters.python.diagnosis.case import Case, Symptom
from toolrosella.packages.system import missing_from_system
from toolrosella.toolkit.hints import Fix, Hints

_HEADLESS = {"opencv-python": "opencv-python-headless", "opencv-contrib-python": "opencv-contrib-python-headless"}
_MISSING_PROGRAM = (
    r"([\w.+-]+): (?:command )?not found|make: ([\w.+-]+): No such|No such file or directory: '([\w+-]+)'"
)


def system_library(case: Case, symptom: Symptom) -> Fix | None:
    if symptom.problem.kind != "system_library" or not symptom.is_widespread:
        return None
    for usual, headless in _HEADLESS.items():
        if case.version_of(usual) and symptom.search(r"libGL\.|libgthread|libglib|libSM\.|libxcb"):
            reason = f"{usual} needs the libraries of a desktop, and {headless} does not."
            return Fix(reason=reason, hints=Hints(drop=[usual], packages=[headless]))
    packages = [need.conda for need in missing_from_system(symptom.text) if need.conda not in case.job.hints.conda]
    if not packages or not case.conda_may_have(packages):
        return None
    return Fix(reason=f"This machine lacks {', '.join(packages)}, which conda-forge has.", hints=Hints(conda=packages))


def program(case: Case, symptom: Symptom) -> Fix | None:
    """One that the code starts, if it is well known or the repository's conda environment has it."""
    match = symptom.search(_MISSING_PROGRAM)
    name = next(filter(None, match.groups())) if match else ""
    package = rules.values("python_environments", "programs").get(name) or (
        name if name in case.job.declared.conda else ""
    )
    if not package or not symptom.is_widespread or not case.conda_may_have([package]):
        return None
    return Fix(reason=f"The code runs {name}, which conda-forge has.", hints=Hints(conda=[package]))


def unresolvable(case: Case, symptom: Symptom) -> Fix | None:
    """The build has already relaxed what it could, one requirement at a time."""
    if symptom.problem.kind != "unresolvable" or not symptom.search("No versions of the dependencies fit"):
        return None
    reason = "The declared versions do not fit together, so they are all ignored."
    return Fix(reason=reason, hints=Hints(relax=["*"]))


def variable(case: Case, symptom: Symptom) -> Fix | None:
    """One that the authors set in their CI or tell their readers to set."""
    for name, value in case.job.declared.other_variables.items():
        if len(name) > 3 and symptom.search(
            rf"KeyError: '{name}'|(?i:environment variable|set).*\b{name}\b|\b{name}\b.* set"
        ):
            return Fix(
                reason=f"The code reads {name}, which the repository sets to {value}.", hints=Hints(env={name: value})
            )
    return None
