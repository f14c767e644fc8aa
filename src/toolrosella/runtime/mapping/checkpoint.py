"""The items that are done, on disk: memory does not grow with them, and the same call made again goes on from there."""

import os
import time
from array import array
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import msgspec

from toolrosella import locks
from toolrosella.runtime.jobs import KEPT_DAYS
from toolrosella.runtime.workfolder import stamp_at
from toolrosella.toolkit.model import JsonObject

Stamps = dict[str, list[int] | None]


class _Line(msgspec.Struct, omit_defaults=True):
    """An item, or the files that the items after it read and wrote. They hold for as long as those are unchanged."""

    item: int = -1
    fields: JsonObject = {}
    outcome: JsonObject = {}
    files: Stamps | None = None


_decode = msgspec.json.Decoder(_Line).decode


class Checkpoint:
    def __init__(self, path: Path, count: int) -> None:
        self.done = self.failed = 0
        self._places = array("q", [-1]) * count
        self._path, self._held = path, ExitStack()
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        _sweep(path.parent)
        if path.exists() and locks.is_held(path):  # another server is at the same work
            self._path = path.with_name(f"{path.name}-{os.urandom(4).hex()}")
        descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        self._file = self._held.enter_context(open(descriptor, "r+b"))  # noqa: SIM115
        self._held.enter_context(locks.shared(self._path))
        self._take_up()
        self.resumed = self.done

    def has(self, item: int) -> bool:
        return self._places[item] >= 0

    def add(self, done: Iterable[tuple[tuple[int, JsonObject], JsonObject]], files: Stamps) -> None:
        self._file.write(msgspec.json.encode(_Line(files=files)) + b"\n")
        for (item, fields), outcome in done:
            self._note(line := _Line(item, fields, outcome), self._file.tell())
            self._file.write(msgspec.json.encode(line) + b"\n")
        self._file.flush()

    def in_order(self) -> Iterator[tuple[JsonObject, JsonObject]]:
        """Each item's fields and outcome."""
        for place in self._places:
            self._file.seek(place)
            line = _decode(self._file.readline())
            yield line.fields, line.outcome

    def files(self) -> Stamps:
        self._file.seek(0)
        return {path: stamp for text in self._file for path, stamp in (_decode(text).files or {}).items()}

    def close(self, is_finished: bool) -> None:
        if is_finished or not self.done:
            self._path.unlink(missing_ok=True)
        self._held.close()

    def _take_up(self) -> None:
        """A failed item is tried again, since its cause may have been a limit or a lacking grant."""
        place, holds = 0, False
        with suppress(msgspec.MsgspecError):
            for text in iter(self._file.readline, b""):
                line = _decode(text if text.endswith(b"\n") else b"")
                if line.files is not None:
                    holds = stamps_of(line.files) == line.files
                elif holds and not line.outcome["error"] and not self.has(line.item):
                    self._note(line, place)
                place += len(text)
        self._file.truncate(self._file.seek(place))

    def _note(self, line: _Line, place: int) -> None:
        self._places[line.item] = place
        self.done += 1
        self.failed += bool(line.outcome["error"])


def stamps_of(paths: Iterable[str]) -> Stamps:
    return {path: list(stamp) if (stamp := stamp_at(path)) else None for path in paths}


def _sweep(folder: Path) -> None:
    for path in folder.iterdir():
        with suppress(OSError):
            if path.stat().st_mtime < time.time() - KEPT_DAYS * 86400 and not locks.is_held(path):
                path.unlink()
