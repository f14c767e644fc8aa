"""Files from Maven repositories, checked against their checksums. Only these downloads need the network."""

import re
from dataclasses import replace
from pathlib import Path

from toolrosella.adapters.java import settings
from toolrosella.adapters.java.maven import Artifact
from toolrosella.packages import repositories
from toolrosella.packages.failures import failure
from toolrosella.packages.indexes import without_credentials
from toolrosella.packages.shared import digest, made_once
from toolrosella.packages.simple_index import FORBIDDEN
from toolrosella.packages.web import Unavailable, digest_of
from toolrosella.text import decode_text
from toolrosella.toolkit.context import Context

METADATA = "maven-metadata.xml"
_PART = re.compile(r"\w[\w.+-]*", re.ASCII)  # coordinates become parts of paths
_ABSENT = (repositories.NOT_FOUND, FORBIDDEN)  # a cloud bucket forbids what it lacks
_CHECKSUMS = ("sha1", "sha512", "sha256", "md5")  # Central has the first for every file


class Downloads:
    """All the repositories, as one."""

    def __init__(self, context: Context, declared_addresses: list[str]) -> None:
        # A host that the repository itself names is contacted only if the user has allowed it the network.
        theirs = [address for address in declared_addresses if context.network and address.startswith("https://")]
        self._addresses = [address.rstrip("/") for address in settings.addresses() + theirs]
        self._context = context
        self._given_up: set[str] = set()
        self.unreachable: dict[str, str] = {}

    def pom(self, artifact: Artifact) -> str:
        path = self.file(replace(artifact, classifier=""), "pom")
        return decode_text(path.read_bytes()) if path else ""

    def file(self, artifact: Artifact, suffix: str) -> Path | None:
        if not _are_plain(artifact.group, artifact.name, artifact.version, artifact.classifier or "none"):
            return None
        stem = "-".join(filter(None, (artifact.name, artifact.version, artifact.classifier)))
        for address in self._addresses:
            url = f"{_folder(address, artifact)}/{artifact.version}/{stem}.{suffix}"
            path = repositories.local_path(url) or self._kept(address, url)
            if path and path.is_file():
                return path
        return None

    def versions(self, artifact: Artifact) -> list[str]:
        """The releases that can be had today, so a server's list is never kept."""
        found: list[str] = []
        for address in self._addresses if _are_plain(artifact.group, artifact.name) else ():
            if folder := repositories.local_path(_folder(address, artifact)):
                found += (jar.parent.name for jar in folder.glob("*/*.jar"))
            elif listing := self._listing(address, artifact):
                found += re.findall(r"<version>\s*(\S+?)\s*<", decode_text(listing))
        return sorted({version for version in found if _are_plain(version) and not version.endswith("SNAPSHOT")})

    def _kept(self, address: str, url: str) -> Path | None:
        folder = self._context.cache / "maven" / digest("checked", without_credentials(url))

        def fill(into: Path) -> None:
            if address in self._given_up:
                raise Unavailable("")
            repositories.download(self._context, url, into / "file")
            _check(url, into / "file")

        try:
            return made_once(self._context, folder, fill) / "file"
        except Unavailable as trouble:
            self._note(address, trouble)
            return None

    def _listing(self, address: str, artifact: Artifact) -> bytes | None:
        try:
            return None if address in self._given_up else repositories.read(f"{_folder(address, artifact)}/{METADATA}")
        except Unavailable as trouble:
            self._note(address, trouble)
            return None

    def _note(self, address: str, trouble: Unavailable) -> None:
        if trouble.status != repositories.NOT_FOUND and address not in self._given_up:
            self.unreachable[without_credentials(address)] = str(trouble)
        if trouble.status not in _ABSENT:
            self._given_up.add(address)

    def nearest_local(self, artifact: Artifact) -> Artifact | None:
        """A system has one version of a library, often under a name of its own: `fastutil` for `fastutil-core`."""
        if not _are_plain(artifact.group, artifact.name) or artifact.classifier:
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
                    return replace(artifact, group=owner, name=folder.name, version=best)
        return None


def _closeness(version: str, wanted: str) -> tuple[bool, list[int]]:
    return version.partition(".")[0] == wanted.partition(".")[0], [
        int(number) for number in re.findall(r"\d+", version)
    ]


def _are_plain(*parts: str) -> bool:
    return all(map(_PART.fullmatch, parts))


def _folder(address: str, artifact: Artifact) -> str:
    return f"{address}/{artifact.group.replace('.', '/')}/{artifact.name}"


def _check(url: str, path: Path) -> None:
    """Against the first checksum that the server has."""
    for algorithm in _CHECKSUMS:
        try:
            published = repositories.read(f"{url}.{algorithm}")
        except Unavailable as trouble:
            if trouble.status in _ABSENT:
                continue
            raise
        if digest_of(path, algorithm).encode() in published.lower():
            return
        message = f"{without_credentials(url)} does not match its checksum."
        raise failure("index_unreachable", message, hint="Try again, or tell the keeper of that repository.")
