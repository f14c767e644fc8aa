"""A bundle's list of contents. A bundle is a tar.gz of one folder, laid out as a toolkit is, with `bundle.json`."""

import hashlib
from pathlib import Path

from msgspec import field
from msgspec.structs import replace

from toolrosella.toolkit.model import Record, SourceInfo

FORMAT = 1
SUFFIX = ".toolkit.tar.gz"
INDEX_FILE = "bundle.json"
# Beside what a toolkit carries: the records that `install` reads and writes anew.
RECORDS = ("manifest.json", "receipts.json", "conversion.json", "findings.json.gz", "hints.toml")
# Stands in the records for the toolkit's folder, which differs on each machine.
FOLDER_MARK = b"<toolkit folder>"


class BundleIndex(Record, kw_only=True):
    format: int
    name: str
    toolrosella: str = ""  # the release that wrote it
    files: dict[str, str] = field(default_factory=dict)  # path -> SHA-256
    empty_folders: list[str] = field(default_factory=list)  # scripts often write to one without making it
    data_files: list[str] = field(default_factory=list)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def portable_source(source: SourceInfo) -> SourceInfo:
    """A path names nothing on another machine, or something else."""
    is_remote = source.spec.startswith(("pypi:", "conda:", "https://", "http://", "ssh://", "git://", "git@"))
    if is_remote and source.kind != "folder":
        return source
    return replace(source, spec=f"a copy of {source.name} in a bundle", key=f"bundle:{source.name}")
