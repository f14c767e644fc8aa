"""Whose version a traceback puts in doubt: which installed packages, and whether the interpreter."""

import re
import sys
from dataclasses import dataclass

from packaging.utils import canonicalize_name

from toolrosella.adapters.python.diagnosis.case import Case, Symptom
from toolrosella.adapters.python.environment.lock import environment_folder
from toolrosella.repository import scan
from toolrosella.repository.about import read_text

_FRAME = re.compile(r'File "([^"]+)", line \d+.*(?:\n {4}(.*))?')
_NAMED_MODULE = re.compile(
    r"cannot import name '\w+' from '(\w+)|module '(\w+)[\w.]*' has no attribute"
    r"|No module named '(\w+)\.|<module '(\w+)"
)
_INSTALLED = re.compile(r"/site-packages/(\w+)")
_STANDARD = re.compile(r"/lib/python3\.\d+/(?!site-packages|importlib|runpy)")
_DRIVERS = frozenset({"pytest", "pluggy", "setuptools", "pip"})  # in the traceback of whatever they run


@dataclass(frozen=True)
class Suspects:
    packages: list[str]  # the likeliest first
    interpreter: bool
    own_files: list[str]  # those of the repository that the traceback passes through


def suspects_of(case: Case, symptom: Symptom) -> Suspects:
    """The module that the message names, then the innermost frames, then what the repository's last line uses."""
    frames = _FRAME.findall(symptom.text)[::-1]
    named = [next(filter(None, groups)) for groups in _NAMED_MODULE.findall(symptom.text)[-1:]]
    own = [(file, line) for path, line in frames if (file := _in_repository(case, path))]
    passed = [match[1] for path, _ in frames if (match := _INSTALLED.search(path))]
    used = _used_in(case, *own[0]) if own else []
    modules = [*named, *passed, *used]
    owners = _owners(case)
    packages = dict.fromkeys(owners[module] for module in modules if module in owners)
    # What is written in C leaves no frame, so the fault shows in the line that called it.
    last = frames[0][0] if frames else ""
    blamed = named or (used if _in_repository(case, last) else [])
    is_standard = bool(_STANDARD.search(last)) or not sys.stdlib_module_names.isdisjoint(blamed)
    return Suspects(
        packages=[name for name in packages if name not in _DRIVERS],
        interpreter=is_standard or symptom.problem.kind in ("syntax", "build_error"),
        own_files=[file for file, _ in own],
    )


def _owners(case: Case) -> dict[str, str]:
    """The distribution of each top-level module that came from the index."""
    locked = {pin.name for pin in case.lock.packages} if case.lock else set()
    locked |= {recipe.release.partition("==")[0] for recipe in case.lock.built} if case.lock else set()
    owners: dict[str, str] = {}
    for info in environment_folder(case.job.context.toolkit).glob("lib/*/site-packages/*.dist-info"):
        if (name := str(canonicalize_name(info.name.partition("-")[0]))) in locked:
            owners |= dict.fromkeys(re.findall(r"(?m)^(\w+)(?:/|\.py,|\.[\w.-]*so,)", read_text(info, "RECORD")), name)
    return {module: name for module, name in owners.items() if module not in case.job.report.packages}


def _in_repository(case: Case, path: str) -> str:
    """A frame's file as the repository names it, wherever that was installed or copied to."""
    path = path.partition(", cell ")[0]
    top, _, rest = path.rpartition("/site-packages/")[2].partition("/")
    places = [path.rpartition("/source/")[2], f"{case.job.report.packages.get(top, '/')}/{rest}"]
    source = case.job.context.toolkit.source
    return next((place for place in places if not place.startswith("/") and read_text(source, place)), "")


def _used_in(case: Case, file: str, line: str) -> list[str]:
    """The modules that a line names or, if it names none, all that its file imports."""
    report, words = case.job.report, set(re.findall(r"\w+", line))
    imports = scan.imports(read_text(case.job.context.toolkit.source, file)) if file.endswith(".py") else []
    named = [item.top for item in imports if (item.alias or item.name or item.top) in words]
    parts = [each.imports for each in report.modules if each.file == file]
    parts += [each.imports for each in report.evidence if each.file == file]
    return named or [module for part in parts for module in part]
