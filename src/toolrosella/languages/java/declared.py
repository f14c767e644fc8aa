"""What a Java repository's build files say."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from toolrosella.languages.about import read_text
from toolrosella.languages.java import gradle, maven
from toolrosella.languages.java.layout import build_files
from toolrosella.languages.java.maven import Artifact, FindPom

_MAIN_CLASS = re.compile(r"""(?:Main-Class["']?\s*(?:value)?|mainClass(?:Name)?(?:\.set)?)[\s:=,(\]]+["']?([\w.$]+)""")
_JAVA_VERSION = re.compile(r"(?:Compatibility\s*=?\s*\D{0,25}|JavaLanguageVersion\.of\()(\d+)")


@dataclass
class Declared:
    name: str = ""
    version: str = ""
    summary: str = ""
    main_class: str = ""
    java: int = 0  # the oldest JDK that can compile it
    dependencies: list[Artifact] = field(default_factory=list)
    modules: set[str] = field(default_factory=set)  # its own artifacts, which are compiled together
    repositories: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def read_declared(source: Path, files: list[str], published: FindPom) -> Declared:
    """`published` finds the POMs that the repository's own inherit from."""
    declared = Declared()
    _add_maven(declared, {file: read_text(source, file) for file in build_files(files, "pom.xml")}, published)
    scripts = [*build_files(files, "build.gradle"), *build_files(files, "build.gradle.kts")]
    if scripts:
        _add_gradle(declared, source, [read_text(source, file) for file in scripts])
    others = [*scripts, *build_files(files, "MANIFEST.MF"), *build_files(files, "build.xml")]
    mains = (name for file in others for name in _MAIN_CLASS.findall(read_text(source, file)))
    declared.main_class = declared.main_class or next(mains, "")
    return declared


def _add_maven(declared: Declared, texts: dict[str, str], published: FindPom) -> None:
    own: dict[str, str] = {}
    for file, text in texts.items():
        try:
            alone = maven.read_project(text, lambda artifact: "")
            own[f"{alone.value('project.groupId')}:{alone.value('project.artifactId')}"] = text
        except ValueError as error:
            declared.faults.append(f"{file} is not valid XML: {error}.")

    def find(artifact: Artifact) -> str:
        return own.get(artifact.key) or published(artifact)

    declared.modules |= set(own)
    for text in own.values():
        project = maven.read_project(text, find)
        declared.name = declared.name or project.value("project.artifactId")
        declared.version = declared.version or project.value("project.version")
        declared.summary = declared.summary or " ".join(project.value("project.description").split())
        declared.main_class = declared.main_class or project.value("mainClass").strip()
        level = project.value("maven.compiler.release", "release", "maven.compiler.source", "source")
        declared.java = max(declared.java, int(level) if re.fullmatch(r"\d\d", level) else 0)
        declared.dependencies += maven.dependencies(project, find)
        declared.repositories += map(project.expand, project.repositories)


def _add_gradle(declared: Declared, source: Path, scripts: list[str]) -> None:
    settings = "\n".join(read_text(source, name) for name in ("settings.gradle", "settings.gradle.kts"))
    known = gradle.variables(read_text(source, "gradle.properties") + "\n" + scripts[0])
    declared.name = declared.name or gradle.variables(settings).get("name", "")
    for script in scripts:
        declared.dependencies += gradle.dependencies(script, known, read_text(source, "gradle/libs.versions.toml"))
        declared.java = max([declared.java, *map(int, _JAVA_VERSION.findall(script))])
        declared.repositories += re.findall(
            r"""maven\s*[{(]\s*(?:url\s*=?\s*(?:uri)?\(?)?["'](https://[^"']+)""", script
        )
