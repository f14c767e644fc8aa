"""A toolkit's working directory, where the files that calls name appear and where tools write.

It lasts as long as the session, so a library finds its own files again. Replies name copies outside it, which no
tool can change. Guests can change anything in it at any time, so the host walks it by descriptor and follows no links.
"""

import os
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from toolrosella.runtime.workfolder import Stamp, stamp_at, stamp_of
from toolrosella.sandbox import files
from toolrosella.toolkit.store import remove_tree

EXPORTS = ".toolrosella"  # values on their way between processes, and the folders of copies
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


@dataclass(slots=True)
class _Copy:
    own: Stamp
    source: str = ""  # the file that has the say; none for what a failed call left
    source_stamp: Stamp | None = None


class RunFolder:
    """Tells what tools wrote from the links and copies that were put there. Names are relative."""

    def __init__(self, path: Path, readable: list[Path], outer: "RunFolder | None" = None) -> None:
        self.path, self._outer = path, outer
        self.root = outer.path if outer else path  # which no guest can put a link in place of
        if outer:
            outer.make_folder(str(path.relative_to(outer.path)))
        else:
            path.mkdir(parents=True, mode=0o700)
        self._readable = readable
        self._links: dict[str, str] = {}
        self._copies: dict[str, _Copy] = {}
        self._folders: dict[str, str] = {}  # those that stand for a folder elsewhere
        self._unpublished: set[str] = set()
        self.mirrored: dict[str, dict[str, Stamp | None]] = {}  # a folder's name -> the folders that it was made from

    @property
    def has_shown(self) -> bool:
        return bool(self._links or self._copies)

    def show(self, name: str, source: str, copy_up_to: int) -> None:
        """Make `source` appear under this name: as a copy, which a tool may edit, or if it is larger as a link."""
        copy = self._copies.get(name)
        if self._leads_out(name) or (copy and (copy.source, copy.source_stamp) == (source, stamp_at(source))):
            return
        if os.path.isfile(source) and os.path.getsize(source) <= copy_up_to:
            with suppress(OSError):  # on a full disk, a link still gives all of it
                self._copy(name, source)
                return
        if self._links.get(name) != source or not os.path.islink(f"{self.path}/{name}"):
            with self._vacated(name) as (folder, leaf):
                os.symlink(os.path.realpath(source), leaf, dir_fd=folder)
            self._links[name] = source

    def show_folder(self, name: str, source: str) -> None:
        if name in self._links or name in self._copies:
            self.remove(name)
        self.make_folder(name)
        self._folders[name] = source

    def link_folder(self, name: str, source: str) -> None:
        """For one with too many files to show each. What was shown of it earlier makes way."""
        if name not in self._links:
            for each in [each for each in (*self._links, *self._copies) if each.startswith(name + "/")]:
                self.remove(each)
            self.discard(name)
        self.show(name, source, -1)

    def remove(self, name: str) -> None:
        if name in self._links or name in self._copies:
            with suppress(OSError), self._vacated(name):
                pass

    def has_unpublished(self, name: str) -> bool:
        return name in self._unpublished

    def remove_unfinished(self, fits: Callable[[str], bool]) -> bool:
        """Take away what failed calls left under such names, and say if there was any."""
        left = list(filter(fits, self._unpublished))
        for name in left:
            self.remove(name)
        return bool(left)

    def source_of(self, name: str) -> str:
        return copy.source if (copy := self._copies.get(name)) else self._links.get(name, "")

    def sources(self) -> list[str]:
        return [*self._links.values(), *(copy.source for copy in self._copies.values()), *self._folders.values()]

    def refresh(self) -> None:
        """Bring all that was put here up to date, since an object may open a file long after it was given the name."""
        if not (self.has_shown or self._folders):
            return
        for name, copy in list(self._copies.items()):
            is_stale = copy.source and stamp_at(copy.source) != copy.source_stamp
            if is_stale and self._own_stamp(name) == copy.own:
                self.remove(name)
                if os.path.isfile(copy.source):
                    with suppress(OSError):
                        self.show(name, copy.source, max(copy.own[0] * 2, 1 << 20))
        for name in [name for name, source in self._links.items() if not os.path.exists(source)]:
            self.remove(name)
        for name in sorted((name for name, source in self._folders.items() if not os.path.isdir(source)), reverse=True):
            del self._folders[name]
            with suppress(OSError), self._parent(name) as (folder, leaf):
                os.rmdir(leaf, dir_fd=folder)

    def changes(self) -> tuple[list[str], dict[str, str]]:
        """The files that are new or changed since they were noted, and those that have gone, with their sources."""
        if self._outer and os.path.realpath(self.path) != str(self.path):
            raise files.FileRefused(f"{self.path} has been replaced by a link.")
        if not (self.has_shown or os.listdir(self.path)):
            return [], {}
        found, links = self._scan()
        gone = {name: self._copies.pop(name).source for name in self._copies.keys() - found.keys()}
        gone |= {name: self._links.pop(name) for name in self._links.keys() - links - found.keys()}
        self._unpublished -= gone.keys()
        known = self._copies
        new = (name for name, stamp in found.items() if name not in known or known[name].own != stamp)
        return sorted(name for name in new if "__pycache__/" not in name), gone

    def note_kept(self, name: str, source: str) -> None:
        """What a tool wrote under this name now lies at `source`, or with none is unpublished."""
        self._links.pop(name, None)
        (self._unpublished.discard if source else self._unpublished.add)(name)
        with suppress(OSError), self._parent(name) as (folder, leaf):
            status = os.stat(leaf, dir_fd=folder, follow_symlinks=False)
            # The clock is coarse. With its time set back, even an instant rewrite changes the file's stamp.
            os.utime(leaf, ns=(status.st_atime_ns, status.st_mtime_ns - 1), dir_fd=folder, follow_symlinks=False)
            self._copies[name] = _Copy(self._own_stamp(name), source, stamp_at(source) if source else None)

    def move_out(self, name: str, place: str, leaves_link: bool) -> None:
        """For a file that is too large to keep twice. `place` must be where no guest writes."""
        os.makedirs(os.path.dirname(place), exist_ok=True)
        with self._parent(name) as (folder, leaf):
            os.rename(leaf, place, src_dir_fd=folder)
        if not stat.S_ISREG(os.lstat(place).st_mode):
            os.unlink(place)
            raise files.FileRefused(f"{name} is not a regular file.")
        self.remove(name)
        if leaves_link:
            self.show(name, place, -1)

    def empty(self) -> None:
        for entry in os.scandir(self.path):
            if entry.is_dir(follow_symlinks=False):
                remove_tree(Path(entry.path))
            else:
                os.unlink(entry.path)
        self._links, self._copies, self._folders, self.mirrored, self._unpublished = {}, {}, {}, {}, set()

    def make_folder(self, name: str) -> None:
        if not self._leads_out(f"{name}/."):
            with self._parent(f"{name}/."):
                pass

    def discard(self, name: str) -> None:
        with suppress(OSError), self._parent(name) as (folder, leaf):
            shutil.rmtree(leaf, dir_fd=folder)

    def close(self) -> None:
        if self._outer:
            self._outer.discard(str(self.path.relative_to(self.root)))
        else:
            remove_tree(self.path)

    def _leads_out(self, name: str) -> bool:
        """Whether this name lies in a folder that is linked whole."""
        while name := name.rpartition("/")[0]:
            if name in self._links:
                return True
        return False

    def _scan(self) -> tuple[dict[str, Stamp], set[str]]:
        found, links, folders = {}, set(), [""]
        while folders:
            prefix = folders.pop()
            with suppress(OSError), os.scandir(f"{self.path}/{prefix}") as entries:
                for entry in entries:
                    if entry.is_symlink():
                        links.add(prefix + entry.name)
                    elif entry.is_dir() and entry.name != EXPORTS:
                        folders.append(f"{prefix}{entry.name}/")
                    elif entry.is_file():
                        with suppress(OSError):
                            found[prefix + entry.name] = _of_content(entry.stat(follow_symlinks=False))
        return found, links

    def _own_stamp(self, name: str) -> Stamp:
        try:
            return _of_content(os.lstat(f"{self.path}/{name}"))
        except OSError:
            return ()

    def _copy(self, name: str, source: str) -> None:
        """The copy keeps the time of the original, so any write to it shows."""
        with files.open_inside(self._readable, source) as original, self._vacated(name) as (folder, leaf):
            status = os.fstat(original.fileno())
            made = os.open(leaf, os.O_WRONLY | os.O_CREAT | os.O_EXCL, status.st_mode & 0o777 | 0o600, dir_fd=folder)
            with open(made, "wb") as copy:
                shutil.copyfileobj(original, copy)
                copy.flush()
                os.utime(made, ns=(status.st_atime_ns, status.st_mtime_ns - 1))
                self._copies[name] = _Copy(_of_content(os.fstat(made)), source, stamp_of(status))

    @contextmanager
    def _vacated(self, name: str) -> Iterator[tuple[int, str]]:
        self._links.pop(name, None)
        self._copies.pop(name, None)
        self._unpublished.discard(name)
        with self._parent(name) as (folder, leaf):
            with suppress(FileNotFoundError):
                os.unlink(leaf, dir_fd=folder)
            yield folder, leaf

    @contextmanager
    def _parent(self, name: str) -> Iterator[tuple[int, str]]:
        *parents, leaf = f"{self.path}/{name}"[len(str(self.root)) + 1 :].split("/")
        folder = os.open(self.root, _FOLDER)
        try:
            for part in parents:
                with suppress(FileExistsError):
                    os.mkdir(part, dir_fd=folder)
                outer, folder = folder, os.open(part, _FOLDER, dir_fd=folder)
                os.close(outer)
            yield folder, leaf
        finally:
            os.close(folder)


def _of_content(status: os.stat_result) -> Stamp:
    """Without the time of the last change of any kind, which a new mode or hard link moves too."""
    return status.st_size, status.st_mtime_ns, status.st_ino
