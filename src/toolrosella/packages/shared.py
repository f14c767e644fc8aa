"""Folders in the cache that several conversions may want at once."""

import hashlib
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from filelock import Timeout

from toolrosella import locks
from toolrosella.packages.failures import failure
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.store import remove_tree

COMPLETE = ".complete"
USERS = ".users"
FAILED_BUILDS = "failed-builds"


def digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="deterministic")).hexdigest()[:24]


def seconds_left(context: Context) -> float:
    left = context.deadline - time.monotonic()
    if left <= 0:
        raise failure("timeout", "The time ran out while the environment was being built.")
    return left


def made_once(context: Context, folder: Path, make: Callable[[Path], object]) -> Path:
    """`folder`, filled by `make` unless that was done before. The marker comes last, so half a folder never counts."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    try:
        with locks.exclusive(lock_of(folder), timeout=seconds_left(context)):
            if not (folder / COMPLETE).exists():
                _fill(folder, make)
            _add_user(folder, context.toolkit.folder)
    except Timeout:
        raise failure("timeout", f"Another conversion is still preparing {folder}.") from None
    return folder


def lock_of(folder: Path) -> Path:
    return folder.with_name(folder.name + ".lock")


def users_of(folder: Path) -> list[Path]:
    """The toolkits, in any store, that asked for this folder and still exist."""
    users = (Path(os.readlink(link)) for link in (folder / USERS).glob("*"))
    return [user for user in users if user.is_dir()]


@contextmanager
def holding(cache: Path, *, alone: bool = False) -> Iterator[None]:
    """Hold a package cache against cleaning or, `alone`, for it. Raises BlockingIOError if it cannot be had alone."""
    cache.mkdir(parents=True, exist_ok=True)
    with (locks.unshared if alone else locks.shared)(cache / ".lock"):
        yield


def _add_user(folder: Path, toolkit: Path) -> None:
    (folder / USERS).mkdir(exist_ok=True)
    with suppress(FileExistsError):
        (folder / USERS / digest(str(toolkit))).symlink_to(toolkit)


def _fill(folder: Path, make: Callable[[Path], object]) -> None:
    remove_tree(folder)
    folder.mkdir()
    try:
        make(folder)
        (folder / COMPLETE).touch()
    finally:
        if not (folder / COMPLETE).exists():
            remove_tree(folder)
