"""What pyproject.toml, setup.cfg, setup.py and built metadata declare."""

import email
import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from email.message import Message
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement

from toolrosella.repository import roles
from toolrosella.repository.packaging.files import Files
from toolrosella.repository.packaging.requirements import items, parse, parse_all, table
from toolrosella.repository.packaging.setup_py import setup_arguments

PACKAGING_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "PKG-INFO")
MAX_PROJECTS = 50
_EXTRA = re.compile(r"""extra\s*==\s*['"]([^'"]+)""")
_SCRIPT_LINE = re.compile(r"([\w.-]+)\s*=\s*([\w.]+\s*:\s*[\w.]+)")

_Fields = dict[str, Any]  # under the names that `setup` gives them


@dataclass
class Packaging:
    name: str = ""
    version: str = ""
    summary: str = ""
    license: str = ""
    entry_points: dict[str, str] = field(default_factory=dict)
    words: frozenset[str] = frozenset()  # in the declarations of packages and modules
    folders: dict[str, str] = field(default_factory=dict)  # package -> the folder that is installed under that name
    required: list[Requirement] = field(default_factory=list)
    is_complete: bool = False  # `required` comes from built metadata, so an empty list means none
    extras: dict[str, list[Requirement]] = field(default_factory=dict)  # extras and dependency groups
    mentioned: list[Requirement] = field(default_factory=list)  # for development, or by an install line
    build: list[Requirement] = field(default_factory=list)
    backend: str = ""
    backend_path: list[str] = field(default_factory=list)
    requires_python: str = ""
    unreadable: set[str] = field(default_factory=set)  # malformed files


def read_packaging(source: Path, folder: str) -> Packaging:
    """`folder` is the project's, relative to the source."""
    files = Files(source, folder)
    pyproject = files.toml("pyproject.toml")
    setups = [_setup_cfg(files), setup_arguments(files.text("setup.py"))]
    built = [files.text(name) for name in files.matching("PKG-INFO", "*.dist-info/METADATA")]
    scripts = [{"entry_points": files.ini(name)} for name in files.matching("*.dist-info/entry_points.txt")]
    project = _described([*map(_core_fields, built[:1]), *_pyproject_fields(pyproject), *setups, *scripts])
    _standard(files, pyproject, project)
    _poetry(table(pyproject, "tool", "poetry"), project)
    for fields in setups:
        _setuptools(files, fields, project)
    for text in built:
        read_core_metadata(text, project)
    project.unreadable = files.unreadable
    return project


def named_projects(source: Path, files: Iterable[str]) -> dict[str, Packaging]:
    """The distributions that these files hold, by their folders and in the files' order."""
    packaging = (file for file in files if posixpath.basename(file) in PACKAGING_FILES and file.count("/") <= 3)
    folders = dict.fromkeys(posixpath.dirname(file) for file in packaging if roles.is_library_place(file))
    found = {folder: read_packaging(source, folder) for folder in list(folders)[:MAX_PROJECTS]}
    return {folder: project for folder, project in found.items() if project.name}


def read_core_metadata(text: str, project: Packaging, *, built: bool = False) -> None:
    """What a built distribution says replaces what reading its build files suggested."""
    headers = _headers(text)
    project.requires_python = str(headers["Requires-Python"] or project.requires_python)
    required: list[Requirement] = []
    for requirement in parse_all(headers.get_all("Requires-Dist", [])):
        extra = _EXTRA.search(str(requirement.marker))
        (project.extras.setdefault(extra[1], []) if extra else required).append(requirement)
    project.required = required if built else required or project.required
    project.is_complete = project.is_complete or bool(required) or built


def _headers(text: str) -> Message:
    return email.message_from_string(text.partition("\n\n")[0])


def _core_fields(text: str) -> _Fields:
    headers = _headers(text)
    return {
        "name": headers["Name"],
        "version": headers["Version"],
        "description": headers["Summary"],
        "license": headers["License-Expression"] or headers["License"],
    }


def _pyproject_fields(pyproject: _Fields) -> list[_Fields]:
    standard = table(pyproject, "project")
    return [
        standard | {"license": table(standard, "license").get("text", standard.get("license"))},
        table(pyproject, "tool", "poetry"),
        {key.replace("-", "_"): value for key, value in table(pyproject, "tool", "setuptools").items()},
        table(pyproject, "tool", "hatch", "build", "targets", "wheel"),
    ]


def _setup_cfg(files: Files) -> _Fields:
    sections = files.ini("setup.cfg")
    tables: _Fields = {key: sections.get(f"options.{key}") for key in ("entry_points", "extras_require")}
    written = sections.get("options", {}) | sections.get("metadata", {})
    return {key.lower().replace("-", "_"): value for key, value in written.items()} | tables


