"""Where a session's results are kept, and which of them a name means. Only the host writes here."""

import glob
import itertools
import os
import secrets
from contextlib import suppress
from pathlib import Path

Stamp = tuple[int, ...]  # it begins with the size, and differs once the file has changed
PRIVATE = ".toolrosella"  # holds the toolkits' working directories while the session lasts
AGAIN = "again-"  # begins the folders of results whose names were taken


def stamp_of(status: os.stat_result) -> Stamp:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def stamp_at(path: str) -> Stamp | None:
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return None


class WorkFolder:
    def __init__(self, path: Path) -> None:
        self.is_new = not path.exists()
        path.mkdir(parents=True, exist_ok=True, mode=0o700)
        self.path = path.resolve()
        self.latest: dict[str, str] = {}  # a relative name -> the last result that was written under it
        self._made: dict[str, Stamp | None] = {}  # every result, as it was when its call ended
        self.names: dict[str, str] = {}  # the reverse, for every result that was written under a relative name
        self.folders: set[str] = set()  # the relative names of those that hold results
        self._numbers = {AGAIN: itertools.count(2)}
        # What earlier commands left in a folder that is used again.
        self.earlier = [] if self.is_new else [str(self.path), *glob.glob(f"{glob.escape(str(self.path))}/{AGAIN}*")]

    def note(self, path: str, name: str = "", is_whole: bool = True) -> None:
        """What a failed call wrote is kept too, but its name never leads to it."""
        self._made[path] = _without_ctime(path)
        if name:
            self.names[path] = name
        if name and is_whole:
            self.latest[name] = path
            self.folders.update(map(str, Path(name).parents))

    def is_result(self, path: str) -> bool:
        """Whether a call of this session wrote it, and nobody has changed it since."""
        return path in self._made and self._made[path] == _without_ctime(path)

    def new_run_folder(self) -> Path:
        return self.path / PRIVATE / secrets.token_hex(4)

    def new_folder(self, prefix: str = AGAIN) -> str:
        """For one call's results; by default, those whose names are taken. It is made with its first file."""
        numbers = self._numbers.setdefault(prefix, itertools.count(1))
        folders = (f"{self.path}/{prefix}{number}" for number in numbers)
        return next(folder for folder in folders if not os.path.lexists(folder))

    def close(self) -> None:
        """The folder goes too, if we made it and it holds no result."""
        with suppress(OSError):
            (self.path / PRIVATE).rmdir()
        if self.is_new:
            with suppress(OSError):
                self.path.rmdir()


def _without_ctime(path: str) -> Stamp | None:
    """A new mode or a backup's hard link is no edit."""
    stamp = stamp_at(path)
    return stamp and (*stamp[:2], stamp[3])
