"""The files that a call wrote, and their content without the dates that containers add."""

import gzip
import hashlib
import os
import zipfile
from typing import Any, Dict, Iterable, List, Optional, Tuple

from . import volatile

Stamp = Optional[Tuple[int, int]]

MAX_FILES = 50
MAX_BYTES = 64 << 20
_MAX_ENTRIES = 2000


def stamps(names: Iterable[str]) -> Dict[str, Stamp]:
    """For each name that could be a file's: that file, or the files in that folder. Compiled code raises no events."""
    found: Dict[str, Stamp] = {}
    for name in names:
        if 0 < len(name) < 1000 and "\n" not in name and "\0" not in name and name != "/":
            path = os.path.abspath(name)
            inside = _entries(path) if "/" in name and os.path.isdir(path) else [path]
            found.update((each, _stamp(each)) for each in inside)
    return found


def written(before: Dict[str, Stamp], names: List[str], opened: List[str]) -> List[str]:
    """Those that an argument names or that lie in the working folder; the others are caches and scratch."""
    changed = [path for path, stamp in stamps(names).items() if stamp and stamp != before.get(path)]
    places = tuple([os.getcwd() + "/"] + list(before) + [os.path.abspath(name) for name in names if "/" in name])
    changed += [path for path in opened if path.startswith(places) and "__pycache__" not in path and _stamp(path)]
    return sorted(set(changed))[:MAX_FILES]


def content(path: str) -> Any:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return {item.filename: item.CRC for item in archive.infolist() if "docProps" not in item.filename}
    with open(path, "rb") as file:
        is_packed = file.read(2) == b"\x1f\x8b"
        file.seek(0)
        data = (gzip.GzipFile(fileobj=file) if is_packed else file).read(MAX_BYTES)
    try:
        text = volatile.masked(data.decode())
    except UnicodeDecodeError:
        return {"size": len(data), "hash": hashlib.sha256(data).hexdigest()[:32]}
    return {"starts": text[:200], "hash": hashlib.sha256(text.encode()).hexdigest()[:32]} if text else ""


def _entries(folder: str) -> List[str]:
    try:
        return [os.path.join(folder, name) for name in os.listdir(folder)[:_MAX_ENTRIES]]
    except OSError:
        return []


def _stamp(path: str) -> Stamp:
    try:
        status = os.stat(path) if os.path.isfile(path) else None
    except (OSError, ValueError):
        return None
    return (status.st_mtime_ns, status.st_size) if status else None
