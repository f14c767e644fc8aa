"""Rules for imports that fail."""

import posixpath
import re
import sys

from toolrosella import rules
from toolrosella.adapters.python.diagnosis.case import Case, Symptom
from toolrosella.adapters.python.diagnosis.suspects import suspects_of
from toolrosella.adapters.python.environment import names, native, published
from toolrosella.adapters.python.environment.wanted import Wanted, is_listed_by
from toolrosella.repository import about
from toolrosella.toolkit.hints import Fix, Hints

_MISSING = (
    r"No module named '?([\w.]+)",
    r"Missing optional dependency '([\w.-]+)",
    r"could not import '([\w.]+)",
    r"The '([\w.-]+)[^']*' distribution was not found",
    r"No package metadata was found for ([\w.-]+)",
    r"pip install ['\"`]?([A-Za-z][\w.-]*\w)",
    r"(?i)(?:requires?|install|needs?) (?:the )?(?:package |module )?['\"`]?([A-Za-z][\w.-]*\w)",
    r"(?i)['\"`]?([A-Za-z][\w.-]*\w)['\"`]? (?:package |module |library )?(?:is required|is not installed|must be)",
)
_NOT_COMPILED = r"(?i)\b(?:built|build_ext|compiled?|extension modules?|source (?:tree|checkout))\b"


def own_module(case: Case, symptom: Symptom) -> Fix | None:
    """A part of the project is absent: a file that its build writes, or an extension that was not compiled."""
    job, missing = case.job, symptom.search(_MISSING[0])
    if not symptom.is_fatal or symptom.problem.stage != "survey" or not case.lock or job.hints.project:
        return None
    module = missing or symptom.search(r"cannot import name '\w+' from (?:partially initialized module )?'([\w.]+)")
    if not (module[1].partition(".")[0] in job.report.packages if module else symptom.search(_NOT_COMPILED)):
        return None
    is_hard_to_build = native.declares_extensions(job.files) or _has_failed_to_build(case)
    if case.lock.project != "wheel" and is_hard_to_build and published.may_be_released(job) and published.find(job):
        return Fix(
            reason="A part of the project is missing, so its published wheel is tried.", hints=Hints(project="wheel")
        )
    way = "source" if case.lock.project != "source" and job.report.distribution else "path"
    reason = f"A part of the project is missing, so it is {'built' if way == 'source' else 'run in place'} instead."
    return Fix(reason=reason, hints=Hints(project="source" if way == "source" else "path"))


def own_data(case: Case, symptom: Symptom) -> Fix | None:
    """The installed package looks beside itself for a file that only its checkout has."""
    job, match = case.job, symptom.search(r"/lib/python3\.\d+/([^'\"\s]+)(?![^\n]*, line \d)")
    if not match or symptom.problem.kind != "missing_data" or not case.lock or case.lock.project != "source":
        return None
    homes = sorted({posixpath.dirname(place) for place in job.report.packages.values()})
    from_installed = posixpath.relpath(match[1], "site-packages")
    places = (posixpath.normpath(posixpath.join(home, from_installed)) for home in homes)
    file = next((place for place in places if not place.startswith("..") and job.files.text(place)), "")
    if job.hints.project or native.declares_extensions(job.files) or not file:
        return None
    return Fix(
        reason=f"The package reads {file} from its checkout, so it is run in place.", hints=Hints(project="path")
    )


def dependency(case: Case, symptom: Symptom) -> Fix | None:
    hidden = rules.matching("python_environments", "loaded_by_name", symptom.text)
    is_import = symptom.problem.kind == "missing_module" or symptom.search("ImportError")
    found = (match[1] for pattern in _MISSING if is_import and (match := symptom.search(pattern)))
    return next(filter(None, (_provide(case, symptom, module) for module in (*hidden, *found))), None)


