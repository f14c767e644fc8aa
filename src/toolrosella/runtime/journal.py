"""The record of served calls: one file of JSON lines for each command, which only the user can read."""

import hashlib
import os
import sys
import time
from functools import lru_cache
from pathlib import Path

from msgspec import field
from msgspec.structs import replace

from toolrosella import __version__
from toolrosella.runtime.workfolder import Stamp, stamp_of
from toolrosella.sandbox import files
from toolrosella.text import json_bytes
from toolrosella.toolkit.model import Json, JsonObject, Manifest, Record, Step

MAX_HASHED = 1 << 30
MAX_KEPT_ITEMS = 20_000
UNFINISHED_MAPS = "maps"  # a folder among the sessions


class Input(Record, kw_only=True):
    path: str
    size: int
    sha256: str = ""  # empty for a file over MAX_HASHED


class Entry(Record, kw_only=True):
    """A call. Its step is named by its handle, and refers to earlier steps by theirs."""

    time: float
    toolkit: str
    step: Step
    built_self: str = ""  # the handle of a `self` that was built from arguments
    error: str = ""
    seconds: float = 0.0
    inputs: dict[str, Input] = field(default_factory=dict)  # by the string that named the file
    folders: dict[str, str] = field(default_factory=dict)  # a relative folder or pattern -> its absolute form
    files: list[str] = field(default_factory=list)
    outputs: dict[str, Input] = field(default_factory=dict)  # by the name that each was written under
    result: Json = None
    stdout: str = ""
    items: list[JsonObject | None] = field(default_factory=list)  # of a map; None for one whose arguments were refused
    decisions: dict[str, str] = field(default_factory=dict)  # risk -> granted, approved, declined or refused
    versions: JsonObject = field(default_factory=dict)  # on the first call to each toolkit
    session: str = ""  # set on reading, from the name of its file


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._descriptor: int | None = None
        self._introduced: set[tuple[str, str]] = set()
        self._warned = False

    def write(self, entry: Entry, manifest: Manifest | None = None) -> None:
        """A journal that cannot be written is reported once, and costs no call its result."""
        try:
            descriptor = self._open()
            if manifest and (key := (manifest.name, manifest.recipe_id)) not in self._introduced:
                self._introduced.add(key)
                entry.versions = _versions(manifest)
            os.write(descriptor, json_bytes(entry) + b"\n")
        except (TypeError, ValueError, RecursionError):
            if entry.step.args:  # they were refused as not being JSON
                self.write(replace(entry, step=replace(entry.step, args={})))
        except OSError as error:
            if not self._warned:
                print(f"warning: calls are not being journalled: {error}", file=sys.stderr)
            self._warned = True

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
        self._descriptor = None
        self._introduced.clear()

    def _open(self) -> int:
        if self._descriptor is not None and os.fstat(self._descriptor).st_nlink == 0:
            self.close()  # cleared while we were serving
        if self._descriptor is None:
            self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._descriptor = os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        return self._descriptor


def new_entry(toolkit: str, step: Step) -> Entry:
    return Entry(time=time.time(), toolkit=toolkit, step=step)


def describe_inputs(inputs: dict[str, str], roots: list[Path]) -> dict[str, Input]:
    described = {}
    for text, path in inputs.items():
        try:
            described[text] = _input(tuple(roots), path, stamp_of(os.stat(path)))
        except OSError:
            continue
    return described


@lru_cache(maxsize=1024)
def _input(roots: tuple[Path, ...], path: str, stamp: Stamp) -> Input:
    if stamp[0] > MAX_HASHED:
        return Input(path=path, size=stamp[0])
    with files.open_inside(roots, path) as file:
        return Input(path=path, size=stamp[0], sha256=hashlib.file_digest(file, "sha256").hexdigest())  # type: ignore[call-overload]


def _versions(manifest: Manifest) -> JsonObject:
    source = manifest.source
    return {
        "toolrosella": __version__,
        "source": source.spec,
        "version": source.version or source.commit or source.content_id,
        "environment": manifest.versions,
    }
