"""Getting a project's JARs from Maven repositories. Nothing is run, so only these downloads need the network."""

import os
import re
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

from toolrosella.environments.shared import digest, made_once
from toolrosella.languages import repositories
from toolrosella.languages.java import maven
from toolrosella.languages.java.maven import Artifact
from toolrosella.sources.web import Unavailable
from toolrosella.toolkit.indexes import without_credentials
from toolrosella.toolkit.site import Site
from toolrosella.toolkit.text import decode_text

CENTRAL = "https://repo.maven.apache.org/maven2"
SYSTEM = "file:///usr/share/maven-repo"  # Debian's and Ubuntu's Java packages
MAX_ARTIFACTS = 500
_PART = re.compile(r"\w[\w.+-]*", re.ASCII)  # coordinates become parts of paths


def addresses() -> list[str]:
    """Those in TOOLROSELLA_MAVEN; else the user's own repository, Maven Central and the system's."""
    return os.environ.get("TOOLROSELLA_MAVEN", "").split() or [
        (Path.home() / ".m2/repository").as_uri(),
        CENTRAL,
        SYSTEM,
    ]


@dataclass
class Resolved:
    jars: dict[Artifact, Path] = field(default_factory=dict)
    missing: list[Artifact] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Resolver:
    def __init__(self, site: Site, declared_addresses: list[str]) -> None:
        # A host that the repository itself names is contacted only if the user has allowed it the network.
        theirs = [address for address in declared_addresses if site.network and address.startswith("https://")]
        self._addresses = [address.rstrip("/") for address in addresses() + theirs]
        self._site = site
        self.unreachable: dict[str, str] = {}

    def pom(self, artifact: Artifact) -> str:
        path = self._fetched(replace(artifact, classifier=""), "pom")
        return decode_text(path.read_bytes()) if path else ""

    def resolve(self, wanted: list[Artifact], have: set[str]) -> Resolved:
        """The nearest declaration of an artifact wins, as in Maven. `have` are keys to pass over, and is added to."""
        found, queue = Resolved(), list(wanted)
        for artifact in queue:
            key = f"{artifact.key}:{artifact.classifier}".rstrip(":")
            if key in have or len(found.jars) == MAX_ARTIFACTS:
                continue
            have.add(key)
            chosen = self._with_version(artifact)
            if artifact.type != "pom":
                if not self._fetched(chosen, "jar"):
                    chosen = self._nearest_local(artifact) or chosen
                if not (jar := self._fetched(chosen, "jar")):
                    found.missing.append(artifact)
                    continue
                found.jars[chosen] = jar
                if artifact in wanted and str(chosen) != str(artifact):
                    found.notes.append(f"Used {chosen} for {artifact}.")
            queue += self._needs(chosen)
        return found

    def _needs(self, artifact: Artifact) -> list[Artifact]:
        try:
            project = maven.read_project(self.pom(artifact), self.pom)
        except ValueError:
            return []
        return [
            replace(each, exclusions=each.exclusions | artifact.exclusions)
            for each in maven.dependencies(project, self.pom)
            if each.scope in ("", "compile", "runtime")
            and not (each.optional or any(fnmatchcase(each.key, pattern) for pattern in artifact.exclusions))
        ]

    def _with_version(self, artifact: Artifact) -> Artifact:
        """A range is met by its lower end, and no version at all by the latest release."""
        if _PART.fullmatch(artifact.version) and not artifact.version.endswith(
            ("+", "latest.release", "LATEST", "RELEASE")
        ):
            return artifact
        if lower := re.match(r"\[([\w.-]+)", artifact.version):
            return replace(artifact, version=lower[1])
        listing = self._file(artifact, "maven-metadata.xml")
        release = re.search(r"<release>([\w.-]+)<", decode_text(listing.read_bytes())) if listing else None
        return replace(artifact, version=release[1] if release else "")

    def _fetched(self, artifact: Artifact, suffix: str) -> Path | None:
        if not all(map(_PART.fullmatch, (artifact.version, artifact.classifier or "none"))):
            return None
        stem = "-".join(filter(None, (artifact.name, artifact.version, artifact.classifier)))
        return self._file(artifact, f"{artifact.version}/{stem}.{suffix}")

    def _file(self, artifact: Artifact, name: str) -> Path | None:
        if not (_PART.fullmatch(artifact.group) and _PART.fullmatch(artifact.name)):
            return None
        for address in self._addresses:
            url = f"{address}/{artifact.group.replace('.', '/')}/{artifact.name}/{name}"
            path = repositories.local_path(url) or self._downloaded(address, url)
            if path and path.is_file():
                return path
        return None

    def _downloaded(self, address: str, url: str) -> Path | None:
        def fill(folder: Path) -> None:
            if (shown := without_credentials(address)) in self.unreachable:
                raise Unavailable(self.unreachable[shown])
            repositories.download(self._site, url, folder / "file")

        try:
            return made_once(self._site, self._site.cache / "maven" / digest(url), fill) / "file"
        except Unavailable as trouble:
            if trouble.status != repositories.NOT_FOUND:
                self.unreachable[without_credentials(address)] = str(trouble)
            return None

    def _nearest_local(self, artifact: Artifact) -> Artifact | None:
        """A system has one version of a library, often under a name of its own: `fastutil` for `fastutil-core`."""
        if not (_PART.fullmatch(artifact.group) and _PART.fullmatch(artifact.name)):
            return None
        for root in filter(None, map(repositories.local_path, self._addresses)):
            group, name = root / artifact.group.replace(".", "/"), artifact.name.lower()
            own = [each for each in group.glob("*") if name in (each.name.lower(), f"{each.name.lower()}-core")]
            elsewhere = (each for depth in range(1, 5) for each in root.glob("*/" * depth + name) if len(name) > 6)
            for folder in own or elsewhere:
                jars = (jar for jar in folder.glob("*/*.jar") if jar.name == f"{folder.name}-{jar.parent.name}.jar")
                if versions := [jar.parent.name for jar in jars]:
                    best = max(versions, key=lambda version: _closeness(version, artifact.version))
                    owner = ".".join(folder.parent.relative_to(root).parts)
                    return replace(artifact, group=owner, name=folder.name, version=best, classifier="")
        return None


def _closeness(version: str, wanted: str) -> tuple[bool, list[int]]:
    return version.partition(".")[0] == wanted.partition(".")[0], [
        int(number) for number in re.findall(r"\d+", version)
    ]
