"""Source packages from CRAN and Bioconductor, for what conda-forge lacks."""

import gzip
import io
import os
import re
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from toolrosella.environments.failures import failure
from toolrosella.languages import repositories
from toolrosella.languages.r.description import PACKAGE_NAME, records, requirements
from toolrosella.sources.web import Unavailable, digest_of
from toolrosella.toolkit.indexes import without_credentials
from toolrosella.toolkit.site import Site

DEFAULT = (
    "https://cloud.r-project.org https://bioconductor.org/packages/release/bioc "
    "https://bioconductor.org/packages/release/data/annotation"
)
MAX_INDEX_BYTES = 128 << 20


@dataclass(frozen=True)
class Release:
    name: str
    version: str
    needs: list[str]
    url: str
    md5: str


class Index:
    """The repositories in TOOLROSELLA_CRAN. They are asked only when a package is wanted from them."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self.unreachable: list[str] = []

    def find(self, name: str) -> Release | None:
        return self._releases.get(name.lower())

    def download(self, release: Release) -> Path:
        path = self._site.scratch / f"{release.name}_{release.version}.tar.gz"
        try:
            repositories.download(self._site, release.url, path)
        except Unavailable as trouble:
            raise failure("index_unreachable", f"{release.name} could not be downloaded: {trouble}.") from None
        if release.md5 and digest_of(path, "md5") != release.md5:
            raise failure("index_unreachable", f"The download of {release.name} does not match its checksum.")
        return path

    @cached_property
    def _releases(self) -> dict[str, Release]:
        addresses = (os.environ.get("TOOLROSELLA_CRAN") or DEFAULT).split()
        listed = [release for address in addresses for release in self._listed(f"{address.rstrip('/')}/src/contrib")]
        return {release.name.lower(): release for release in reversed(listed)}

    def _listed(self, folder: str) -> list[Release]:
        try:
            with gzip.open(io.BytesIO(repositories.read(f"{folder}/PACKAGES.gz"))) as index:
                text = index.read(MAX_INDEX_BYTES).decode(errors="replace")
        except (Unavailable, OSError, EOFError, zlib.error) as trouble:
            self.unreachable.append(f"{without_credentials(folder)}: {trouble}")
            return []
        return [
            Release(name, version, requirements(fields), f"{folder}/{name}_{version}.tar.gz", fields.get("MD5sum", ""))
            for fields in records(text)
            if PACKAGE_NAME.fullmatch(name := fields.get("Package", ""))
            and re.fullmatch(r"[\d.-]+", version := fields.get("Version", ""))
            and "Path" not in fields
        ]