def _described(layers: list[_Fields]) -> Packaging:
    """The first layer that has a field gives it."""

    def first(key: str, pattern: str = r".+") -> str:
        values = (layer.get(key) for layer in layers)
        return next((text.strip() for text in values if isinstance(text, str) and re.fullmatch(pattern, text)), "")

    declared = str([layer.get(key) for layer in layers for key in ("packages", "py_modules", "package_dir")])
    folders = (pair for layer in layers for pair in table(layer, "package_dir").items())
    return Packaging(
        name=first("name", r"[A-Za-z0-9][\w.-]*"),
        version=first("version", r"v?\d[\w.+!-]*"),
        summary=first("description", r"(?!UNKNOWN|file:)(?s:.+)") or first("summary"),
        license=first("license", r"(?!UNKNOWN|LICENSE).{2,80}"),
        entry_points={name: target for layer in reversed(layers) for name, target in _scripts(layer).items()},
        words=frozenset(re.findall(r"\w+", declared)),
        folders={name: place for name, place in folders if name and isinstance(place, str)},
    )


def _scripts(layer: _Fields) -> dict[str, str]:
    declared = table(layer, "entry_points").get("console_scripts") or table(layer, "scripts")
    if isinstance(declared, dict):
        declared = [f"{name} = {target}" for name, target in declared.items()]
    lines = "\n".join(map(str, declared)) if isinstance(declared, list) else str(declared)
    return {name: "".join(target.split()) for name, target in _SCRIPT_LINE.findall(lines)}


def _setuptools(files: Files, fields: _Fields, project: Packaging) -> None:
    def listed(value: Any) -> list[Requirement]:
        is_file = isinstance(value, str) and value.startswith("file:")
        return files.requirements(value[5:].strip()) if is_file else parse_all(value)

    project.required += listed(fields.get("install_requires"))
    project.build += listed(fields.get("setup_requires"))
    if isinstance(python := fields.get("python_requires"), str):
        project.requires_python = project.requires_python or python
    for name, value in [("test", fields.get("tests_require")), *table(fields, "extras_require").items()]:
        project.extras.setdefault(name, []).extend(listed(value))


def _standard(files: Files, pyproject: dict[str, Any], project: Packaging) -> None:
    standard, system = table(pyproject, "project"), table(pyproject, "build-system")
    project.required += parse_all(items(standard.get("dependencies")))
    project.requires_python = str(standard.get("requires-python", ""))
    groups = table(pyproject, "tool", "pdm", "dev-dependencies") | table(pyproject, "dependency-groups")
    for name, group in [*table(standard, "optional-dependencies").items(), *groups.items()]:
        project.extras.setdefault(name, []).extend(parse_all(items(group)))
    dynamic = table(pyproject, "tool", "setuptools", "dynamic", "dependencies").get("file", [])
    for name in [dynamic] if isinstance(dynamic, str) else items(dynamic):
        project.required += files.requirements(str(name))
    project.mentioned += parse_all(items(table(pyproject, "tool", "uv").get("dev-dependencies")))
    project.build += parse_all(items(system.get("requires")))
    project.backend = str(system.get("build-backend", ""))
    project.backend_path = [str(path) for path in items(system.get("backend-path"))]


def _poetry(poetry: dict[str, Any], project: Packaging) -> None:
    for name, value in table(poetry, "dependencies").items():
        if name == "python":
            project.requires_python = project.requires_python or _specifier(str(value))
        elif requirement := from_table(name, value):
            (project.mentioned if table(value).get("optional") else project.required).append(requirement)
    groups = {name: table(group, "dependencies") for name, group in table(poetry, "group").items()}
    for group, members in ({"dev": table(poetry, "dev-dependencies")} | groups).items():
        found = [requirement for name, value in members.items() if (requirement := from_table(name, value))]
        project.extras.setdefault(group, []).extend(found)


def from_table(name: str, value: Any) -> Requirement | None:
    """A dependency as Poetry and Pipenv write it: a name, and a constraint or a table."""
    if isinstance(value, list):  # one constraint for each Python
        return parse(name)
    details = table(value)
    if "path" in details:
        return None
    if address := details.get("git") or details.get("url"):
        return parse(f"{name} @ {address}")
    extras = ",".join(map(str, items(details.get("extras"))))
    marker = f"; {details['markers']}" if "markers" in details else ""
    constraint = _specifier(str(details.get("version", "*") if details else value))
    return parse(f"{name}[{extras}]{constraint}{marker}") or parse(name)


def _specifier(constraint: str) -> str:
    if "|" in constraint:
        return ""
    clauses = re.findall(r"(\^|~=?|[<>=!]=?=?)?\s*(\d[\w.*]*)", constraint)
    return ",".join(_clause(operator, version) for operator, version in clauses)


def _clause(operator: str, version: str) -> str:
    if operator not in ("^", "~"):
        return f"{'==' if operator in ('', '=') else operator}{version}"
    parts = [int(part) for part in re.findall(r"\d{1,9}", version)[:3]]
    first_nonzero = next((index for index, part in enumerate(parts) if part), len(parts) - 1)
    fixed = first_nonzero if operator == "^" else min(1, len(parts) - 1)
    return f">={version},<{'.'.join(map(str, [*parts[:fixed], parts[fixed] + 1]))}"
