"""The secret files in a toolkit's granted folders, which its processes must not see."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from toolrosella.runtime.workfolder import PRIVATE
from toolrosella.sandbox import files
from toolrosella.sandbox.view import hidden_places
from toolrosella.secret_files import GIT_SETTINGS, is_secret, may_be_secret

MAX_ENTRIES = 200_000  # the shallowest first
_QUICK = 0.002  # seconds for a look that is made before every call
_PAUSE = 20  # a slower one is made only after this many times as long as it took
_CLOCK_GRAIN = 20_000_000  # nanoseconds
_NOT_THE_USERS = ("site-packages", "node_modules", "__pycache__", ".git", PRIVATE)


class Secrets:
    def __init__(self, granted: Iterable[Path], is_result: Callable[[str], bool]) -> None:
        self._granted = set(map(str, granted))
        self._is_result = is_result
        self._folders: dict[str, int | None] = {}  # when each had last changed, unless too lately to tell
        self._found: dict[str, dict[str, int]] = {}  # a folder -> its secrets, with their inodes
        self._room, self._next_look = MAX_ENTRIES, 0.0
        self._apart = set(hidden_places()) - self._granted

    def now(self) -> dict[str, int]:
        """Each with its inode, since a cover stays on the file that it was put on."""
        if (began := time.monotonic()) >= self._next_look:
            changed = [folder for folder, then in self._folders.items() if then is None or then != _changed(folder)]
            self._search(changed if self._folders else sorted(self._granted))
            seconds = time.monotonic() - began
            self._next_look = began + (_PAUSE * seconds if seconds > _QUICK and len(self._folders) > 100 else 0)
        return {path: inode for found in self._found.values() for path, inode in found.items()}

    def _search(self, folders: list[str]) -> None:
        waiting = deque(folders)
        while waiting:
            folder = waiting.popleft()
            if folder in self._folders or self._room > 0:
                waiting += self._list(folder)

    def _list(self, folder: str) -> list[str]:
        """Note its secrets, and return the folders in it that are new."""
        is_new, changed = folder not in self._folders, _changed(folder)
        self._folders[folder] = changed if changed < time.time_ns() - _CLOCK_GRAIN else None
        found, inner = {}, []
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                self._room -= is_new
                path = folder + GIT_SETTINGS if entry.name == ".git" else entry.path
                if (entry.name == ".git" or may_be_secret(entry.name)) and self._is_to_hide(path):
                    found[path] = os.stat(path).st_ino
                elif entry.is_dir(follow_symlinks=False) and entry.name not in _NOT_THE_USERS:
                    inner.append(entry.path)
        files.note_secrets(found, no_longer=self._found.pop(folder, {}))
        if found:
            self._found[folder] = found
        return [path for path in inner if path not in self._folders and path not in self._apart]

    def _is_to_hide(self, path: str) -> bool:
        return os.path.exists(path) and is_secret(path) and path not in self._granted and not self._is_result(path)


def _changed(folder: str) -> int:
    try:
        return os.stat(folder).st_mtime_ns
    except OSError:
        return 0
