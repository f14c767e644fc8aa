"""The folder in which tools run, and the files that they leave there.

Guests can change anything in it at any time, so the host walks it by descriptor and follows no links.
"""

import os
import shutil
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from toolrosella.toolkit.store import remove_tree

Stamp = tuple[int, int]  # size and time of change
PRIVATE = ".toolrosella"  # values on their way between workers
FEW = 50  # results, which cost nothing to look at after every call
CLOCK_GRAIN = 2 * 10**9  # nanoseconds, on the coarsest file systems
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


def stamp_of(status: os.stat_result) -> Stamp:
    return status.st_size, status.st_mtime_ns


class WorkFolder:
    """Tells results from the links and copies through which the user's files appear in it. Names are relative."""

    def __init__(self, path: Path) -> None:
        self._ours = not path.exists()
        path.mkdir(parents=True, exist_ok=True, mode=0o700)
        self.path = path.resolve()
        self._links: dict[str, str] = {}
        self._copies: dict[str, Stamp] = {}
        self._folders: set[str] = set()
        self._listed: dict[str, int | None] = {}  # when each folder had last changed, unless too lately to tell
        self._writers_begun = self._writers_ended = 0
        self.results: dict[str, Stamp] = {}
        self.scan()

    @contextmanager
    def visited(self, writing: bool) -> Iterator[Callable[[], bool]]:
        """Held during a call. What it yields tells whether a call that may write has run at the same time."""
        ended_before = self._writers_ended
        self._writers_begun += writing
        try:
            yield lambda: self._writers_begun - writing > ended_before
        finally:
            self._writers_ended += writing

    def scan(self) -> dict[str, Stamp]:
        """Look for results again. The mapping is never changed afterwards, so it can serve as a snapshot."""
        found, folders, self._listed = {}, [""], {}
        long_ago = time.time_ns() - CLOCK_GRAIN
        while folders:
            prefix = folders.pop()
            changed = self._changed(prefix)
            self._listed[prefix] = changed if changed < long_ago else None
            with suppress(OSError), os.scandir(f"{self.path}/{prefix}") as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False) and entry.name not in (PRIVATE, "__pycache__"):
                        folders.append(f"{prefix}{entry.name}/")
                    elif entry.is_file(follow_symlinks=False):
                        with suppress(OSError):
                            found[prefix + entry.name] = stamp_of(entry.stat(follow_symlinks=False))
        self.results = {name: stamp for name, stamp in found.items() if self._copies.get(name) != stamp}
        return self.results

    def glance(self) -> dict[str, Stamp]:
        """As `scan`, but among many results it looks further only if a file was added or removed."""
        if len(self.results) > FEW and all(self._changed(prefix) == then for prefix, then in self._listed.items()):
            return self.results
        return self.scan()

    def _changed(self, folder: str) -> int:
        try:
            return os.lstat(f"{self.path}/{folder}").st_mtime_ns
        except OSError:
            return 0

    def has_own(self, name: str) -> bool:
        """Whether a tool left something under this name, as opposed to nothing or what we put there."""
        try:
            status = os.lstat(f"{self.path}/{name}")
        except OSError:
            return False
        if stat.S_ISLNK(status.st_mode):
            return name not in self._links
        return name not in self._folders and self._copies.get(name) != stamp_of(status)

    def leads_out(self, name: str) -> bool:
        """Whether this name lies in a folder that we linked whole."""
        return any(str(parent) in self._links for parent in Path(name).parents)

    def link(self, name: str, target: str) -> None:
        if self._links.get(name) == target and os.path.islink(f"{self.path}/{name}"):
            return
        with self._vacated(name) as (folder, leaf):
            os.symlink(target, leaf, dir_fd=folder)
        self._links[name] = target

    def copy(self, name: str, source: int) -> None:
        """The copy keeps the time of the original, so any write to it shows."""
        status = os.fstat(source)
        with self._vacated(name) as (folder, leaf):
            made = os.open(leaf, os.O_WRONLY | os.O_CREAT | os.O_EXCL, status.st_mode & 0o777 | 0o600, dir_fd=folder)
        with open(made, "wb") as copy, open(source, "rb", closefd=False) as original:
            shutil.copyfileobj(original, copy)
            copy.flush()
            os.utime(made, ns=(status.st_atime_ns, status.st_mtime_ns))
            self._copies[name] = stamp_of(os.fstat(made))

    def count_as_copy(self, name: str, stamp: Stamp) -> None:
        """This result now lies in the user's own folder, which has the say from here on."""
        self._links.pop(name, None)
        self._copies[name] = stamp
        self.results = {other: each for other, each in self.results.items() if other != name}

    def has_copy(self, name: str, stamp: Stamp) -> bool:
        return self._copies.get(name) == stamp and os.path.lexists(f"{self.path}/{name}")

    def vacate(self, name: str) -> None:
        """Make the folders above this name, and take away what we put under it."""
        with self._vacated(name):
            pass

    def forget(self, name: str) -> None:
        """Take away the link or copy of a file that has gone."""
        if name in self._links or name in self._copies:
            self.vacate(name)

    def empty(self) -> None:
        for entry in os.scandir(self.path):
            if entry.is_dir(follow_symlinks=False):
                remove_tree(Path(entry.path))
            else:
                os.unlink(entry.path)
        self._links, self._copies, self._folders, self.results = {}, {}, set(), {}

    def discard(self, name: str) -> None:
        """Delete a folder of ours."""
        with suppress(OSError), self._parent(name) as (folder, leaf):
            shutil.rmtree(leaf, dir_fd=folder)
        self._folders.discard(name)

    def close(self) -> None:
        """Take away all that is not a result, and the folder itself if we made it and it holds none."""
        for name in [*self._links, *self._copies]:
            if not self.has_own(name):
                with suppress(OSError):
                    self.vacate(name)
        self.discard(PRIVATE)
        for name in sorted(self._folders, reverse=True):
            with suppress(OSError), self._parent(name) as (folder, leaf):
                os.rmdir(leaf, dir_fd=folder)
        if self._ours:
            with suppress(OSError):
                self.path.rmdir()

    @contextmanager
    def _vacated(self, name: str) -> Iterator[tuple[int, str]]:
        with self._parent(name) as (folder, leaf):
            if self._links.pop(name, None) or self._copies.pop(name, None):
                with suppress(FileNotFoundError):
                    os.unlink(leaf, dir_fd=folder)
            yield folder, leaf

    @contextmanager
    def _parent(self, name: str) -> Iterator[tuple[int, str]]:
        *parents, leaf = name.split("/")
        folder = os.open(self.path, _FOLDER)
        try:
            for depth, part in enumerate(parents, 1):
                with suppress(FileExistsError):
                    os.mkdir(part, dir_fd=folder)
                    self._folders.add("/".join(parents[:depth]))
                outer, folder = folder, os.open(part, _FOLDER, dir_fd=folder)
                os.close(outer)
            yield folder, leaf
        finally:
            os.close(folder)
