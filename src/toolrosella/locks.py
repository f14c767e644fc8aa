"""Locks on files: the kernel's, or marker files on a cluster's mount that refuses `flock`."""

import fcntl
import functools
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from errno import ENOLCK, ENOSYS, EOPNOTSUPP
from pathlib import Path
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    from filelock import BaseFileLock

HOLDERS = ".holders"


def exclusive(path: Path, timeout: float = -1) -> "BaseFileLock":
    """Entering it raises filelock.Timeout if the wait is too long."""
    from filelock import FileLock, SoftFileLock

    return (FileLock if _has_locks(path.parent) else SoftFileLock)(path, timeout=timeout)


def lockable(cache: Path) -> Path:
    """For uv and rattler, which insist on the kernel's locks: this cache, or a local one that ends with the process."""
    cache.mkdir(parents=True, exist_ok=True)
    return cache if _has_locks(cache) else Path(_local_folder().name, cache.name)


@contextmanager
def inheritable(path: Path) -> Iterator[int]:
    """Exclusive, and held for as long as any child has the descriptor. Without the kernel's locks, it bars nobody."""
    with path.open("a+b") as file:
        _flock(file, fcntl.LOCK_EX)
        yield file.fileno()


@contextmanager
def shared(path: Path) -> Iterator[None]:
    """Held together with others, until it is left or the process dies."""
    with path.open("a+b") as file:
        if _flock(file, fcntl.LOCK_SH):
            yield
            return
        marker = path.with_name(HOLDERS) / f"{path.name}@{os.uname().nodename}@{os.getpid()}@{secrets.token_hex(4)}"
        marker.parent.mkdir(exist_ok=True)
        marker.touch()
        try:
            yield
        finally:
            marker.unlink(missing_ok=True)


@contextmanager
def unshared(path: Path) -> Iterator[None]:
    """Raises BlockingIOError if anyone holds it as `shared`."""
    with path.open("a+b") as file:
        if not _flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB):
            for marker in path.with_name(HOLDERS).glob(f"{path.name}@*"):
                if _may_be_alive(*marker.name.split("@")[-3:-1]):
                    raise BlockingIOError(f"{path} is in use")
        yield


def is_held(path: Path) -> bool:
    if not path.exists():
        return False
    try:
        with suppress(FileNotFoundError), unshared(path):
            pass
    except BlockingIOError:
        return True
    return False


@functools.cache
def _local_folder() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix="toolrosella-")


def _has_locks(folder: Path) -> bool:
    with tempfile.TemporaryFile(dir=folder) as probe:
        return _flock(probe, fcntl.LOCK_SH)


def _flock(file: IO[bytes], operation: int) -> bool:
    """False if the file system has no such locks."""
    try:
        fcntl.flock(file, operation)
    except OSError as error:
        if error.errno not in (ENOSYS, ENOLCK, EOPNOTSUPP):
            raise
        return False
    return True


def _may_be_alive(host: str, process: str) -> bool:
    import psutil

    return host != os.uname().nodename or psutil.pid_exists(int(process))
