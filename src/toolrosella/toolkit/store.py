"""All toolkits of one user.

Environments hold absolute paths, so each version is built in its final folder and published by switching a link.
A version that is being built or served holds a lock, which the kernel frees if its process dies; whatever is neither
linked nor locked is swept away.
"""

import os
import re
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from toolrosella import locks
from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.toolkit.folder import Toolkit

if TYPE_CHECKING:
    from filelock import BaseFileLock

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")
VERSION = re.compile(r"[0-9a-f]{8}")
PREVIOUS, PROPOSED = "previous", "proposed"  # links beside `current`: to roll back to, and waiting for a yes


def default_root() -> Path:
    if chosen := os.environ.get("TOOLROSELLA_HOME"):
        return Path(chosen).expanduser().resolve()
    import platformdirs

    usual = platformdirs.user_data_path("toolrosella").resolve()
    # conda's R and compilers fail under a path with a space, such as macOS's "Application Support".
    plain = Path.home().resolve() / ".local/share/toolrosella"
    return plain if " " in str(usual) and " " not in str(plain) and not usual.exists() else usual


@dataclass(frozen=True)
class Store:
    root: Path
    user: str = ""  # of a lab server, who shares the toolkits and nothing else

    @classmethod
    def default(cls) -> "Store":
        root = default_root()
        if any("\ud800" <= letter <= "\udfff" for letter in str(root)):
            raise UsageError(
                f"The store's path, {str(root)!a}, is not UTF-8, so no environment can be built there.",
                "Set TOOLROSELLA_HOME to a folder with a plain name.",
            )
        return cls(root)

    @property
    def cache(self) -> Path:
        """Packages and interpreters that toolkits share."""
        chosen = os.environ.get("TOOLROSELLA_CACHE")
        return Path(chosen).expanduser().resolve() if chosen else self.root / "cache"

    @property
    def own(self) -> Path:
        """Where work folders, jobs, the journal and grants lie."""
        return self.root / "users" / self.user if self.user else self.root

    def names(self) -> list[str]:
        return sorted((link.parent.name for link in self.root.glob("toolkits/*/current")), key=str.lower)

    def find(self, name: str) -> Toolkit | None:
        return self.linked(name, "current")

    def linked(self, name: str, link: str) -> Toolkit | None:
        path = self._place(name) / link
        return self._toolkit(name, path.resolve()) if path.is_dir() else None

    def open(self, name: str) -> Toolkit:
        if toolkit := self.find(name):
            return toolkit
        names = self.names()
        if alike := [known for known in names if known.lower() == name.lower()]:
            return self.open(alike[0])
        known = f"The store has: {', '.join(names[:20])}. " if names else ""
        raise ToolRosellaError(
            f"There is no toolkit named {name!r}.", f"{known}Make one with `toolrosella convert SOURCE`."
        )

    @contextmanager
    def draft(self, name: str) -> Iterator[Toolkit]:
        """An empty new version, which vanishes unless it is published."""
        folder = self._place(name) / secrets.token_hex(4)
        toolkit = self._toolkit(name, folder)
        self.sweep()
        try:
            with ExitStack() as held:
                with self._locked():
                    toolkit.folder.mkdir(parents=True)
                    toolkit.home.mkdir(exist_ok=True)
                    held.enter_context(in_use(toolkit))
                yield toolkit
        finally:
            self.sweep()

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder for one job, on the store's disk. If the job is killed, a later sweep deletes it."""
        folder = self.root / "scratch" / secrets.token_hex(4)
        try:
            with ExitStack() as held:
                with self._locked():
                    folder.mkdir(parents=True)
                    held.enter_context(_holding(folder))
                yield folder
        finally:
            remove_tree(folder)

    def publish(self, toolkit: Toolkit) -> None:
        """The version that it replaces is kept, until the next one is published."""
        with self._locked():
            earlier = _as_link(toolkit.folder.with_name("current")).resolve()
            if earlier.is_dir() and earlier != toolkit.folder.resolve():
                _point(PREVIOUS, earlier)
            _point("current", toolkit.folder)
            _as_link(toolkit.folder.with_name(PROPOSED)).unlink(missing_ok=True)

    def propose(self, toolkit: Toolkit) -> None:
        """Keep this version without serving it."""
        with self._locked():
            _point(PROPOSED, toolkit.folder)

    def withdraw(self, toolkit: Toolkit) -> None:
        """Undo `publish`, unless another version has been published since."""
        link = toolkit.folder.with_name("current")
        with self._locked():
            if link.resolve() == toolkit.folder.resolve():
                link.unlink()

    def remove(self, name: str) -> None:
        """Work folders stay, since they hold the user's results. A version being served goes once it is free."""
        folder = self.open(name).folder
        for link in ("current", PREVIOUS, PROPOSED):
            _as_link(folder.with_name(link)).unlink(missing_ok=True)
        self.sweep()

    def sweep(self) -> None:
        trash = self.root / "trash" / secrets.token_hex(4)
        with self._locked():
            versions = [unused for place in self.root.glob("toolkits/*") for unused in _unused(place)]
            for unused in [*versions, *(folder for folder in self.root.glob("scratch/*") if not _is_held(folder))]:
                trash.mkdir(parents=True, exist_ok=True)
                with suppress(FileNotFoundError):  # its own job is deleting it
                    unused.rename(trash / secrets.token_hex(4))
        # Deleting an environment is slow, so it happens outside the lock.
        for folder in self.root.glob("trash/*"):
            remove_tree(folder)

    def _place(self, name: str) -> Path:
        if not NAME.fullmatch(name):
            raise UsageError(
                f"{name!r} cannot name a toolkit.", "Use up to 100 letters, digits, dots, hyphens and underscores."
            )
        return self.root / "toolkits" / name

    def _toolkit(self, name: str, folder: Path) -> Toolkit:
        """Tools write in their HOME, so each user has one."""
        return Toolkit(folder, self.own / "homes" / name if self.user else self._place(name) / "home")

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self.root.mkdir(parents=True, exist_ok=True, mode=0o700)
        with locks.exclusive(self.root / "store.lock"):
            yield


