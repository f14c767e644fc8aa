"""What the packaging files declare, read without running any of them."""

import ast
import configparser
import email
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from toolrosella.repository.about import read_text
from toolrosella.repository.scan import parse_or_none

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
    fault: str = ""  # why pyproject.toml cannot be read
    folders: dict[str, str] = field(default_factory=dict)  # package -> the folder that is installed under that name


def read_metadata(source: Path, folder: str) -> Metadata:
    """`folder` is the project's, relative to the source."""
    project = source / folder
    texts = {name: read_text(source, f"{folder or '.'}/{name}") for name in PACKAGING_FILES}
    wheel = next((path.relative_to(source) for path in sorted(project.glob("*.dist-info"))), None)
    try:
        document, fault = tomllib.loads(texts["pyproject.toml"]), ""
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        document, fault = {}, str(error)
    layers = [
        _core_metadata(texts["PKG-INFO"] or (read_text(source, f"{wheel}/METADATA") if wheel else "")),
        *_pyproject(document),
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
        summary=first("description", r"(?!UNKNOWN|file:)(?s:.+)") or first("summary"),
        license=first("license", r"(?!UNKNOWN|LICENSE).{2,80}"),
        entry_points={name: target for layer in reversed(layers) for name, target in _scripts(layer).items()},
        words=frozenset(re.findall(r"\w+", declared)),
        fault=fault,
        folders={name: place for layer in layers for name, place in _folders(layer).items()},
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


def _pyproject(document: Fields) -> list[Fields]:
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
    """The literal arguments of `setup`, also where they first go into a variable or a dictionary."""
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
    return {key: _literal(value, variables) for node in ast.walk(tree) for key, value in _setup_keywords(node).items()}


def _setup_keywords(node: ast.AST) -> dict[str, ast.expr]:
    keywords: dict[str, ast.expr] = {}
    if isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        keywords = {str(key.value): value for key, value in pairs if isinstance(key, ast.Constant)}
    elif isinstance(node, ast.Call):
        called = getattr(node.func, "id", None) or getattr(node.func, "attr", "")
        keywords = {each.arg: each.value for each in node.keywords if each.arg and called in ("setup", "dict")}
        if called == "setup":
            return keywords
    return keywords if "name" in keywords and keywords.keys() & {"author", "packages", "description"} else {}


def _literal(node: ast.expr, variables: dict[str, ast.expr]) -> object:
    node = variables.get(node.id, node) if isinstance(node, ast.Name) else node
    try:
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            left, right = _literal(node.left, {}), _literal(node.right, {})
            return left + right if isinstance(left, str) and isinstance(right, str) else None
        return ast.literal_eval(node)
    except (ValueError, TypeError, RecursionError):
        return None


def _folders(layer: Fields) -> dict[str, str]:
    pairs = _table(layer, "package_dir").items()
    return {name: place for name, place in pairs if isinstance(name, str) and isinstance(place, str) and name}


def _scripts(layer: Fields) -> dict[str, str]:
    declared = _table(layer, "entry_points").get("console_scripts") or _table(layer, "scripts")
    if isinstance(declared, dict):
        declared = [f"{name} = {target}" for name, target in declared.items()]
    lines = "\n".join(map(str, declared)) if isinstance(declared, list | tuple) else str(declared)
    return {name: "".join(target.split()) for name, target in _SCRIPT_LINE.findall(lines)}
