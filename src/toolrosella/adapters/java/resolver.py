"""Which JARs a project gets. Maven decides, and is told of a stand-in only for what no repository has."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from xml.sax.saxutils import escape

from toolrosella.adapters.java.declared import BuildFiles
from toolrosella.adapters.java.downloads import METADATA, Downloads
from toolrosella.adapters.java.engine import Answer, Engine
from toolrosella.adapters.java.maven import Artifact

MAX_ARTIFACTS = 500
MAX_FILES_READ = 20_000
_ANY_VERSION = ("", "+", "latest.release", "latest.integration", "LATEST", "RELEASE")
_RELOCATION = (
    "<project><modelVersion>4.0.0</modelVersion>{}"
    "<distributionManagement><relocation>{}</relocation></distributionManagement></project>"
)


@dataclass
class Resolved:
    jars: dict[Artifact, Path] = field(default_factory=dict)
    missing: list[Artifact] = field(default_factory=list)
    swapped: dict[Artifact, Artifact] = field(default_factory=dict)  # the one taken -> the one declared
    unread: list[Artifact] = field(default_factory=list)  # what these need is not known in full


class JarResolver:
    def __init__(self, engine: Engine, shelves: Downloads, declared: BuildFiles) -> None:
        self._engine, self._shelves, self._declared = engine, shelves, declared
        self._stand_ins: dict[Artifact, Artifact] = {}
        self._served: dict[str, bytes] = {}
        self._managed: dict[str, Artifact] = {}
        self._unread: list[Artifact] = []
        self.wanted = [each for each in declared.scripted if each.scope != "import"]
        for module in declared.modules:
            self.wanted += self._described(module.artifact, module.dependencies)
        for platform in (each for each in declared.scripted if each.scope == "import"):
            self._described(platform, [])

    def resolve(self, wanted: list[Artifact]) -> Resolved:
        own = frozenset(module.artifact.key for module in self._declared.modules)
        roots = [replace(self._versioned(each), exclusions=each.exclusions | own) for each in wanted]
        while True:
            answer = self._collected(roots)
            chosen = list(dict.fromkeys(_plain(each) for each in answer["chosen"] if each.type != "pom"))
            jars = {each: jar for each in chosen[:MAX_ARTIFACTS] if (jar := self._shelves.file(each, "jar"))}
            missing = [each for each in chosen if each not in jars]
            if not [each for each in missing[:MAX_ARTIFACTS] if self._finds_stand_in(each)]:
                break
        declared = {each.key: _plain(each) for each in wanted if not each.version and _slot(each) not in self._managed}
        # By key, since Gradle's rule may prefer a third version to the stand-in.
        declared |= {taken.key: asked for asked, taken in self._stand_ins.items()}
        swapped = {each: declared[each.key] for each in jars if declared.get(each.key, each) != each}
        is_in_use = {*map(_plain, answer["chosen"])} - {*missing}
        unread = [each for each in dict.fromkeys(map(_plain, answer["unread"])) if each in is_in_use]
        return Resolved(jars, [*missing, *map(_plain, answer["lacks"])], swapped, self._unread + unread)

    def _described(self, artifact: Artifact, as_we_read_it: list[Artifact]) -> list[Artifact]:
        """Maven refuses a POM whose parent cannot be had, which may still say enough."""
        answer = self._engine.ask([("describe", artifact)], self._serve)
        for each in answer["manages"]:
            self._managed.setdefault(_slot(each), each)
        if answer["unread"]:
            self._unread.append(_plain(artifact))
            return as_we_read_it
        return answer["needs"]

    def _versioned(self, artifact: Artifact) -> Artifact:
        """Gradle's ways to ask for a version, in Maven's words."""
        version = artifact.version or self._managed.get(_slot(artifact), artifact).version
        version = "[0,)" if version in _ANY_VERSION else re.sub(r"^([\w.]*\w)\.?\+$", r"[\1.*]", version)
        return replace(artifact, version=version, scope="compile")

    def _collected(self, roots: list[Artifact]) -> Answer:
        rule = "nearest" if self._declared.modules or not self._declared.scripted else "highest"
        messages = [*(("needs", each) for each in roots), *(("manages", each) for each in self._managed.values())]
        return self._engine.ask([*messages, (rule, Artifact("", ""))], self._serve)

    def _finds_stand_in(self, artifact: Artifact) -> bool:
        nearest = None if artifact in self._stand_ins else self._shelves.nearest_local(artifact)
        if nearest is None or nearest == artifact:
            return False
        self._stand_ins[artifact] = nearest
        return True

    def _serve(self, path: str) -> bytes:
        match path.split("/"):
            case [*group, name, version, file] if file.endswith(".pom"):
                artifact = Artifact(".".join(group), name, version)
                if stand_in := self._stand_ins.get(artifact):
                    return _RELOCATION.format(_coordinates(artifact), _coordinates(stand_in)).encode()
            case [*group, name, file] if file == METADATA:
                artifact = Artifact(".".join(group), name)
            case _:
                return b""
        if path not in self._served and len(self._served) < MAX_FILES_READ:
            self._served[path] = self._pom(artifact) if artifact.version else self._listing(artifact)
        return self._served.get(path, b"")

    def _pom(self, artifact: Artifact) -> bytes:
        if own := next((each.text for each in self._declared.modules if each.artifact.key == artifact.key), ""):
            return re.sub(r"^\s*<\?xml.*?\?>", "", own).encode(errors="replace")
        file = self._shelves.file(artifact, "pom")
        return file.read_bytes() if file else b""

    def _listing(self, artifact: Artifact) -> bytes:
        versions = "".join(f"<version>{version}</version>" for version in self._shelves.versions(artifact))
        return f"<metadata><versioning><versions>{versions}</versions></versioning></metadata>".encode()


def _plain(artifact: Artifact) -> Artifact:
    return Artifact(artifact.group, artifact.name, artifact.version, classifier=artifact.classifier)


def _slot(artifact: Artifact) -> str:
    return f"{artifact.key}:{artifact.classifier}"


def _coordinates(its: Artifact) -> str:
    return f"<groupId>{its.group}</groupId><artifactId>{its.name}</artifactId><version>{escape(its.version)}</version>"
