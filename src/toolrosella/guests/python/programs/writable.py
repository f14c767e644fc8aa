"""Folders that a program may write in, and what it wrote there."""

import os
import shutil
import stat
from contextlib import suppress
from typing import Dict, Iterator, List, Tuple

Stamps = Dict[str, Tuple[int, int, int]]

COPIED_BYTES = 32 << 20
MAX_ENTRIES = 100_000
PRIVATE = ".toolrosella-"  # the start of our own files' names

_CLUTTER = frozenset({"__pycache__", ".git", ".pytest_cache", ".ipynb_checkpoints"})


def walk(root: str) -> Iterator[str]:
    """Everything but folders. Links to folders are not entered."""
    folders, count = [root], 0
    while folders and count < MAX_ENTRIES:
        with suppress(OSError):
            for entry in list(os.scandir(folders.pop())):
                if entry.name in _CLUTTER or entry.name.startswith(PRIVATE):
                    continue
                count += 1
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                else:
                    yield entry.path


def stamps(*roots: str) -> Stamps:
    """Links to files are followed, so a write through one is noticed."""
    found = {}
    for path in (path for root in roots for path in (walk(root) if os.path.isdir(root) else [root])):
        with suppress(OSError):
            status = os.stat(path)
            if stat.S_ISREG(status.st_mode):
                found[path] = (status.st_mtime_ns, status.st_size, status.st_ino)
    return found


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
    """A writable copy with an old date, so that even an instant rewrite of the same bytes changes its stamp."""
    clear(path)
    shutil.copyfile(source, path)
    os.chmod(path, os.stat(source).st_mode & 0o777 | 0o600)
    os.utime(path, (1e9, 1e9))


class WritableFolder:
    """A private copy of the repository. The largest files are links, since programs seldom rewrite those."""

    def __init__(self, source: str, root: str) -> None:
        self.source, self.root = source, root
        self._copied: Dict[str, bool] = {}
        self._folders = {root}
        sizes = {path[len(source) + 1 :]: size for path, (_, size, _) in stamps(source).items()}
        room = COPIED_BYTES
        for name in sorted(sizes, key=sizes.__getitem__):
            room -= sizes[name]
            self._copied[name] = room >= 0
            self._place(name)
        for parent, folders, _ in os.walk(source):
            folders[:] = [name for name in folders if name not in _CLUTTER]
            self._folders.update(os.path.join(root + parent[len(source) :], name) for name in folders)
        self._make_folders()
        self._clean = stamps(root)

    def restore(self) -> None:
        """Undo whatever was done to the copy."""
        for parent, folders, files in os.walk(self.root):
            for path in (os.path.join(parent, name) for name in folders + files):
                is_own_folder = (path in self._folders or path.endswith("__pycache__")) and not os.path.islink(path)
                if not is_own_folder and path not in self._clean:
                    clear(path)
            folders[:] = [name for name in folders if name != "__pycache__"]
        self._make_folders()
        for path in changed(stamps(self.root), self._clean):
            self._place(path[len(self.root) + 1 :])
            self._clean.update(stamps(path))

    def _make_folders(self) -> None:
        for folder in self._folders:
            os.makedirs(folder, exist_ok=True)

    def _place(self, name: str) -> None:
        (copy if self._copied[name] else link)(os.path.join(self.source, name), os.path.join(self.root, name))
