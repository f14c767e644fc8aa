"""Freeing what the shared cache holds for no toolkit."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import Timeout

from toolrosella import locks
from toolrosella.integrity import altered_files
from toolrosella.packages.shared import COMPLETE, FAILED_BUILDS, USERS, holding, lock_of, users_of
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.store import remove_tree

# A package cache -> its unpacked packages, which environments hold by hard links.
_PACKAGE_CACHES = {"uv": "archive-v*/*", "conda": "packages/*"}


@dataclass
class Freed:
    entries: int = 0
    size: int = 0  # bytes
    busy: list[str] = field(default_factory=list)  # the parts that a running conversion holds, which were left


def clean(cache: Path, *, dry_run: bool = False) -> Freed:
    """Safe beside running conversions. A dry run misses the packages that only unused build tools hold."""
    freed = Freed()

    def free(entries: Iterable[Path]) -> None:
        for entry in entries:
            freed.entries += 1
            freed.size += sum(status.st_size for status in _files(entry) if status.st_nlink == 1)
            if not dry_run:
                _remove(entry)

    for folder in _made_once(cache):
        with suppress(Timeout), locks.exclusive(lock_of(folder), timeout=0):
            free([] if users_of(folder) else [folder])
    for name, pattern in _PACKAGE_CACHES.items():
        try:
            with holding(cache / name, alone=True):  # uv takes the same lock
                free(entry for entry in list((cache / name).glob(pattern)) if _is_unused(entry))
                _forget_freed(cache / name)
        except BlockingIOError:
            freed.busy.append(name)
    free(path for path in list(cache.glob("sources/*")) if path.is_file() and not path.suffix)
    free(list(cache.glob("bytecode/*/*")))  # toolkits have their own copies
    free(list(cache.glob("resolutions/*")))
    free(list(cache.glob(f"{FAILED_BUILDS}/*")))
    return freed


def forget_spoiled(cache: Path, toolkit: Toolkit | None) -> None:
    """A file that was changed in an environment was changed in the cache too, which would hand it out again."""
    paths = [toolkit.folder / name for name in altered_files(toolkit)] if toolkit else []
    shared = {status.st_ino for path in paths if path.is_file() and (status := path.stat()).st_nlink > 1}
    for name, pattern in _PACKAGE_CACHES.items() if shared else ():
        for entry in list((cache / name).glob(pattern)):
            if any(status.st_ino in shared for status in _files(entry)):
                _remove(entry)
        _forget_freed(cache / name)


def _made_once(cache: Path) -> list[Path]:
    markers = (marker for depth in ("*/*", "*/*/*") for marker in cache.glob(f"{depth}/{COMPLETE}"))
    return [marker.parent for marker in markers if lock_of(marker.parent).exists() or marker.with_name(USERS).exists()]


def _forget_freed(packages: Path) -> None:
    """uv notes where it unpacked each wheel, and trusts the note of a local one."""
    for folder, _, files in (step for notes in packages.glob("wheels-v*") for step in os.walk(notes)):
        for link in (Path(folder, file) for file in files):
            if link.is_symlink() and not link.exists():
                for suffix in ("", ".rev", ".http"):
                    Path(f"{link}{suffix}").unlink(missing_ok=True)


def _is_unused(entry: Path) -> bool:
    return entry.is_dir() and all(status.st_nlink == 1 for status in _files(entry))


def _files(entry: Path) -> Iterator[os.stat_result]:
    if entry.is_file():
        yield entry.lstat()
    for folder, _, files in os.walk(entry):
        yield from (os.lstat(os.path.join(folder, file)) for file in files)


def _remove(entry: Path) -> None:
    """Renamed first, so that an interruption never leaves half a package under its name."""
    if entry.is_file():
        entry.unlink(missing_ok=True)
    else:
        remove_tree(entry.rename(entry.with_name(f"{entry.name}.freed")))
