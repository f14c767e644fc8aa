"""The files of folders that a program may write in, and which of them it wrote."""

import os
import shutil
import stat
from contextlib import suppress
from typing import Dict, Iterator, List, Optional, Tuple

Stamps = Dict[str, Tuple[int, int, int]]

MAX_ENTRIES = 100_000
PRIVATE = ".toolrosella-"  # the start of our own files' names

CLUTTER = frozenset({"__pycache__", ".git", ".pytest_cache", ".ipynb_checkpoints"})


def walk(root: str) -> Iterator[str]:
    """Everything but folders. Links to folders are not entered."""
    folders, count = [root], 0
    while folders and count < MAX_ENTRIES:
        with suppress(OSError):
            for entry in list(os.scandir(folders.pop())):
                if entry.name in CLUTTER or entry.name.startswith(PRIVATE):
                    continue
                count += 1
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                else:
                    yield entry.path


def stamps(*roots: str) -> Stamps:
    paths = (path for root in roots for path in (walk(root) if os.path.isdir(root) else [root]))
    return {path: stamp for path, stamp in ((path, stamp_of(path)) for path in paths) if stamp}


def stamp_of(path: str) -> Optional[Tuple[int, int, int]]:
    """Links to files are followed, so a write through one is noticed."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return (status.st_mtime_ns, status.st_size, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def changed(before: Stamps, after: Stamps) -> List[str]:
    return sorted(path for path, stamp in after.items() if before.get(path) != stamp)


def is_inside(path: str, folder: str) -> bool:
    return path.startswith(folder.rstrip("/") + "/")


def clear(path: str) -> None:
    """Make room for a new file."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path, ignore_errors=True)
    elif os.path.lexists(path):
        os.unlink(path)


def link(target: str, path: str) -> None:
    clear(path)
    os.symlink(target, path)


def copy(source: str, path: str) -> None:
    clear(path)
    copy_new(source, path)


def copy_new(source: str, path: str) -> None:
    """A writable copy with an old date, so that even an instant rewrite of the same bytes changes its stamp."""
    with open(source, "rb", buffering=0) as original, open(path, "xb") as file:
        file.write(original.read())
        os.fchmod(file.fileno(), os.fstat(original.fileno()).st_mode & 0o777 | 0o600)
    os.utime(path, (1e9, 1e9))
