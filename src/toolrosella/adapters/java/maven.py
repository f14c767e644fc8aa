"""Maven's project files, read as data: for analysis, and for a project whose parent Maven cannot get."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from xml.etree import ElementTree

MAX_INHERITANCE = 12


@dataclass(frozen=True)
class Artifact:
    group: str
    name: str
    version: str = ""
    scope: str = ""
    classifier: str = ""
    type: str = ""
    exclusions: frozenset[str] = frozenset()

    @property
    def key(self) -> str:
        return f"{self.group}:{self.name}"

    def __str__(self) -> str:
        return f"{self.key}:{self.version}".rstrip(":")


@dataclass
class Pom:
    """A POM with what it inherits. Its texts still hold ${property} references."""

    properties: dict[str, str] = field(default_factory=dict)
    declared: list[Artifact] = field(default_factory=list)
    managed: list[Artifact] = field(default_factory=list)
    repositories: list[str] = field(default_factory=list)

    def expand(self, text: str) -> str:
        for _ in range(5):
            text = re.sub(r"\$\{([^}]+)\}", lambda name: self.properties.get(name[1], name[0]), text)[:500]
        return text

    def value(self, *names: str) -> str:
        return self.expand(next(filter(None, map(self.properties.get, names)), ""))

    def expanded(self, artifact: Artifact) -> Artifact:
        group, name, version = map(self.expand, (artifact.group, artifact.name, artifact.version))
        return replace(artifact, group=group, name=name, version=version, classifier=self.expand(artifact.classifier))


FindPom = Callable[[Artifact], str]  # its text, or nothing


def read_project(text: str, find: FindPom, depth: int = 0) -> Pom:
    """Raises ValueError if the text is not XML."""
    root = parsed(text)
    parent = _artifact(element) if (element := root.find("parent")) is not None else Artifact("", "")
    project = _found(parent, find, depth) if parent.name else Pom()
    own = {"groupId": parent.group, "version": parent.version, "parent.version": parent.version}
    own |= {"parent.groupId": parent.group, "description": ""}
    own |= {each.tag: each.text.strip() for each in root if each.text and each.text.strip()}
    project.properties |= {each.tag: (each.text or "").strip() for each in root.findall("properties/*")}
    project.properties |= {f"{prefix}.{name}": value for name, value in own.items() for prefix in ("project", "pom")}
    project.properties |= {
        name: each.text or "" for name in ("mainClass", "release", "source") for each in root.iter(name)
    }
    project.declared[:0] = map(_artifact, root.findall("dependencies/dependency"))
    project.managed[:0] = map(_artifact, root.findall("dependencyManagement/dependencies/dependency"))
    project.repositories += [url.text.strip() for url in root.findall("repositories/repository/url") if url.text]
    return project


def dependencies(project: Pom, find: FindPom) -> list[Artifact]:
    """With the versions and scopes that dependencyManagement gives them."""
    declared = [project.expanded(each) for each in project.declared]
    # An imported list of versions is fetched only if it is needed.
    imports = find if any(not each.version for each in declared) else lambda artifact: ""
    managed = {each.key: each for each in reversed(_managed(project, imports, 0))}
    rules = ((each, managed.get(each.key, each)) for each in declared)
    return [replace(each, version=each.version or rule.version, scope=each.scope or rule.scope) for each, rule in rules]


def _managed(project: Pom, find: FindPom, depth: int) -> list[Artifact]:
    entries = [project.expanded(each) for each in project.managed]
    lists = [each for each in entries if each.scope == "import" and depth < 3]
    return entries + [each for bom in lists for each in _managed(_found(bom, find, depth), find, depth + 1)]


def _found(artifact: Artifact, find: FindPom, depth: int) -> Pom:
    try:
        return read_project(find(artifact), find, depth + 1) if depth < MAX_INHERITANCE else Pom()
    except ValueError:
        return Pom()


def parsed(text: str) -> ElementTree.Element:
    # With no DOCTYPE there are no entities to expand. Maven accepts HTML's, which only ever stand in prose.
    plain = re.sub(r"(?s)<\?xml.*?\?>|<!DOCTYPE[^[>]*(?:\[.*?\])?\s*>|&(?!(?:amp|lt|gt|quot|apos|#\w+);)\w+;", "", text)
    try:
        root = ElementTree.fromstring(plain.strip())
    except ElementTree.ParseError as error:
        raise ValueError(str(error)) from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def _artifact(element: ElementTree.Element) -> Artifact:
    def text(name: str, parent: ElementTree.Element = element) -> str:
        return parent.findtext(name, "").strip()

    excluded = (f"{text('groupId', each)}:{text('artifactId', each)}" for each in element.findall("exclusions/*"))
    names = ("groupId", "artifactId", "version", "scope", "classifier", "type")
    group, name, version, scope, classifier, kind = map(text, names)
    return Artifact(group, name, version, scope, classifier, kind, frozenset(excluded))
