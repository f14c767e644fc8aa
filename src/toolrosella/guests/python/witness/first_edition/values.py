"""Python's values and files."""

import datetime
import gzip
import json
import os
import zipfile
from typing import Any, Dict, List, Optional

from ..digest import Digester, attempt, has_items, sha
from . import volatile

MAX_KEPT_CHARACTERS = 3000
MAX_FILES = 50
MAX_BYTES = 64 << 20
_SKIPPED_ATTRIBUTES = {"logger", "log", "parent", "flags", "cache"}


class FirstDigester(Digester):
    by_name_alone = ()

    def text(self, value: str) -> str:
        return volatile.masked(value)

    def number(self, value: float) -> Any:
        return volatile.NOW if volatile.is_now(value) else super().number(value)

    def named(self, name: Any, value: Any) -> Any:
        return volatile.NOW if volatile.is_stopwatch(name) else self.of(value)

    def is_public(self, name: Any) -> bool:
        return super().is_public(name) and name not in _SKIPPED_ATTRIBUTES

    def is_collection(self, value: Any) -> bool:
        return has_items(value)

    def members(self, value: Any) -> Any:
        return attempt(self._members, value)

    def foremost(self, kind: type, computed: List[str]) -> List[str]:
        return computed

    def packed(self, value: Any) -> Dict[str, Any]:
        return {}

    def standard(self, value: Any) -> Optional[Dict[str, Any]]:
        if isinstance(value, datetime.datetime) and attempt(volatile.is_now, value) is True:
            return {"value": volatile.NOW}
        if isinstance(value, os.PathLike) and not isinstance(value, type):
            return {"value": self.of(os.path.basename(os.fsdecode(value)))}
        return super().standard(value)


def condensed(content: Any) -> Any:
    if len(json.dumps(content)) <= MAX_KEPT_CHARACTERS:
        return content
    text = json.dumps(_rounded(content), sort_keys=True)
    return {"hash": sha(text.encode()), "starts": text[:200]}


def contents(paths: List[str]) -> Dict[str, Any]:
    return {os.path.basename(path): _content(path) for path in paths[:MAX_FILES]}


def _rounded(content: Any) -> Any:
    if isinstance(content, float):
        return float("%.8g" % content)
    if isinstance(content, list):
        return [_rounded(item) for item in content]
    if isinstance(content, dict):
        return {key: _rounded(item) for key, item in content.items()}
    return content


def _content(path: str) -> Any:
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
        return {"size": len(data), "hash": sha(data)}
    return {"starts": text[:200], "hash": sha(text.encode())} if text else ""
