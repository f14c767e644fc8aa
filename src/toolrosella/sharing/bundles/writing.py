"""Writing a bundle."""

import gzip
import hashlib
import io
import os
import re
import tarfile
import time
from collections.abc import Collection, Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from toolrosella import __version__
from toolrosella.convert.findings_cache import observations
from toolrosella.evidence.model import Findings
from toolrosella.packages.sources.unpack import is_passed_over
from toolrosella.progress import Progress
from toolrosella.sandbox.files import open_inside
from toolrosella.secret_files import is_secret
from toolrosella.sharing.bundles import index
from toolrosella.sharing.bundles.index import BundleIndex, portable_source, sha256_of
from toolrosella.sharing.bundles.leaks import refuse_leaks
from toolrosella.sharing.bundles.texts import filled
from toolrosella.sharing.bundles.wheel import WHEEL_FILE
from toolrosella.toolkit.folder import CARRIED_FILES, CARRIED_FOLDERS, PACKAGE, Toolkit

# All else counts as data: listing too much is harmless, and data has too many formats to name.
_NOT_DATA = re.compile(
    r"(?i).*\.(py[iwx]?|px[di]|r|rd|rmd|java|c|cc|cpp|cxx|h|hpp|f|f\d\d|sh|bat|js|css|md|rst|tex|bib|cff|toml|cfg|ini"
    r"|in|am|ac|m4|cmake|gradle|lock|typed|so)"
    r"|(.*/)?(\..*|(gnu)?makefile|dockerfile|configure|description|namespace|pkg-info|cmakelists\.txt|pom\.xml"
    r"|(readme|licen[cs]e|copying|notice|citation|authors|change|requirements)[^/]*)|.*\.(dist|egg)-info/.*|\.git.*"
)
_CREDIT = re.compile(r"(?i)source/([^/]+\.dist-info/(licenses/)?|inst/)?(licen[cs]e|copying|notice|citation)[^/]*")


def write_bundle(
    toolkit: Toolkit, path: Path, wheel: bytes, progress: Progress, not_secret: Collection[str] = ()
) -> BundleIndex:
    places = [place for folder in CARRIED_FOLDERS for place in carried_in(toolkit.folder, folder)]
    files = {str(place.relative_to(toolkit.folder)): place for place in places}
    regular = {name: place for name, place in files.items() if place.is_file() and not place.is_symlink()}
    refuse_leaks(toolkit, regular, not_secret)
    progress("export", f"packing {len(regular)} files")
    data = [name for name in regular if _is_data(name)]
    readme = filled("bundle.md", toolkit.manifest, data_files=data, credits=list(filter(_CREDIT.fullmatch, regular)))
    made = _records(toolkit) | {"README.md": readme.encode(), WHEEL_FILE: wheel}
    contents = BundleIndex(
        format=index.FORMAT,
        name=toolkit.manifest.name,
        toolrosella=__version__,
        files={name: hashlib.sha256(content).hexdigest() for name, content in made.items()}
        | {name: sha256_of(place) for name, place in regular.items()},
        empty_folders=[name for name, place in files.items() if place.is_dir() and not place.is_symlink()],
        data_files=data,
    )
    made = {index.INDEX_FILE: msgspec.json.format(msgspec.json.encode(contents))} | made
    # Given no name, gzip leaves the file's own out of its header.
    with path.open("wb") as file, gzip.GzipFile("", "wb", 6, file) as packed, tarfile.open(None, "w|", packed) as tar:
        top = f"{contents.name}-toolkit"
        for name, content in made.items():
            tar.addfile(_member(f"{top}/{name}", len(content), time.time()), io.BytesIO(content))
        for name, place in files.items():
            _add(tar, f"{top}/{name}", place, toolkit.folder)
    return contents


def carried_in(root: Path, name: str) -> Iterator[Path]:
    """Regular files, links that stay inside, and empty folders: just what unpacking would bring back."""
    top = root / name
    for parent, folders, names in os.walk(top) if not top.is_symlink() else ():
        folders[:] = sorted(each for each in folders if not (each[0] == "." and is_secret(f"{parent}/{each}")))
        for path in (Path(parent, each) for each in [*folders, *sorted(names)]):
            parts = path.relative_to(root).parts
            if is_passed_over(parts) or "__pycache__" in parts or "\\" in "".join(parts) or not _is_text(parts):
                continue
            if path.is_symlink():
                is_carried = Path(os.path.realpath(path)).is_relative_to(top)
            else:
                is_carried = not any(path.iterdir()) if path.is_dir() else path.is_file() and not is_secret(str(path))
            if is_carried:
                yield path


def _is_text(parts: tuple[str, ...]) -> bool:
    return not re.search("[\ud800-\udfff]", "".join(parts))


def _is_data(name: str) -> bool:
    top, _, rest = name.partition("/")
    return top == "files" or (top == "source" and not _NOT_DATA.fullmatch(rest))


def _records(toolkit: Toolkit) -> dict[str, bytes]:
    """Without the paths of this machine. Environments are left out, as `install` describes the ones that it builds."""
    manifest = toolkit.manifest
    source = portable_source(manifest.source)
    observed = observations(toolkit)
    findings = [
        Findings(report=each, observation=observed[each.language])
        for each in toolkit.code_reports()
        if each.language in observed
    ]
    described = {
        "manifest.json": replace(manifest, source=source, given=None, workers={}, recipe_id=""),
        "conversion.json": replace(toolkit.conversion(), source=source.spec),
        "findings.json.gz": findings,
    }
    records = {
        name: _anonymous(_relocatable(msgspec.json.encode(each), toolkit), toolkit) for name, each in described.items()
    }
    exact = [path for pattern in CARRIED_FILES for path in sorted(toolkit.folder.glob(pattern))]
    for path in (toolkit.receipts_file, toolkit.hints_file, *exact):
        records[path.name] = _relocatable(path.read_bytes(), toolkit)
    return records | {"findings.json.gz": gzip.compress(records["findings.json.gz"], 1, mtime=0)}


def _relocatable(record: bytes, toolkit: Toolkit) -> bytes:
    return record.replace(os.fsencode(toolkit.folder), index.FOLDER_MARK)


def _anonymous(record: bytes, toolkit: Toolkit) -> bytes:
    """Tracebacks in the logs show where the user keeps things."""
    places = {toolkit.folder.parents[2]: b"<store>/", PACKAGE: b"<toolrosella>/", Path.home(): b"~/"}
    for place, mark in places.items():
        if place.name:
            record = re.sub(rb"(?<![\w./-])" + re.escape(os.fsencode(place)) + b"/", mark, record)
    return record


def _add(tar: tarfile.TarFile, name: str, place: Path, root: Path) -> None:
    if place.is_symlink():
        link = _member(name, 0, place.lstat().st_mtime)
        link.type, link.linkname = tarfile.SYMTYPE, os.path.relpath(os.path.realpath(place), place.parent)
        tar.addfile(link)
    elif place.is_file():
        with open_inside([root], place) as file:
            status = os.fstat(file.fileno())
            # Build tools go by the times of files.
            member = _member(name, status.st_size, status.st_mtime)
            member.mode = 0o755 if status.st_mode & 0o100 else 0o644
            tar.addfile(member, file)


def _member(name: str, size: int, modified: float) -> tarfile.TarInfo:
    member = tarfile.TarInfo(name)
    member.size, member.mtime = size, int(modified)
    return member
