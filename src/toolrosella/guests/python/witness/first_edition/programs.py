"""What programs print and write."""

import gzip
import hashlib
import math
import os
import re
import zipfile
import zlib
from typing import Any, Dict, List, Pattern

MAX_FILES = 100
MAX_TEXT_BYTES = 8 << 20  # beyond this, content is compared byte for byte
MAX_NUMBERS = 400

_FLOAT = re.compile(r"(?<![\w.])[-+]?(?:\d+\.\d*|\.\d+|\d+(?=[eE][-+]\d))(?:[eEdD][-+]?\d+)?(?![\w.])")
_OVERWRITTEN = re.compile(r"^[^\n]*\r(?=[^\n])", re.M)
_STOPWATCH = re.compile(
    r"\b(?:elapsed|took|seconds|(?:run|wall|cpu|real|user|total|execution|running)[ _-]?time"
    r"|(?:done|finished|completed) in)\b"
    r"[^\d\n]{0,25}\d[\d.:]*(?:e-?\d+)?",
    re.I,
)
_NAMES_A_DATE = re.compile(r"\b(?:date|created|generated|started|finished)\b[^\n]{0,40}?\d{4}[^\n<]{0,25}", re.I)
_CLOCK = re.compile(r"^\W{0,3}(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?(?=\]| +[-\[A-Z])", re.M)
_SVG_ID = re.compile(r"(?<=[\"#])[a-z]{1,2}[0-9a-f]{10}(?=[\")])")
_BINARY_DATE = re.compile(rb"/(?:Creation|Mod)Date \([^)]*\)|Created on: [^\0]{24}|tIME.{11}", re.S)


class FirstWitnesses:
    def __init__(self, prefix: Pattern[str]) -> None:
        self._prefix = prefix

    def of(self, stdout: str, files: List[str], void: str) -> Dict[str, Any]:
        witness: Dict[str, Any] = {"value": self._content(stdout), "files": {}, "void": void}
        for path in sorted(files, key=lambda path: path.split("/")[::-1])[:MAX_FILES]:
            name = os.path.basename(path)
            while name in witness["files"]:
                name += "'"
            witness["files"][name] = self._content(path)
        return witness

    def _content(self, path: str) -> Any:
        try:
            return self._unpacked(path)
        except (OSError, EOFError, zlib.error, zipfile.BadZipFile):
            with open(path, "rb") as file:
                return _hashed(b"", file)

    def _unpacked(self, path: str) -> Any:
        with open(path, "rb") as file:
            magic = file.read(4)
        if magic == b"PK\x03\x04":
            with zipfile.ZipFile(path) as archive:
                return {item.filename: item.CRC for item in archive.infolist() if "docProps" not in item.filename}
        with gzip.open(path) if magic[:2] == b"\x1f\x8b" else open(path, "rb") as stream:
            data = stream.read(MAX_TEXT_BYTES)
            if len(data) == MAX_TEXT_BYTES or b"\0" in data or data.startswith(b"%PDF"):
                return _hashed(_BINARY_DATE.sub(b"", data), stream)
        text = self._steady(data.decode("latin-1"))
        numbers = [float(number.lower().replace("d", "e")) for number in _FLOAT.findall(text)]
        words = _FLOAT.sub("#", text)
        return {"starts": words[:200], "hash": _hashed(words.encode("latin-1")), "numbers": _condensed(numbers)}

    def _steady(self, text: str) -> str:
        """Without what differs between runs: places, progress, dates of writing and stopwatches."""
        text = self._prefix.sub("", text) if "/" in text else text
        if len(text) > 1 << 20:
            return self._steady(text[:4096]) + text[4096:-4096] + self._steady(text[-4096:])
        text = _OVERWRITTEN.sub("", text) if "\r" in text else text
        if "<svg" in text[:1000]:
            text = _SVG_ID.sub("id", text)
        return _CLOCK.sub("<now>", _NAMES_A_DATE.sub("<date>", _STOPWATCH.sub("<time>", text)))


def _hashed(start: bytes, rest: Any = None) -> str:
    digest = hashlib.sha256(start)
    for chunk in iter(lambda: rest.read(1 << 20) if rest else b"", b""):
        digest.update(chunk)
    return digest.hexdigest()[:32]


def _condensed(numbers: List[float]) -> List[float]:
    """Many numbers as sums of short runs, weighted by place and sign so that a swap or a flip changes the sum."""
    numbers = [number if math.isfinite(number) else 1e300 for number in numbers]
    if len(numbers) <= MAX_NUMBERS:
        return numbers
    size = -(-len(numbers) // MAX_NUMBERS)
    runs = (numbers[start : start + size] for start in range(0, len(numbers), size))
    return [
        sum(math.log1p(abs(number)) * (1 + place / size) * (2 if number < 0 else 1) for place, number in enumerate(run))
        for run in runs
    ]
