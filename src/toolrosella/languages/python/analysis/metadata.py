"""What the packaging files declare, read without running any of them."""

import ast
import configparser
import email
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from toolrosella.languages.about import read_text
from toolrosella.languages.python.analysis.scan import parse_or_none

PACKAGING_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "PKG-INFO")
_SCRIPT_LINE = re.compile(r"([\w.-]+)\s*=\s*([\w.]+\s*:\s*[\w.]+)")
_VERSION = re.compile(r"""^(?:__version__|version|VERSION)\s*(?::\s*str\s*)?=\s*['"](\d[\w.+!-]*)['"]""", re.M)

Fields = dict[str, Any]


@dataclass(frozen=True)
class Metadata:
    name: str = ""
    version: str = ""
    summary: str = ""
    license: str = ""
    entry_points: dict[str, str] = field(default_factory=dict)
    words: frozenset[str] = frozenset()  # in the declarations of packages and modules


def read_metadata(source: Path, folder: str) -> Metadata:
    """`folder` is the project's, relative to the source."""
    project = source / folder
    texts = {name: read_text(source, f"{folder or '.'}/{name}") for name in PACKAGING_FILES}
    wheel = next((path.relative_to(source) for path in sorted(project.glob("*.dist-info"))), None)
    layers = [
        _core_metadata(texts["PKG-INFO"] or (read_text(source, f"{wheel}/METADATA") if wheel else "")),
        *_pyproject(texts["pyproject.toml"]),
        _setup_cfg(texts["setup.cfg"]),
        _setup_py(texts["setup.py"]),
        {"entry_points": _ini(read_text(source, f"{wheel}/entry_points.txt") if wheel else "")},
    ]

    def first(key: str, pattern: str = r".+") -> str:
        values = (layer.get(key) for layer in layers)
        return next((text.strip() for text in values if isinstance(text, str) and re.fullmatch(pattern, text)), "")

    declared = str([layer.get(key) for layer in layers for key in ("packages", "py_modules", "package_dir")])
    return Metadata(
        name=first("name", r"[A-Za-z0-9][\w.-]*"),
        version=first("version", r"v?\d[\w.+!-]*"),
        summary=first("description", r"(?!UNKNOWN|file:)(?s:.+)"),
        license=first("license", r"(?!UNKNOWN|LICENSE).{2,80}"),
        entry_points={name: target for layer in reversed(layers) for name, target in _scripts(layer).items()},
        words=frozenset(re.findall(r"\w+", declared)),
    )


def version_in(code: str) -> str:
    match = _VERSION.search(code)
    return match[1] if match else ""


def _core_metadata(text: str) -> Fields:
    headers = email.message_from_string(text.partition("\n\n")[0])
    return {
        "name": headers["Name"],
        "version": headers["Version"],
        "description": headers["Summary"],
        "license": headers["License-Expression"] or headers["License"],
    }


def _pyproject(text: str) -> list[Fields]:
    try:
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError):
        return []
    project = _table(document, "project")
    setuptools = _table(document, "tool", "setuptools")
    return [
        project | {"license": _table(project, "license").get("text", project.get("license"))},
        _table(document, "tool", "poetry"),
        {key.replace("-", "_"): value for key, value in setuptools.items()},
        _table(document, "tool", "hatch", "build", "targets", "wheel"),
    ]


def _table(document: Any, *keys: str) -> Fields:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}


def _ini(text: str) -> dict[str, Fields]:
    parser = configparser.ConfigParser(interpolation=None, strict=False, delimiters=("=",))
    parser.optionxform = str  # type: ignore[assignment,method-assign]
    try:
        parser.read_string(text)
    except configparser.Error:
        return {}
    return {section: dict(parser[section]) for section in parser.sections()}


def _setup_cfg(text: str) -> Fields:
    sections = _ini(text)
    return (
        sections.get("options", {})
        | sections.get("metadata", {})
        | {"entry_points": sections.get("options.entry_points")}
    )


def _setup_py(text: str) -> Fields:
    """The literal arguments of `setup`, also where they first go into a variable or a `dict(...)`."""
    tree = parse_or_none(text)
    if tree is None:
        return dict(re.findall(r"""\b(name|version|description|license)\s*=\s*['"]([^'"\n]+)['"]""", text)[::-1])
    variables = {
        target.id: node.value
        for node in ast.walk(tree)
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name)
    }
    fields: Fields = {}
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        called = getattr(call.func, "id", None) or getattr(call.func, "attr", "")
        keywords = {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
        if called == "setup" or (called == "dict" and "name" in keywords and keywords.keys() & {"author", "url"}):
            fields |= {key: _literal(value, variables) for key, value in keywords.items()}
    return fields


def _literal(node: ast.expr, variables: dict[str, ast.expr]) -> object:
    try:
        return ast.literal_eval(variables.get(node.id, node) if isinstance(node, ast.Name) else node)
    except (ValueError, TypeError, RecursionError):
        return None


def _scripts(layer: Fields) -> dict[str, str]:
    declared = _table(layer, "entry_points").get("console_scripts") or _table(layer, "scripts")
    if isinstance(declared, dict):
        declared = [f"{name} = {target}" for name, target in declared.items()]
    lines = "\n".join(map(str, declared)) if isinstance(declared, list | tuple) else str(declared)
    return {name: "".join(target.split()) for name, target in _SCRIPT_LINE.findall(lines)}
