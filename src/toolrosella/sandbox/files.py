"""How the host opens a file on foreign code's word, or in a folder where foreign code writes.

A path is resolved, checked against the roots, and then opened one part at a time without following links, so swapping
a part for a link in between gains nothing. A root may be reached through links, but not through one that foreign code
could have put in its place.
"""

import errno
import os
import secrets
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from toolrosella.errors import ToolRosellaError
from toolrosella.sandbox.view import Access, access_to, hidden_places, links_to

_FOLDER = os.O_DIRECTORY | os.O_NOFOLLOW | getattr(os, "O_PATH", os.O_RDONLY)
_MOST_REMEMBERED = 4096
_exposed: set[str] = set()  # the folders that this process has let foreign code write
_secrets: dict[str, str] = {}  # the secret files that it has found in granted folders -> their real paths


class FileRefused(ToolRosellaError, PermissionError):
    """Outside the roots, not a regular file, or too large. An OSError too, like that of a missing file."""


def note_exposed(folders: Iterable[Path]) -> None:
    if len(_exposed) > _MOST_REMEMBERED:
        _exposed.difference_update([folder for folder in list(_exposed) if not os.path.isdir(folder)])
    _exposed.update(map(os.path.realpath, folders))


def note_secrets(found: Iterable[str], no_longer: Iterable[str]) -> None:
    for path in no_longer:
        _secrets.pop(path, None)
    _secrets.update({path: os.path.realpath(path) for path in found})


def resolve_inside(roots: Iterable[Path], path: Path | str) -> Path:
    """The real path, which need not exist. A relative one is taken from the first root."""
    real_roots = [_real_root(root) for root in roots]
    if "\0" in str(path):
        raise FileRefused(f"{str(path)!r} is not a file name.")
    real = os.path.realpath(os.path.join(*real_roots[:1], path))
    places: dict[str, Access] = dict.fromkeys([*hidden_places(), *_secrets.copy().values()], "hidden")
    places |= dict.fromkeys(real_roots, "read")
    if access_to(real, places) == "hidden":
        raise FileRefused(f"{path} is outside the folders granted.", "Grant its folder with --read or --write.")
    return Path(real)


def open_inside(roots: Iterable[Path], path: Path | str) -> BinaryIO:
    """A regular file under one of the roots, for reading."""
    real = resolve_inside(roots, path)
    # Without O_NONBLOCK, opening a named pipe would wait for ever.
    descriptor = open_exactly(str(real), os.O_RDONLY | os.O_NONBLOCK)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise FileRefused(f"{path} is not a regular file.")
    return open(descriptor, "rb")


def open_exactly(real: str, flags: int, mode: int = 0o666) -> int:
    """A descriptor for a path that has been checked. It fails if any part of that has become a link."""
    with _parent_of(Path(real)) as folder:
        return os.open(os.path.basename(real) or ".", flags | os.O_NOFOLLOW, mode, dir_fd=folder)


def read_inside(roots: Iterable[Path], path: Path | str, limit: int) -> bytes:
    with open_inside(roots, path) as file:
        size = os.fstat(file.fileno()).st_size
        if size > limit:
            raise FileRefused(f"{path} has {size:,} bytes, over the limit of {limit:,}.")
        return file.read(size)


@contextmanager
def create_inside(roots: Iterable[Path], path: Path | str) -> Iterator[BinaryIO]:
    """A new file under one of the roots, named only if the block succeeds. Folders are made as needed."""
    real = resolve_inside(roots, path)
    partial = f".{secrets.token_hex(8)}.partial"
    with _parent_of(real, create=True) as folder:
        descriptor = os.open(partial, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=folder)
        try:
            with open(descriptor, "w+b") as file:
                yield file
            os.rename(partial, real.name, src_dir_fd=folder, dst_dir_fd=folder)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(partial, dir_fd=folder)


def regular_files(root: Path) -> list[Path]:
    """The regular files under a folder, sorted. Links, pipes, devices and unreadable folders are passed over."""
    found, folders = [], [] if os.path.islink(root) or _is_diverted(root) else [str(root)]
    while folders:
        with suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                elif entry.is_file(follow_symlinks=False):
                    found.append(Path(entry.path))
    return sorted(found)


def _real_root(root: Path) -> str:
    real = os.path.realpath(root)
    if real != str(root) and _is_diverted(root):
        raise FileRefused(f"{root} has been replaced by a link.")
    return real


def _is_diverted(root: Path) -> bool:
    return any(str(folder) in _exposed for link in links_to(str(root)) for folder in Path(link).parents)


@contextmanager
def _parent_of(real: Path, create: bool = False) -> Iterator[int]:
    folder = os.open("/", _FOLDER)
    try:
        for part in real.parts[1:-1]:
            if create:
                with suppress(FileExistsError):
                    os.mkdir(part, dir_fd=folder)
            parent, folder = folder, os.open(part, _FOLDER, dir_fd=folder)
            os.close(parent)
        yield folder
    except FileNotFoundError:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(real)) from None
    finally:
        os.close(folder)
