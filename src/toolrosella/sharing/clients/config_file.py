"""A client's configuration file, edited without loss."""

import codecs
import json
import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from toolrosella.sharing.clients import json_text, toml_text
from toolrosella.toolkit.model import Json

MAX_BYTES = 256 << 20  # Claude Code keeps its history in the same file
_UTF16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class ConfigFile:
    """Raises ValueError, with the reason, where the file cannot be read or changed safely."""

    def __init__(self, path: Path, syntax: str) -> None:
        self._path = Path(os.path.realpath(path))  # dotfile managers link these files, and the link must stay
        self._editor = toml_text if syntax == "toml" else json_text
        self._raw = self._read()
        self._encoding = _UTF16.get(self._raw[:2], "utf-8")
        text = self._raw.decode(self._encoding, "surrogateescape")
        self._mark = "\ufeff" if text.startswith("\ufeff") else ""
        self._newline = "\r\n" if text.count("\r\n") == text.count("\n") > 0 else "\n"
        self.text = text.removeprefix(self._mark).replace(self._newline, "\n")
        if syntax != "toml" and not self.text.strip():
            self.text = "{}\n"
        if syntax == "json":
            json.loads(self.text)

    def get(self, keys: Sequence[str]) -> Json:
        return self._editor.get(self.text, keys)

    def put(self, keys: Sequence[str], value: Json) -> None:
        if self.get(keys) != value:
            self.text = self._editor.put(self.text, keys, value)

    def delete(self, keys: Sequence[str]) -> None:
        self.text = self._editor.delete(self.text, keys)

    def save(self) -> bool:
        """Returns whether anything changed. A new file is private, as clients keep keys there."""
        raw = (self._mark + self.text.replace("\n", self._newline)).encode(self._encoding, "surrogateescape")
        if raw == self._raw:
            return False
        if self._path.exists() and not os.access(self._path, os.W_OK):
            raise ValueError("it is read-only")
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._path.parent) as folder:
            partial = Path(folder, self._path.name)
            partial.touch(0o600)
            partial.write_bytes(raw)
            if self._path.exists():
                shutil.copymode(self._path, partial)
            if self._read() != self._raw:
                raise ValueError("another program changed it meanwhile")
            partial.replace(self._path)
        return True

    def _read(self) -> bytes:
        if not self._path.exists():
            return b""
        if not self._path.is_file() or self._path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is not a file of at most {MAX_BYTES >> 20} MiB")
        return self._path.read_bytes()
