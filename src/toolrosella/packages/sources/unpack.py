"""Unpacking a zip or tar archive that a stranger made."""

import lzma
import os
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from toolrosella.packages.source import check_size, failure, left_out
from toolrosella.sandbox.files import regular_files
from toolrosella.sandbox.view import is_under
from toolrosella.secret_files import is_secret
from toolrosella.toolkit.findings import StageError

# RuntimeError is zipfile's word for a password or an unknown compression; KeyError is tarfile's for a bad hard link.
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error, lzma.LZMAError, RuntimeError, KeyError)
_CLASHES = (FileExistsError, NotADirectoryError, IsADirectoryError)
_PASSED_OVER = {"__MACOSX", ".git", ".DS_Store", ".ssh", ".aws", ".gnupg"}
_LONGEST_LINK = 4096
_MOST_EXPANSION, _ALWAYS_ALLOWED = 200, 256 << 20


@dataclass(frozen=True)
class _ArchiveEntry:
    name: str
    size: int = 0
    mode: int = 0
    time: float | None = None
    link: str = ""
    content: Callable[[], IO[bytes] | None] | None = None


def unpack(archive: Path, folder: Path, scratch: Path, label: str, forgive_links: bool = False) -> list[str]:
    """Fill `folder`, without the wrapping folder that most archives have. Returns notes on what was left out."""
    staging = scratch.resolve() / "unpacked"
    staging.mkdir()
    try:
        links = _extract(archive, staging, label)
    except (*_DAMAGE, *_CLASHES) as error:
        raise failure(
            f"{label} is damaged, or is not an archive: {_brief(error)}.",
            "Check that it is the right file, or get it again.",
        ) from None
    top = staging if label.endswith(".whl") else _content_of(staging)
    secrets = [path for path in regular_files(top) if is_secret(str(path))]
    for path in secrets:
        path.unlink()
    outward = _make_links(links, top)
    if outward and not forgive_links:
        raise _escape(label, outward[0])
    if not any(path.is_file() for path in top.rglob("*")):
        raise failure(f"{label} is empty.", "Give an archive that holds the code.")
    for entry in top.iterdir():
        shutil.move(entry, folder / entry.name)
    return [
        *left_out("as they may hold secrets", [str(path.relative_to(top)) for path in secrets]),
        *left_out("as they link to places outside the source", outward),
    ]


def is_passed_over(parts: tuple[str, ...]) -> bool:
    """Whether a member with this path is never unpacked."""
    return bool(_PASSED_OVER & set(parts)) or parts[-1].startswith("._")


def _extract(archive: Path, staging: Path, label: str) -> dict[Path, str]:
    """Write the files. Links come afterwards, so that nothing is ever written through one."""
    links, size = {}, 0
    plausible = max(archive.stat().st_size * _MOST_EXPANSION, _ALWAYS_ALLOWED)
    for count, member in enumerate(_zip_members(archive) if _is_zip(archive) else _tar_members(archive, label), 1):
        size += member.size
        check_size(label, count, size)
        if size > plausible:
            raise failure(
                f"{label} unpacks to over {_MOST_EXPANSION} times its size, which is the limit.",
                "If you trust it, unpack it yourself and give the folder.",
                "resources",
            )
        parts = _parts(member.name, label)
        if not parts or is_passed_over(parts):
            continue
        if member.link:
            links[staging.joinpath(*parts)] = member.link
        elif member.content and (content := member.content()):
            _write(member, content, staging.joinpath(*parts))
    return links


def _parts(name: str, label: str) -> tuple[str, ...]:
    path = PurePosixPath(name.replace("\\", "/"))  # as Windows archivers write them
    if path.is_absolute() or ".." in path.parts or name[1:3] in {":/", ":\\"}:
        raise _escape(label, name)
    return path.parts


def _write(member: _ArchiveEntry, content: IO[bytes], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with content, path.open("wb") as file:
        shutil.copyfileobj(content, file)
    path.chmod(0o755 if member.mode & stat.S_IXUSR else 0o644)
    if member.time and 0 < member.time < 1 << 33:
        os.utime(path, (member.time, member.time))


def _make_links(links: dict[Path, str], top: Path) -> list[str]:
    """Returns those that lead out. One link can change where another leads, so they are judged once all exist."""
    made, outward = [], []
    for path, target in links.items():
        if not path.is_relative_to(top) or os.path.isabs(target) or any(parent in links for parent in path.parents):
            outward.append(path)
        elif not os.path.lexists(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(target)
            made.append(path)
    for path, real in [(path, os.path.realpath(path)) for path in made]:
        path.unlink()
        if is_under(real, str(top)):
            path.symlink_to(os.path.relpath(real, path.parent))
        else:
            outward.append(path)
    return [os.path.relpath(path, top) for path in outward]


def _content_of(staging: Path) -> Path:
    entries = list(staging.iterdir())
    return entries[0] if len(entries) == 1 and entries[0].is_dir() and _is_wrapper(entries[0]) else staging


def _is_wrapper(folder: Path) -> bool:
    is_project = any((folder / name).exists() for name in ("setup.py", "pyproject.toml"))
    return is_project or not (folder.name.isidentifier() and (folder / "__init__.py").exists())


def _is_zip(archive: Path) -> bool:
    with archive.open("rb") as file:
        return file.read(4) in {b"PK\x03\x04", b"PK\x05\x06"}


def _zip_members(archive: Path) -> Iterator[_ArchiveEntry]:
    with zipfile.ZipFile(archive) as opened:
        for entry in opened.infolist():
            mode = entry.external_attr >> 16
            if entry.filename.endswith(("/", "\\")):
                yield _ArchiveEntry(entry.filename)
            elif stat.S_ISLNK(mode) and entry.file_size <= _LONGEST_LINK:
                yield _ArchiveEntry(entry.filename, link=os.fsdecode(opened.read(entry).replace(b"\0", b"")))
            else:
                yield _ArchiveEntry(entry.filename, entry.file_size, mode, content=partial(opened.open, entry))


def _tar_members(archive: Path, label: str) -> Iterator[_ArchiveEntry]:
    sizes: dict[str, int] = {}
    with tarfile.open(archive) as opened:
        for entry in opened:
            if entry.islnk():
                _parts(entry.linkname, label)
            if entry.isfile() or entry.islnk():
                sizes[entry.name] = sizes[entry.linkname] if entry.islnk() else entry.size
                content = partial(opened.extractfile, entry)
                yield _ArchiveEntry(entry.name, sizes[entry.name], entry.mode, entry.mtime, content=content)
            else:
                yield _ArchiveEntry(entry.name, link=entry.linkname if entry.issym() else "")


def _brief(error: Exception) -> str:
    return str(error).partition("\n")[0].rstrip(":. ")


def _escape(label: str, name: str) -> StageError:
    return failure(f"{label} has a member that points outside it: {name!r}.", "Ask its author for a sound archive.")
