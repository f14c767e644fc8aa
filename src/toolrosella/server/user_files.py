"""The files that a user sends to a server, and the results that they may fetch from it."""

import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from toolrosella.runtime import CallError, Policy, Session
from toolrosella.runtime.policy import show_size
from toolrosella.runtime.workfolder import PRIVATE
from toolrosella.sandbox import files
from toolrosella.toolkit.model import JsonObject
from toolrosella.toolkit.store import Store

UPLOAD_BYTES = 1 << 30
DISK_BYTES = 20 << 30
MAX_UPLOADS = 10_000
MAX_LISTED = 500
_LONGEST_NAME = 200  # bytes


def reading_uploads(policy: Policy, store: Store) -> Policy:
    """With the uploads as the working directory, so that a call names one as it was sent."""
    store.root.mkdir(parents=True, exist_ok=True, mode=0o700)
    (folder := store.own / "uploads").mkdir(parents=True, exist_ok=True, mode=0o700)
    return replace(policy, directory=folder, read=(*policy.read, folder))


class UserFiles:
    """A relative name is an upload's, and an absolute path a result's. `disk` limits both together."""

    def __init__(self, session: Session, upload: int = UPLOAD_BYTES, disk: int | None = None) -> None:
        self._session, self._upload, self._disk = session, upload, disk
        self._uploads, self._work = session.store.own / "uploads", session.store.own / "work"
        self._held = 0  # at the last count
        self._arriving = 0  # bytes of the uploads under way

    def used(self) -> int:
        start = len(str(self._work))
        return sum(size for path, size in self._sizes().items() if f"/{PRIVATE}/" not in path[start:])

    def held(self) -> int:
        """With the tools' working directories, which may hold a copy of each result."""
        return sum(self._sizes().values())

    def _sizes(self) -> dict[str, int]:
        sizes = {path: status.st_size for path, status in _regular(self._session.store.own, everything=True)}
        self._held = sum(sizes.values())
        return sizes

    def refuse_if_full(self) -> None:
        """It counts again only if the last count was over the limit."""
        if self._disk and self._held > self._disk and self.used() > self._disk:
            cause = f"Your files are over their limit of {show_size(self._disk)}."
            raise CallError("LimitExceeded", f"{cause} Delete some uploads or results.")

    def listing(self, most: int = MAX_LISTED) -> JsonObject:
        """The newest first."""
        found: JsonObject = {"upload_limit": self._upload}
        for key, folder in (("uploads", self._uploads), ("results", self._work)):
            newest = sorted(_regular(folder), key=lambda each: -each[1].st_mtime)
            start = len(f"{folder}/") if key == "uploads" else 0
            found[key] = [_entry(path[start:], status) for path, status in newest[:most]]
            found |= {f"more_{key}": len(newest) - most} if len(newest) > most else {}
        return found | ({"disk_used": self.used(), "disk_limit": self._disk} if self._disk else {})

    @contextmanager
    def receiving(self, name: str, announced: int = 0, replaces: bool = False) -> Iterator[Callable[[bytes], None]]:
        """A function that takes the file's bytes. The file has its name only if the block succeeds."""
        path, size = self._upload_path(name), 0
        if not replaces and os.path.isfile(self._uploads / path):
            advice = "Choose another name, or delete it first. An upload by address replaces it with `?replace`."
            raise CallError("FileExistsError", f"You have an upload named {name}. {advice}")
        if sum(1 for _ in _regular(self._uploads)) >= MAX_UPLOADS:
            raise CallError("LimitExceeded", f"You have {MAX_UPLOADS:,} uploads, which is the limit. Delete some.")
        used = self.used() if self._disk else 0
        self._admit(announced, used + announced)

        def take(data: bytes) -> None:
            nonlocal size
            size, self._arriving = size + len(data), self._arriving + len(data)
            self._admit(size, used + self._arriving)
            file.write(data)

        try:
            with files.create_inside([self._uploads], path) as file:
                yield take
        except (IsADirectoryError, NotADirectoryError):
            raise CallError("FileError", f"A file or folder is in the way of {name}. Choose another name.") from None
        finally:
            self._arriving -= size

    def at_address(self, rest: str) -> str:
        """What follows `/files/` in an address: an upload's name, or a result's path without its first slash."""
        return f"/{rest}" if f"/{rest}" in self._session.written or rest.startswith(f"{self._work}/"[1:]) else rest

    def open(self, name: str) -> BinaryIO:
        """Also a result that this session has written in a granted folder."""
        roots = self._session.written.get(name)
        with suppress(OSError):
            return files.open_inside(roots, name) if roots else files.open_inside(*self._place(name))
        raise _unknown(name)

    def delete(self, name: str) -> None:
        try:
            files.resolve_inside(*self._place(name)).unlink()
        except OSError:
            raise _unknown(name) from None

    def _place(self, name: str) -> tuple[list[Path], str]:
        if PRIVATE in Path(name).parts:
            raise _unknown(name)
        return [self._work if os.path.isabs(name) else self._uploads], name

    def _upload_path(self, name: str) -> str:
        parts = name.split("/")
        is_plain = all(0 < len(os.fsencode(part)) <= _LONGEST_NAME and part[0] != "." for part in parts)
        if not (name.isprintable() and is_plain and len(parts) <= 8 and "\\" not in name):
            cause = f"{name[:100]!r} cannot name an upload."
            raise CallError("InvalidArguments", f"{cause} Give a relative name, with no part that begins with a dot.")
        return name

    def _admit(self, size: int, total: int) -> None:
        if size > self._upload:
            raise CallError("LimitExceeded", f"The file is over the limit of {show_size(self._upload)} for an upload.")
        if self._disk and total > self._disk:
            cause = f"With it, your files would be over their limit of {show_size(self._disk)}."
            raise CallError("LimitExceeded", f"{cause} Delete some uploads or results.")


def _entry(name: str, status: os.stat_result) -> JsonObject:
    return {
        "name": name,
        "bytes": status.st_size,
        "time": time.strftime("%Y-%m-%dT%H:%M", time.localtime(status.st_mtime)),
    }


def _unknown(name: str) -> CallError:
    return CallError("FileNotFoundError", f"You have no upload or result {name[:300]!r}.")


def _regular(folder: Path, everything: bool = False) -> Iterator[tuple[str, os.stat_result]]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [each for each in folders if everything or each != PRIVATE]
        for name in (each for each in names if everything or (each[0] != "." and each.isprintable())):
            with suppress(OSError):
                if stat.S_ISREG((status := os.lstat(path := f"{parent}/{name}")).st_mode):
                    yield path, status
