"""pyproject.toml, setup.cfg, setup.py and PKG-INFO. None of them is run."""

import ast
import email
import re
from typing import Any

from packaging.requirements import Requirement

from toolrosella.adapters.python.environment.declared.files import Files
from toolrosella.adapters.python.environment.declared.model import Declared, items, parse, parse_all, table

_EXTRA = re.compile(r"""extra\s*==\s*['"]([^'"]+)""")


def read(files: Files, declared: Declared) -> None:
    pyproject = files.toml("pyproject.toml")
    _standard(files, pyproject, declared)
    _poetry(table(pyproject, "tool", "poetry"), declared)
    _setup_cfg(files, declared)
    _setup_py(files.text("setup.py"), declared)
    for name in files.matching("PKG-INFO", "*.dist-info/METADATA"):
        read_core_metadata(files.text(name), declared)


def read_core_metadata(text: str, declared: Declared, *, built: bool = False) -> None:
    """What a built distribution says replaces what reading its build files suggested."""
    headers = email.message_from_string(text.partition("\n\n")[0])
    declared.requires_python = str(headers["Requires-Python"] or declared.requires_python)
    required: list[Requirement] = []
    for requirement in parse_all(headers.get_all("Requires-Dist", [])):
        extra = _EXTRA.search(str(requirement.marker))
        (declared.extras.setdefault(extra[1], []) if extra else required).append(requirement)
    declared.required = required if built else required or declared.required
    declared.is_complete = declared.is_complete or bool(required) or built


def _standard(files: Files, pyproject: dict[str, Any], declared: Declared) -> None:
    project, system = table(pyproject, "project"), table(pyproject, "build-system")
    declared.required += parse_all(items(project.get("dependencies")))
    declared.requires_python = str(project.get("requires-python", ""))
    groups = table(pyproject, "tool", "pdm", "dev-dependencies") | table(pyproject, "dependency-groups")
    for name, group in [*table(project, "optional-dependencies").items(), *groups.items()]:
        declared.extras.setdefault(name, []).extend(parse_all(items(group)))
    dynamic = table(pyproject, "tool", "setuptools", "dynamic", "dependencies").get("file", [])
    for name in [dynamic] if isinstance(dynamic, str) else items(dynamic):
        declared.required += files.requirements(str(name))
    declared.mentioned += parse_all(items(table(pyproject, "tool", "uv").get("dev-dependencies")))
    declared.build += parse_all(items(system.get("requires")))
    declared.backend = str(system.get("build-backend", ""))
    declared.backend_path = [str(path) for path in items(system.get("backend-path"))]


def _poetry(poetry: dict[str, Any], declared: Declared) -> None:
    for name, value in table(poetry, "dependencies").items():
        if name == "python":
            declared.requires_python = declared.requires_python or _specifier(str(value))
        elif requirement := from_table(name, value):
            (declared.mentioned if table(value).get("optional") else declared.required).append(requirement)
    groups = {name: table(group, "dependencies") for name, group in table(poetry, "group").items()}
    for group, members in ({"dev": table(poetry, "dev-dependencies")} | groups).items():
        found = [requirement for name, value in members.items() if (requirement := from_table(name, value))]
        declared.extras.setdefault(group, []).extend(found)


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


def _setup_cfg(files: Files, declared: Declared) -> None:
    sections = files.ini("setup.cfg")
    options = sections.get("options", {})

    def listed(value: str) -> list[Requirement]:
        return files.requirements(value[5:].strip()) if value.startswith("file:") else parse_all(value)

    declared.required += listed(options.get("install_requires", ""))
    declared.build += listed(options.get("setup_requires", ""))
    declared.requires_python = declared.requires_python or options.get("python_requires", "")
    extras = {"test": options.get("tests_require", "")} | sections.get("options.extras_require", {})
    for name, value in extras.items():
        declared.extras.setdefault(name, []).extend(listed(value))


def _setup_py(text: str, declared: Declared) -> None:
    from toolrosella.repository.scan import parse_or_none  # the analysis imports this package

    tree = parse_or_none(text)
    if tree is None:
        written = re.search(r"install_requires\s*=\s*[\[(]([^\])]*)", text)
        declared.required += parse_all(re.findall(r"""['"]([^'"]+)['"]""", written[1] if written else ""))
        return
    arguments = _SetupArguments(tree)
    declared.required += parse_all(arguments.strings(arguments.get("install_requires")))
    declared.build += parse_all(arguments.strings(arguments.get("setup_requires")))
    declared.requires_python = declared.requires_python or "".join(arguments.strings(arguments.get("python_requires")))
    extras = arguments.get("extras_require")
    groups = zip(extras.keys, extras.values, strict=True) if isinstance(extras, ast.Dict) else ()
    for key, value in [(ast.Constant("test"), arguments.get("tests_require")), *groups]:
        declared.extras.setdefault("".join(arguments.strings(key)), []).extend(parse_all(arguments.strings(value)))


class _SetupArguments:
    """The values that a setup.py gives by name, as far as literals, variables and `+` tell."""

    def __init__(self, tree: ast.AST) -> None:
        self._variables: dict[str, ast.expr] = {}
        self._keywords: dict[object, ast.expr] = {}
        for node in ast.walk(tree):
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
                self._variables.setdefault(node.targets[0].id, node.value)
            elif isinstance(node, ast.keyword):
                self._keywords[node.arg] = node.value
            elif isinstance(node, ast.Dict):
                pairs = zip(node.keys, node.values, strict=True)
                self._keywords |= {key.value: value for key, value in pairs if isinstance(key, ast.Constant)}

    def get(self, name: str) -> ast.expr | None:
        node = self._keywords.get(name)
        return self._variables.get(node.id) if isinstance(node, ast.Name) else node

    def strings(self, node: ast.expr | None, depth: int = 0) -> list[str]:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            return node.value.splitlines()
        parts: list[ast.expr | None] = []
        if isinstance(node, ast.Name):
            parts = [self._variables.get(node.id)]
        elif isinstance(node, ast.List | ast.Tuple | ast.Set):
            # Deeper lists hold only literals, so that variables which name each other cannot multiply the work.
            parts = [part for part in node.elts if depth < 2 or isinstance(part, ast.Constant)]
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            parts = [node.left, node.right] if not isinstance(node.left, ast.Constant) else []
        return [text for part in parts if depth < 5 for text in self.strings(part, depth + 1)]
