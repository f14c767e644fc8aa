"""Which format a file has. Its first bytes decide, since names are often wrong."""

import bz2
import gzip
import lzma
import os
import re
from collections.abc import Callable
from typing import Any, BinaryIO

from toolrosella.guests.protocol.text import NAME_IT, NotText, decoded

from . import arrays, delimited, documents, grid, typed, workbook
from .request import MAX_BYTES, ParsedTable, ReadOptions, Refusal

_COMPRESSED: dict[bytes, Callable[[BinaryIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{]|\[[^\]]*\]\s*\Z)')
_FENCED = re.compile(r"```\w*(\n.*\n)```\s*\Z", re.DOTALL)  # as copied from a chat
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_COPIES = 3  # the content, and what is made of it
_NO_TABLE = "It is neither text nor an Excel, Parquet or .npy file. Save the table in one of those formats."


def read(file: BinaryIO, reading: ReadOptions) -> ParsedTable:
    content = _content(file, reading)
    if content.startswith(_WORKBOOKS):
        return grid.table_of(workbook.cells_of(content, reading), reading)
    if reading.sheet not in (None, 0):
        raise Refusal('It is not a workbook, so it has no sheets. Leave out "sheet".')
    if content.startswith(b"\x93NUMPY"):
        return arrays.from_npy(content, reading)
    if content.startswith(b"PAR1") and b"\0" in content[-8:]:
        return typed.from_parquet(content, reading)
    content = content.replace(b"\r\r\n", b"\n")  # what Python's csv module leaves on Windows
    try:
        text = decoded(content, reading.encoding)
    except LookupError:
        raise Refusal(f'There is no encoding named {reading.encoding!r}. Give one such as "cp1251".') from None
    except NotText as error:
        raise Refusal(_NO_TABLE if b"\0" in content[:2000] else f"{error} {NAME_IT}") from None
    del content
    return _from_text(_checked(text), reading)


def _checked(text: str) -> str:
    text = text.rstrip("\x1a\0")  # DOS ends a file with the first
    if _CONTROL.search(text, 0, 1 << 16) or "\0" in text:
        raise Refusal(_NO_TABLE)
    if not text or text.isspace():
        raise Refusal("It is empty.")
    return text


def _from_text(text: str, reading: ReadOptions) -> ParsedTable:
    if fenced := _FENCED.match(text):
        text = fenced[1]
    named_so = re.search(r"\.(json|jsonl|ndjson)(\.\w+)?$", reading.name, re.IGNORECASE)
    if _JSON.match(text) or (named_so and re.match(r"\s*[\[{]", text)):
        reading.check_memory(len(text) * 2 + text.count(",") * 100)
        return documents.from_json(text, reading)
    if re.match(r"\s*<(\?xml|!doctype|html|table)", text, re.IGNORECASE):
        raise Refusal("It holds HTML or XML, not a table. Open it in a spreadsheet and save it as .xlsx or .csv.")
    return grid.table_of(delimited.cells_of(text, reading), reading)


def _content(file: BinaryIO, reading: ReadOptions) -> bytes:
    start = file.read(8)
    file.seek(0)
    opener = next((opener for mark, opener in _COMPRESSED.items() if start.startswith(mark)), None)
    if opener is None:
        _check_size(os.fstat(file.fileno()).st_size, reading)
        return file.read()
    parts, stream = [], opener(file)
    while part := stream.read(1 << 22):
        parts.append(part)
        _check_size(stream.tell(), reading)
    return b"".join(parts)


def _check_size(size: int, reading: ReadOptions) -> None:
    if size > MAX_BYTES:
        raise Refusal(f"It holds over {MAX_BYTES >> 30} GiB, which is the limit. Split it.")
    reading.check_memory(size * _COPIES)
