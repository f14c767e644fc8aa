"""Unpacking a bundle, which is a stranger's file, and checking that it is whole."""

import gzip
import os
import shutil
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.evidence.model import Findings
from toolrosella.packages.source import MAX_BYTES
from toolrosella.packages.sources.unpack import unpack
from toolrosella.sandbox.files import regular_files
from toolrosella.sharing.bundles import index
from toolrosella.sharing.bundles.index import BundleIndex, portable_source, sha256_of
from toolrosella.toolkit import model
from toolrosella.toolkit.findings import Conversion
from toolrosella.toolkit.folder import CARRIED_FILES, CARRIED_FOLDERS, Toolkit, Versioned
from toolrosella.toolkit.hints import Hints, read_hints
from toolrosella.toolkit.migration import with_todays_guests
from toolrosella.toolkit.model import Manifest, Receipt

T = TypeVar("T")
MAX_RECORD_BYTES = 1 << 30


@dataclass(frozen=True)
class Records:
    manifest: Manifest
    receipts: list[Receipt]
    conversion: Conversion
    findings: list[Findings]
    hints: Hints


class Bundle:
    """Its checksums show damage, not who made it."""

    def __init__(self, path: Path, scratch: Path) -> None:
        self._label, self._folder = path.name, scratch.resolve() / "bundle"
        self._folder.mkdir()
        try:
            unpack(path, self._folder, scratch, self._label)
            _read_to_end(path)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise self._damaged(str(error)) from None
        if not (self._folder / index.INDEX_FILE).is_file():
            raise ToolRosellaError(
                f"{self._label} is not a bundle: it has no {index.INDEX_FILE}.",
                "Give a file that `toolrosella export` wrote. For source code, use `toolrosella convert`.",
            )
        self._refuse_newer(index.INDEX_FILE, index.FORMAT)
        self._refuse_newer("manifest.json", model.FORMAT)
        self.index = self._decoded(index.INDEX_FILE, BundleIndex)
        self._check_files()
        self._check_places()

    def move_into(self, toolkit: Toolkit) -> Records:
        """Put the source, the examples' files and the locks in place. No record is written: each is only a claim."""
        here = msgspec.json.encode(str(toolkit.folder))[1:-1]
        for name in self.index.empty_folders:
            (self._folder / name).mkdir(parents=True, exist_ok=True)
        for name in CARRIED_FOLDERS:
            if (self._folder / name).is_dir():
                shutil.move(self._folder / name, toolkit.folder / name)
        toolkit.source.mkdir(exist_ok=True)
        toolkit.files.mkdir(exist_ok=True)
        for path in (path for pattern in CARRIED_FILES for path in self._folder.glob(pattern)):
            (toolkit.folder / path.name).write_bytes(self._read(path.name, here))
        manifest = self._decoded("manifest.json", Manifest, here)
        return Records(
            replace(manifest, source=portable_source(manifest.source), given=None, workers={}),
            self._decoded("receipts.json", list[Receipt], here),
            self._decoded("conversion.json", Conversion, here),
            self._decoded("findings.json.gz", list[Findings], here),
            self._hints(here),
        )

    def _refuse_newer(self, name: str, known: int) -> None:
        if (found := self._decoded(name, Versioned).format) > known:
            raise ToolRosellaError(
                f"{self._label} has the newer format {found}, and this release reads up to {known}.",
                "Upgrade toolrosella; the bundle holds the wheel of the release that wrote it.",
            )

    def _check_files(self) -> None:
        found = {str(path.relative_to(self._folder)): path for path in regular_files(self._folder)}
        del found[index.INDEX_FILE]
        for name in sorted({*found, *self.index.files, *index.RECORDS}):
            if name not in found:
                raise self._damaged(f"{name} is missing")
            if sha256_of(found[name]) != self.index.files.get(name):
                raise self._damaged(f"{name} is not as it was exported")

    def _check_places(self) -> None:
        """Each link and listed folder must stay inside the one carried folder that it is in."""
        links = (str(path.relative_to(self._folder)) for path in self._folder.rglob("*") if path.is_symlink())
        for name in (*links, *self.index.empty_folders):
            top = name.partition("/")[0]
            if "\0" in name or top not in CARRIED_FOLDERS or not _is_inside(self._folder / name, self._folder / top):
                raise self._damaged(f"{name!r} leads outside its folder")

    def _hints(self, here: bytes) -> Hints:
        (path := self._folder / "hints.toml").write_bytes(self._read("hints.toml", here))
        try:
            hints = read_hints(path)
        except UsageError as error:
            raise self._damaged(error.cause.replace(f"{self._folder}/", "").rstrip(".")) from None
        for place in map(PurePosixPath, (hints.subfolder.strip("/"), *hints.import_roots)):
            if place.is_absolute() or ".." in place.parts:
                raise self._damaged(f"its hints name {str(place)!r}, which is outside the source")
        return hints

    def _decoded(self, name: str, shape: type[T], here: bytes = b"") -> T:
        try:
            return msgspec.json.decode(self._read(name, here), type=shape)
        except (msgspec.MsgspecError, RecursionError, UnicodeDecodeError) as error:
            raise self._damaged(f"{name} cannot be read ({error})") from None

    def _read(self, name: str, here: bytes) -> bytes:
        path = self._folder / name
        if path.is_symlink() or not path.is_file():
            raise self._damaged(f"{name} is missing")
        try:
            with gzip.open(path) if name.endswith(".gz") else path.open("rb") as file:
                content: bytes = file.read(MAX_RECORD_BYTES + 1)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise self._damaged(f"{name} cannot be read ({error})") from None
        if len(content) > MAX_RECORD_BYTES:
            raise self._damaged(f"{name} is over the limit of {MAX_RECORD_BYTES >> 20} MiB")
        content = content.replace(index.FOLDER_MARK, here)
        return with_todays_guests(content) if name == "manifest.json" else content

    def _damaged(self, fault: str) -> ToolRosellaError:
        return ToolRosellaError(f"{self._label} is damaged: {fault}.", "Copy it again, or ask for a new export.")


def _read_to_end(path: Path) -> None:
    """tarfile stops short of gzip's own checksum, which alone covers links and the index."""
    with path.open("rb") as file:
        is_gzip = file.read(2) == b"\x1f\x8b"
    if is_gzip:
        with gzip.open(path) as file:
            while file.read(1 << 20) and file.tell() < 2 * MAX_BYTES:
                pass


def _is_inside(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(folder)
