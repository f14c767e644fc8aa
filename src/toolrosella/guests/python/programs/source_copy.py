"""A writable copy of the repository, which is put back as it was after each use.

That of a large repository is watched and lasts in HOME, so that a call pays only for the files that it touches.
"""

import fcntl
import hashlib
import itertools
import json
import os
import shutil
import tempfile
from contextlib import suppress
from typing import IO, Dict, Iterable, List, Optional, Set

from ...protocol.plans import MANY_FILES
from . import writable
from .watching import FolderWatch

COPIED_BYTES = 32 << 20
_LASTING = "~/.cache/toolrosella-copies"
_RECORD, _IN_USE, _ROOT = "clean.json", "in-use", "source"


class SourceCopy:
    """The largest files are links, since programs seldom rewrite those."""

    def __init__(self, source: str, may_last: bool) -> None:
        self.source = source
        self._lock: Optional[IO[str]] = None
        self._watch: Optional[FolderWatch] = None
        place = self._claim_place() if may_last else ""
        self.place = os.path.realpath(place or tempfile.mkdtemp(prefix="source-"))
        self.root = os.path.join(self.place, _ROOT)
        self._clean: Dict[str, List[int]] = {}  # the stamp of each file
        self._linked: Set[str] = set()
        self._folders: Set[str] = set()
        if not self._take_over():
            self._fill()
        if len(self._clean) >= MANY_FILES:
            self._watch = FolderWatch(self._folders)

    def use(self) -> str:
        """Its root. Until `restore`, a later session will not trust it."""
        open(os.path.join(self.place, _IN_USE), "w").close()
        return self.root

    def changes(self) -> writable.Stamps:
        """The files that are not as they were made."""
        touched = self._touched()
        places = [self.root] if touched is None else filter(_may_hold_results, touched)
        found = writable.stamps(*places).items()
        return {path: stamp for path, stamp in found if self._clean.get(path) != list(stamp)}

    def new_folders(self) -> List[str]:
        touched = self._touched()
        tops = [self.root] if touched is None else filter(_may_hold_results, touched)
        return [folder for top in tops for folder, _, _ in os.walk(top) if folder not in self._folders]

    def restore(self) -> None:
        """Undo whatever was done to it."""
        touched = self._touched()
        for path in self._entries() if touched is None else touched:
            is_own_folder = (path in self._folders or path.endswith("__pycache__")) and not os.path.islink(path)
            if not is_own_folder and path not in self._clean:
                writable.clear(path)
        for folder in self._folders if touched is None else ():
            os.makedirs(folder, exist_ok=True)
        own = list(self._clean if touched is None else touched.intersection(self._clean))
        spoilt = [path for path in own if self._clean[path] != _stamp(path)]
        for path in spoilt:
            writable.clear(path)
            self._put(path)
        self._watch = self._watch and self._watch.afresh()
        self._settle(is_altered=bool(spoilt))

    def close(self) -> None:
        if self._watch:
            self._watch.close()
        if self._lock:
            self._lock.close()
        else:
            shutil.rmtree(self.place, ignore_errors=True)

    def _touched(self) -> Optional[Set[str]]:
        return self._watch.touched() if self._watch else None

    def _entries(self) -> Iterable[str]:
        for parent, folders, files in os.walk(self.root):
            yield from (os.path.join(parent, name) for name in folders + files)
            folders[:] = [name for name in folders if name != "__pycache__"]

    def _claim_place(self) -> str:
        """One that no other session has. None for a small repository, or on a mount that refuses locks."""
        folder, key = os.path.expanduser(_LASTING), hashlib.sha256(os.fsencode(self.source)).hexdigest()[:16]
        is_known = os.path.isdir(os.path.join(folder, key + "-0"))
        if not is_known and not any(itertools.islice(writable.walk(self.source), MANY_FILES - 1, None)):
            return ""
        with suppress(OSError):
            os.makedirs(folder, exist_ok=True)
            if not is_known:
                _remove_idle(folder)
            for place in (os.path.join(folder, f"{key}-{number}") for number in itertools.count()):
                self._lock = _locked(place)
                if self._lock:
                    os.makedirs(place, exist_ok=True)
                    return place
        return ""

    def _take_over(self) -> bool:
        """From the session that last had this place."""
        try:
            with open(os.path.join(self.place, _RECORD)) as file:
                self._clean, linked, folders = json.load(file)
        except (OSError, ValueError):
            return False
        self._linked, self._folders = set(linked), set(folders)
        left = set(os.listdir(self.place))
        for name in left - {_RECORD, _ROOT, _IN_USE}:
            writable.clear(os.path.join(self.place, name))
        if _IN_USE in left or _ROOT not in left:
            self.restore()
        return True

    def _fill(self) -> None:
        writable.clear(self.root)
        for parent, folders, _ in os.walk(self.source):
            folders[:] = [name for name in folders if name not in writable.CLUTTER]
            own = self.root + parent[len(self.source) :]
            self._folders.update([own], (os.path.join(own, name) for name in folders))
        for folder in self._folders:
            os.makedirs(folder, exist_ok=True)
        sizes = {self.root + at[len(self.source) :]: size for at, (_, size, _) in writable.stamps(self.source).items()}
        room = COPIED_BYTES
        for path in sorted(sizes, key=sizes.__getitem__):
            room -= sizes[path]
            if room < 0:
                self._linked.add(path)
            self._put(path)
        self._settle(is_altered=True)

    def _put(self, path: str) -> None:
        (os.symlink if path in self._linked else writable.copy_new)(self.source + path[len(self.root) :], path)
        self._clean[path] = _stamp(path)

    def _settle(self, is_altered: bool) -> None:
        if is_altered and self._lock:
            with open(os.path.join(self.place, _RECORD), "w") as file:
                file.write(json.dumps([self._clean, list(self._linked), list(self._folders)]))
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(self.place, _IN_USE))


def _stamp(path: str) -> List[int]:
    return list(writable.stamp_of(path) or ())


def _may_hold_results(path: str) -> bool:
    name = os.path.basename(path)
    is_ours = name in writable.CLUTTER or name.startswith(writable.PRIVATE)
    return not is_ours and not (os.path.islink(path) and os.path.isdir(path))


def _locked(place: str) -> Optional[IO[str]]:
    lock = open(place + ".lock", "w")  # noqa: SIM115 - it is held while the place is
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        return None
    return lock


def _remove_idle(folder: str) -> None:
    """The copies of a toolkit's earlier versions."""
    for place in filter(os.path.isdir, (os.path.join(folder, name) for name in os.listdir(folder))):
        lock = _locked(place)
        if lock:
            with lock:
                shutil.rmtree(place, ignore_errors=True)
