"""environment.yml and conda recipes."""

import re

from packaging.requirements import Requirement

from toolrosella.adapters.python.environment import names
from toolrosella.adapters.python.environment.declared.model import Declared
from toolrosella.repository.packaging.files import Files, load_yaml
from toolrosella.repository.packaging.requirements import items, parse, parse_all, table

_SPEC = re.compile(r"(?:[\w./-]+::)?([A-Za-z_][\w.-]*)\s*(?:(==?|[<>]=?|!=)?\s*(\d[\w.*]*(?:,[<>!=]+\d[\w.*]*)*))?")
_RECIPES = ("meta.yaml", "*/meta.yaml", "*/*/meta.yaml", "*recipe*/recipe.yaml")


def read(files: Files, declared: Declared) -> None:
    for name in files.matching("*env*.y*ml", "conda*.y*ml", "*/*environment*.y*ml", "*/requirements*.y*ml"):
        document = table(files.yaml(name))
        main = bool(re.fullmatch(r"(\.?binder/)?(conda[_-]?)?(env(ironment)?)?\.ya?ml", name))
        _environment(items(document.get("dependencies")), declared, main)
        if main:
            variables = table(document, "variables").items()
            declared.variables |= {key: value for key, value in variables if isinstance(value, str)}
    for name in files.matching(*_RECIPES):
        without_templates = re.sub(r"\{%.{0,500}?%\}|\{\{.{0,500}?\}\}", "", files.text(name))
        for spec in items(table(load_yaml(without_templates), "requirements").get("run")):
            add_spec(spec, declared, declared.listed)


def add_spec(spec: object, declared: Declared, into: list[Requirement]) -> None:
    """A conda name is a PyPI name only if the curated map says so."""
    match = _SPEC.match(spec.strip()) if isinstance(spec, str) else None
    if not match or match[1] in ("python", "pip"):
        return
    name, operator, version = match[1].lower(), match[2] or "=", match[3] or ""
    if distribution := names.from_conda(name):
        loose = operator == "=" and version.count(".") < 2 and not version.endswith("*")
        specifier = f"{'==' if operator == '=' else operator}{version}{'.*' if loose else ''}" if version else ""
        into.append(parse(distribution + specifier) or Requirement(distribution))
    else:
        declared.conda.setdefault(name, f"{name}{operator}{version}" if version else name)


def _environment(dependencies: list[object], declared: Declared, main: bool) -> None:
    into = declared.listed if main else declared.mentioned
    for entry in dependencies:
        into += parse_all(items(table(entry).get("pip")))
        add_spec(entry, declared, into)
        if main and isinstance(entry, str) and re.match(r"python\s*==?\s*3", entry):
            declared.names_python(entry)
