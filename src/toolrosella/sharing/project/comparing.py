"""Whether a project's run gave what the session's calls did. Values are matched in any order, as formats differ."""

import bisect
import csv
import hashlib
import io
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from toolrosella.runtime.journal import Entry, Input
from toolrosella.sandbox import files
from toolrosella.sharing.script_files import is_unchanged
from toolrosella.toolkit.model import RTOL, Json

_MOST_READ = 32 << 20
_NUMBER = re.compile(r"(?<![\w.])-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w.])")
_WORD = re.compile(r"[^\W\d_]{2,}")
_VARIES = re.compile(r"(?i)\bsec|\bms\b|\d ?s\b|elapsed|\d:\d\d|it/s|/\w+/|0x[0-9a-f]{6}")  # times and places
_LEFT_OUT = re.compile(r".*\n\[[\d,]+ characters left out\]\n.*")
_OURS = re.compile(r"map-\d+/table\.parquet|std(out|err)-\w+\.txt|.*-preview\.jpg")
FIGURE = re.compile(r"figure-[0-9a-f]+\.png")
_ABOUT_AN_ITEM = ("error", "files", "warnings", "stdout", "stderr")
_NOT_WORDS = {"nan", "infinity", "inf", "na", "none", "true", "false"}


@dataclass
class Comparison:
    """Each list names calls and files."""

    same: list[str] = field(default_factory=list)
    different: list[str] = field(default_factory=list)
    not_compared: list[str] = field(default_factory=list)

    def of_call(self, label: str, entry: Entry, values: str | None, printed: str, written: str) -> None:
        """`values` are those of its result, if its script writes them; `printed` is the whole script's output.

        A program's result may be what it has `written` to files.
        """
        lines = _LEFT_OUT.sub("", entry.stdout).split("\n")
        said = "\n".join(line for line in lines if not _VARIES.search(line))
        result, is_whole = _comparable(entry)
        own = "\n".join(_texts(result)) if values is not None else ""
        lacking = _lacking(said, printed)
        of_result = _lacking(own, f"{values or printed}\n{written}")
        if lacking or (of_result and is_whole):
            self.different.append(f"{label} (without {', '.join((lacking or of_result)[:3])})")
        elif of_result:
            self.not_compared.append(f"{label} (an object, of which a script shows only a part)")
        elif own.strip() or said.strip():
            self.same.append(label)

    def of_file(self, name: str, file: Input, is_of_a_map: bool, results: Path) -> None:
        if _OURS.fullmatch(name):
            return None
        if FIGURE.fullmatch(os.path.basename(name)):
            return self.not_compared.append(f"{name} (a picture)")
        if not (results / name).is_file():
            is_as_text = (results / f"{name}.csv").is_file()
            return self.not_compared.append(f"{name} (as CSV)") if is_as_text else self.different.append(f"no {name}")
        now = read(results, name)
        if hashlib.sha256(now).hexdigest() == file.sha256:
            return self.same.append(name)
        before = read(Path(file.path).parent, file.path) if is_unchanged(file) else b""
        if not before or b"\0" in before or name.endswith((".svg", ".pdf", ".html", ".log", ".eps")):
            return self.not_compared.append(f"{name} (written, with other bytes)")
        text = before.decode(errors="replace")
        lacking = _lacking(
            _without_remarks(text, name) if is_of_a_map else text, now.decode(errors="replace"), with_words=False
        )
        return self.different.append(f"{name} (without {lacking[0]})") if lacking else self.same.append(name)


def read(folder: Path, name: str) -> bytes:
    """Nothing for a file that is absent, too large or no regular file."""
    with suppress(OSError):
        return files.read_inside([folder], folder / name, _MOST_READ)
    return b""


def _without_remarks(table: str, name: str) -> str:
    """A script words the errors of a map's items in its own way."""
    if not name.endswith((".csv", ".tsv")):
        return table
    rows = csv.DictReader(io.StringIO(table), delimiter="," if name.endswith(".csv") else "\t")
    return "\n".join(str(cell) for row in rows for column, cell in row.items() if column not in _ABOUT_AN_ITEM)


def _comparable(entry: Entry) -> tuple[Json, bool]:
    """Its result, and whether a script shows all of that."""
    result = entry.result
    if entry.step.tool == "map":
        rows = result if isinstance(result, list) else result["value"]["first"]
        done = (row for row in rows if isinstance(row, dict) and not row.get("error"))
        given = {*_ABOUT_AN_ITEM, *next(filter(None, entry.items), ())}
        return [[value for key, value in row.items() if key not in given] for row in done], True
    boxes = re.findall(r'"type": "([^"]*)", "value"', json.dumps(result))
    return result, set(boxes) <= {"DataFrame", "Series", "ndarray", "data.frame", "matrix", "list", "dict"}


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, dict):
        for member in [value["value"]] if {"type", "value"} <= value.keys() else value.values():
            yield from _texts(member)
    elif isinstance(value, list):
        for member in value:
            yield from _texts(member)
    elif isinstance(value, str):
        yield from (line for line in value.split("\n")[:-1] or [value] if not _VARIES.search(line))
    elif value is not None and not isinstance(value, bool):
        yield repr(value)


def _lacking(expected: str, found: str, with_words: bool = True) -> list[str]:
    numbers, lacking = sorted(map(float, _NUMBER.findall(found))), []
    place = 0
    for wanted in sorted(map(float, _NUMBER.findall(expected))):
        place = bisect.bisect_left(numbers, wanted - abs(wanted) * RTOL, place)
        if place < len(numbers) and numbers[place] <= wanted + abs(wanted) * RTOL:
            place += 1
        else:
            lacking.append(f"{wanted:.12g}")
    words = set(_WORD.findall(expected)) - set(_WORD.findall(found)) if with_words else set()
    return lacking + sorted(word[:40] for word in words if word.lower() not in _NOT_WORDS)