def pytest_plugin(case: Case, symptom: Symptom) -> Fix | None:
    if not (match := symptom.search(r"(?:fixture |FixtureLookupError: \()'(\w+)'")):
        return None
    plugins = rules.matching("python_environments", "pytest_fixtures", match[1])
    declared = case.job.needs(case.minor).for_import(f"pytest_{match[1]}")
    if not (plugins := plugins or ([declared.name] if declared and declared.origin != "guess" else [])):
        return None
    return Fix(reason=f"Tests use the fixture {match[1]}, which {plugins[0]} provides.", hints=Hints(packages=plugins))


def _has_failed_to_build(case: Case) -> bool:
    return any(problem.stage == "environment" and not problem.where for problem in case.problems)


def _provide(case: Case, symptom: Symptom, module: str) -> Fix | None:
    job, top = case.job, module.partition(".")[0]
    if top in job.report.packages or top in sys.stdlib_module_names:
        return None
    wish = job.needs(case.minor).for_import(module)
    if (wish is None or wish.origin == "guess") and (root := _local_root(case, symptom, top)) is not None:
        return Fix(reason=f"{top} is the repository's own module, in {root}/.", hints=Hints(import_roots=[root]))
    if wish and symptom.problem.stage != "survey" and wish.name in job.needs(case.minor).back_ends():
        return None
    on_conda = names.curated().conda_imports.get(top) or names.among(top, job.declared.conda)
    if wish and wish.origin == "guess" and _is_wanted(symptom, wish) and not _has_wheel(case, wish.name):
        on_conda = on_conda or names.to_conda(wish.name)  # as a hint it would be built, which a guess never is
    elif wish and not case.version_of(wish.name) and not is_listed_by(job.hints.packages, wish.name):
        # A hinted package is built if it has no wheel, which takes minutes, and often fails on another system's code.
        is_worth_it = _is_wanted(symptom, wish) and (symptom.is_widespread or _has_wheel(case, wish.name))
        return _from_index(wish, top) if is_worth_it else None
    if on_conda and symptom.is_widespread and case.conda_may_have([on_conda]):
        return Fix(reason=f"{top} is missing, and conda-forge has it as {on_conda}.", hints=Hints(conda=[on_conda]))
    return None


def _is_wanted(symptom: Symptom, wish: Wanted) -> bool:
    kinds = names.curated()
    is_costly = wish.name in kinds.frameworks or wish.name in kinds.bulky or names.is_development(wish.name)
    return (symptom.is_widespread or not is_costly) and (not wish.address or names.is_well_known(wish.name))


def _has_wheel(case: Case, name: str) -> bool:
    return any(release.fits(case.minor) for release in case.job.catalog.releases(name))


def _from_index(wish: Wanted, module: str) -> Fix:
    source = "the curated map guesses" if wish.origin == "guess" else "the repository declares"
    return Fix(reason=f"{module} is missing, and {source} {wish.name} for it.", hints=Hints(packages=[str(wish)]))


def _local_root(case: Case, symptom: Symptom, module: str) -> str | None:
    """The folder that has a module of this name: the one of the importing file, or else the only one."""
    pattern = re.compile(rf"(?:(.*)/)?{re.escape(module)}(?:\.py|/__init__\.py|(/)\w+\.py)")
    source = case.job.context.toolkit.source
    files = list(about.source_files(source))
    matches = list(filter(None, map(pattern.fullmatch, files)))
    beside = next((posixpath.dirname(file) or "." for file in suspects_of(case, symptom).own_files), "")
    if any((match[1] or ".") == beside for match in matches) and not _would_hide(case, beside, files):
        return beside
    roots = {match[1] or "." for match in matches if not match[2]}
    roots = {root for root in roots if not (source / root / "__init__.py").exists()}
    return roots.pop() if len(roots) == 1 else None


def _would_hide(case: Case, folder: str, files: list[str]) -> bool:
    """On the path, a folder's modules come before the standard library's and the installed ones."""
    inside = {
        re.split(r"\.py$|/", file.removeprefix(f"{folder}/"))[0] for file in files if file.startswith(f"{folder}/")
    }
    installed = [pin.name for pin in case.lock.packages] if case.lock else []
    return any(name in sys.stdlib_module_names or names.among(name, installed) for name in inside)
