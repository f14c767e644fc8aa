"""What files hold, as text for the host to compare. Of a long one, the middle is only hashed."""

import gzip
import hashlib
import os
import zipfile
import zlib
from contextlib import suppress
from typing import Any, Callable, Dict, Iterable

WHOLE_BYTES = 500_000
END_LINES, END_BYTES = 50, 50_000
READ_BYTES = 16 << 20  # the rest of a file is hashed as it streams by
SENT_CHARACTERS = 4_000_000  # of all files together


class Contents:
    """The files of one call. `portable` takes places out of a text."""

    def __init__(self, portable: Callable[[str], str]) -> None:
        self._portable, self._left = portable, SENT_CHARACTERS

    def by_name(self, paths: Iterable[str]) -> Dict[str, Any]:
        found: Dict[str, Any] = {}
        for path in sorted(paths, key=lambda path: path.split("/")[::-1]):
            name = os.path.basename(path)
            while name in found:
                name += "'"
            found[name] = self.of(path)
        return found

    def of(self, path: str) -> Any:
        with open(path, "rb") as file:
            magic = file.read(4)
            file.seek(0)
            with suppress(OSError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile):  # it only looks packed
                if magic == b"PK\x03\x04":
                    with zipfile.ZipFile(file) as archive:
                        return {item.filename: self._read(archive.open(item)) for item in archive.infolist()}
                if magic[:2] == b"\x1f\x8b":
                    return self._read(gzip.GzipFile(fileobj=file))
            file.seek(0)
            return self._read(file)

    def _read(self, stream: Any) -> Dict[str, str]:
        data = stream.read(READ_BYTES)
        if b"\0" not in data:
            data = self._portable(data.decode("latin-1")).encode("latin-1", "replace")
        rest = stream.read(1)
        if not rest and len(data) <= min(WHOLE_BYTES, self._left):
            self._left -= len(data)
            return {"$text": _text(data)}
        lines = END_LINES if self._left > 2 * END_BYTES else 0
        start = sum(len(line) + 1 for line in data[:END_BYTES].split(b"\n")[:-1][:lines])
        last = [] if rest or not lines else data[-END_BYTES:].split(b"\n")[1:][-lines:]
        end = len(data) - len(b"\n".join(last))
        middle = hashlib.sha256(data[start:end] + rest)
        for chunk in iter(lambda: stream.read(1 << 20), b""):
            middle.update(chunk)
        self._left -= start + len(data) - end
        return {"$text": _text(data[:start] + data[end:]), "hash": middle.hexdigest()[:32]}


def _text(data: bytes) -> str:
    """A character for each byte, so that no two contents are the same text."""
    return data.decode("latin-1")
