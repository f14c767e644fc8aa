"""Which paths in some folders were touched, by Linux's inotify, so that no one need look at the others."""

import os
import struct
from contextlib import suppress
from typing import Dict, Iterable, Iterator, Optional, Set, Tuple

# Opening counts, since a write through a memory map has no event of its own.
_OPENED = 0x20
_EVENTS = 0x2 | 0x4 | _OPENED | 0x40 | 0x80 | 0x100 | 0x200  # modified, attributes, moved out and in, made, deleted
_LOST = 0x4000 | 0x8000  # too many events, or a watched folder is gone
_IS_FOLDER = 0x40000000
_HEAD = struct.Struct("iIII")


class FolderWatch:
    def __init__(self, folders: Iterable[str]) -> None:
        self._folders, self._process = set(folders), os.getpid()
        self._watched: Dict[int, str] = {}
        self._touched: Optional[Set[str]] = None
        self._events = -1
        with suppress(ImportError, AttributeError, OSError):  # another system, or the user's limit on watches
            self._start()

    def _start(self) -> None:
        import ctypes

        libc = ctypes.CDLL(None)
        self._events = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        self._watched = {libc.inotify_add_watch(self._events, os.fsencode(at), _EVENTS): at for at in self._folders}
        self._touched = None if -1 in self._watched else set()

    def touched(self) -> Optional[Set[str]]:
        """None if it cannot tell. A fork cannot, since reading would take the events from its parent."""
        if self._touched is None or os.getpid() != self._process:
            return None
        for watch, mask, name in self._read():
            path = os.path.join(self._watched.get(watch, ""), name)
            if mask & _IS_FOLDER and mask & (_OPENED | 0x4):
                continue
            if mask & _LOST or path in self._folders:
                self._touched = None
                return None
            self._touched.add(path)
        return set(self._touched)

    def afresh(self) -> "FolderWatch":
        """A watch that knows nothing of what has happened so far."""
        if self.touched() is None:
            self.close()
            return FolderWatch(self._folders)
        self._touched = set()
        return self

    def close(self) -> None:
        if self._events >= 0:
            os.close(self._events)
        self._events, self._touched = -1, None

    def _read(self) -> Iterator[Tuple[int, int, str]]:
        with suppress(BlockingIOError):
            while True:
                events, at = os.read(self._events, 1 << 16), 0
                while at < len(events):
                    watch, mask, _, size = _HEAD.unpack_from(events, at)
                    at += _HEAD.size + size
                    yield watch, mask, os.fsdecode(events[at - size : at].rstrip(b"\0"))
