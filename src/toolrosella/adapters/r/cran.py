"""Source packages from CRAN and Bioconductor, for what conda-forge lacks."""

import gzip
import io
import os
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

import yaml

from toolrosella.adapters.r.description import PACKAGE_NAME, numbers_of, oldest_r, records, requirements
from toolrosella.packages import repositories
from toolrosella.packages.failures import failure
from toolrosella.packages.indexes import without_credentials
from toolrosella.packages.web import Unavailable, digest_of
from toolrosella.text import decode_text
from toolrosella.toolkit.context import Context

CRAN = "https://cloud.r-project.org"
BIOCONDUCTOR = "https://bioconductor.org"
_BIOCONDUCTOR_PARTS = ("bioc", "data/annotation", "data/experiment", "workflows")
MAX_INDEX_BYTES = 128 << 20


@dataclass(frozen=True)
class SourcePackage:
    name: str
    version: str
    needs: list[str]
    url: str
    md5: str
    oldest_r: tuple[int, ...]


class Index:
    """The repositories are asked only when a package is wanted from them."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._listings: dict[str, list[SourcePackage]] = {}
        self._by_r: dict[tuple[int, ...], dict[str, SourcePackage]] = {}
        self.unreachable: list[str] = []

    def find(self, name: str, r: tuple[int, ...]) -> SourcePackage | None:
        """The first release that this version of R can build."""
        if r not in self._by_r:
            folders = [f"{address.rstrip('/')}/src/contrib" for address in self._addresses(r)]
            self._listings |= {folder: self._listed(folder) for folder in folders if folder not in self._listings}
            fitting = [release for folder in folders for release in self._listings[folder] if release.oldest_r <= r]
            self._by_r[r] = {release.name.lower(): release for release in reversed(fitting)}
        return self._by_r[r].get(name.lower())

    def download(self, release: SourcePackage) -> Path:
        path = self._context.scratch / f"{release.name}_{release.version}.tar.gz"
        try:
            repositories.download(self._context, release.url, path)
        except Unavailable as trouble:
            raise failure("index_unreachable", f"{release.name} could not be downloaded: {trouble}.") from None
        if release.md5 and digest_of(path, "md5") != release.md5:
            raise failure("index_unreachable", f"The download of {release.name} does not match its checksum.")
        return path

    def _addresses(self, r: tuple[int, ...]) -> list[str]:
        own = os.environ.get("TOOLROSELLA_CRAN", "").split()
        mirror = os.environ.get("TOOLROSELLA_BIOCONDUCTOR", "").rstrip("/") or ("" if own else BIOCONDUCTOR)
        release = self._bioconductor_release(mirror, r) if mirror else ""
        return [*(own or [CRAN]), *(f"{mirror}/packages/{release}/{part}" for part in _BIOCONDUCTOR_PARTS if release)]

    def _bioconductor_release(self, mirror: str, r: tuple[int, ...]) -> str:
        """Each belongs to one version of R. As in BiocManager, the one in development is the last resort."""
        try:
            # Every value is read as text, since 3.20 is not 3.2.
            config = yaml.load(repositories.read(f"{mirror}/config.yaml"), yaml.BaseLoader)
            newest = numbers_of(config["release_version"])
            fitting = [one for one, needs in config["r_ver_for_bioc_ver"].items() if numbers_of(needs) == r[:2]]
        except (Unavailable, yaml.YAMLError, KeyError, TypeError, AttributeError) as trouble:
            self.unreachable.append(f"{without_credentials(mirror)}/config.yaml: {trouble}")
            return ""
        best = max(map(numbers_of, fitting), key=lambda one: (one <= newest, one), default=())
        return ".".join(map(str, best))

    def _listed(self, folder: str) -> list[SourcePackage]:
        try:
            with gzip.open(io.BytesIO(repositories.read(f"{folder}/PACKAGES.gz"))) as index:
                text = decode_text(index.read(MAX_INDEX_BYTES))
        except (Unavailable, OSError, EOFError, zlib.error) as trouble:
            self.unreachable.append(f"{without_credentials(folder)}: {trouble}")
            return []
        return [
            SourcePackage(
                name,
                version,
                requirements(fields),
                f"{folder}/{name}_{version}.tar.gz",
                fields.get("MD5sum", ""),
                oldest_r(fields),
            )
            for fields in records(text)
            if PACKAGE_NAME.fullmatch(name := fields.get("Package", ""))
            and re.fullmatch(r"[\d.-]+", version := fields.get("Version", ""))
            and "Path" not in fields
        ]