def in_use(toolkit: Toolkit) -> AbstractContextManager[None]:
    """Keep this version on disk, even if a newer one is published meanwhile."""
    return _holding(toolkit.folder)


def amendment_lock(toolkit: Toolkit, timeout: float = -1) -> "BaseFileLock":
    """Held by whoever changes the records of a published version."""
    return locks.exclusive(toolkit.folder.with_name(".amending"), timeout)


def _holding(folder: Path) -> AbstractContextManager[None]:
    return locks.shared(folder / ".lock")


def _is_held(folder: Path) -> bool:
    return locks.is_held(folder / ".lock")


def remove_tree(folder: Path) -> None:
    """Delete what foreign code has written, read-only folders included, without following links."""
    shutil.rmtree(folder, ignore_errors=True)
    if not folder.is_dir() or folder.is_symlink():
        return
    with suppress(OSError):
        folder.chmod(stat.S_IRWXU)
        for parent, folders, _ in os.walk(folder):
            for path in (Path(parent, name) for name in folders):
                if not path.is_symlink():
                    path.chmod(stat.S_IRWXU)
    shutil.rmtree(folder, ignore_errors=True)


def _unused(place: Path) -> list[Path]:
    """The versions of one name that nobody needs, or the whole place if that is all of them."""
    versions = [path for path in place.glob("*") if VERSION.fullmatch(path.name)]
    linked = {(place / link).resolve().name for link in ("current", PREVIOUS, PROPOSED)}
    unused = [version for version in versions if version.name not in linked and not _is_held(version)]
    return [place] if len(unused) == len(versions) and not (place / "current").is_dir() else unused


def _point(link: str, version: Path) -> None:
    following = version.with_name("next")
    following.unlink(missing_ok=True)
    following.symlink_to(version.name)
    following.replace(_as_link(version.with_name(link)))


def _as_link(current: Path) -> Path:
    """A copy of the store that followed links has a folder here."""
    if current.is_dir() and not current.is_symlink():
        current.symlink_to(current.rename(current.with_name(secrets.token_hex(4))).name)
    return current
