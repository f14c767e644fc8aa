"""What a Java repository's build files say."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from toolrosella.adapters.java import gradle, maven
from toolrosella.adapters.java.layout import build_files
from toolrosella.adapters.java.maven import Artifact, FindPom
from toolrosella.repository.about import read_text

_MAIN_CLASS = re.compile(r"""(?:Main-Class["']?\s*(?:value)?|mainClass(?:Name)?(?:\.set)?)[\s:=,(\]]+["']?([\w.$]+)""")
_JAVA_VERSION = re.compile(r"(?:Compatibility\s*=?\s*\D{0,25}|JavaLanguageVersion\.of\()(\d+)")


@dataclass
class JavaModule:
    artifact: Artifact
    text: str  # its POM
    dependencies: list[Artifact]


@dataclass
class BuildFiles:
    name: str = ""
    version: str = ""
    summary: str = ""
    main_class: str = ""
    java: int = 0  # the oldest JDK that can compile it
    modules: list[JavaModule] = field(default_factory=list)  # they are compiled together
    scripted: list[Artifact] = field(default_factory=list)  # what Gradle scripts ask for
    repositories: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    @property
    def dependencies(self) -> list[Artifact]:
        named = [*(each for module in self.modules for each in module.dependencies), *self.scripted]
        return [each for each in named if each.scope != "import"]


def read_declared(source: Path, files: list[str], published: FindPom) -> BuildFiles:
    """`published` finds the POMs that the repository's own inherit from."""
    declared = BuildFiles()
    _add_maven(declared, {file: read_text(source, file) for file in build_files(files, "pom.xml")}, published)
    scripts = [*build_files(files, "build.gradle"), *build_files(files, "build.gradle.kts")]
    if scripts:
        _add_gradle(declared, source, [read_text(source, file) for file in scripts])
    others = [*scripts, *build_files(files, "MANIFEST.MF"), *build_files(files, "build.xml")]
    mains = (name for file in others for name in _MAIN_CLASS.findall(read_text(source, file)))
    declared.main_class = declared.main_class or next(mains, "")
    return declared


def _add_maven(declared: BuildFiles, texts: dict[str, str], published: FindPom) -> None:
    own: dict[str, str] = {}
    for file, text in texts.items():
        try:
            alone = maven.read_project(text, lambda artifact: "")
            own[f"{alone.value('project.groupId')}:{alone.value('project.artifactId')}"] = text
        except ValueError as error:
            declared.faults.append(f"{file} is not valid XML: {error}.")

    def find(artifact: Artifact) -> str:
        return own.get(artifact.key) or published(artifact)

    for key, text in own.items():
        project = maven.read_project(text, find)
        declared.name = declared.name or project.value("project.artifactId")
        declared.version = declared.version or project.value("project.version")
        declared.summary = declared.summary or " ".join(project.value("project.description").split())
        declared.main_class = declared.main_class or project.value("mainClass").strip()
        level = project.value("maven.compiler.release", "release", "maven.compiler.source", "source")
        declared.java = max(declared.java, int(level) if re.fullmatch(r"\d\d", level) else 0)
        group, _, name = key.partition(":")
        # It is found by its name alone, and its own version may be a property that only its build sets.
        version = re.sub(r"[^\w.-]", "", project.value("project.version")) or "0"
        declared.modules.append(JavaModule(Artifact(group, name, version), text, maven.dependencies(project, find)))
        declared.repositories += map(project.expand, project.repositories)


def _add_gradle(declared: BuildFiles, source: Path, scripts: list[str]) -> None:
    settings = "\n".join(read_text(source, name) for name in ("settings.gradle", "settings.gradle.kts"))
    known = gradle.variables(read_text(source, "gradle.properties") + "\n" + scripts[0])
    declared.name = declared.name or gradle.variables(settings).get("name", "")
    for script in scripts:
        declared.scripted += gradle.dependencies(script, known, read_text(source, "gradle/libs.versions.toml"))
        declared.java = max([declared.java, *map(int, _JAVA_VERSION.findall(script))])
        declared.repositories += re.findall(
            r"""maven\s*[{(]\s*(?:url\s*=?\s*(?:uri)?\(?)?["'](https://[^"']+)""", script
        )
