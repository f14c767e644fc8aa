"""Folders in the cache that several conversions may want at once."""

import hashlib
import time
from collections.abc import Callable
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from toolrosella.environments.failures import failure
from toolrosella.toolkit.site import Site
from toolrosella.toolkit.store import remove_tree

COMPLETE = ".complete"


def digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="deterministic")).hexdigest()[:24]


def seconds_left(site: Site) -> float:
    left = site.deadline - time.monotonic()
    if left <= 0:
        raise failure("timeout", "The time ran out while the environment was being built.")
    return left


def made_once(site: Site, folder: Path, make: Callable[[Path], object]) -> Path:
    """`folder`, filled by `make` unless that was done before. The marker comes last, so half a folder never counts."""
    if (folder / COMPLETE).exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder.with_name(folder.name + ".lock"), timeout=seconds_left(site)):
            if not (folder / COMPLETE).exists():
                _fill(folder, make)
    except Timeout:
        raise failure("timeout", f"Another conversion is still preparing {folder}.") from None
    return folder


def _fill(folder: Path, make: Callable[[Path], object]) -> None:
    remove_tree(folder)
    folder.mkdir()
    try:
        make(folder)
        (folder / COMPLETE).touch()
    finally:
        if not (folder / COMPLETE).exists():
            remove_tree(folder)
