"""Which format a file has. Its first bytes decide, since names are often wrong."""

import bz2
import gzip
import lzma
import os
import re
from collections.abc import Callable
from typing import Any, BinaryIO

from . import arrays, delimited, documents, grid, typed, workbook
from .decoding import decoded
from .request import MAX_BYTES, Reading, Refusal, Table

_COMPRESSED: dict[bytes, Callable[[BinaryIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{]|\[[^\]]*\]\s*\Z)')


def read(file: BinaryIO, reading: Reading) -> Table:
    content = _content(file)
    if content.startswith(_WORKBOOKS):
        return grid.table_of(workbook.cells_of(content, reading), reading)
    if reading.sheet not in (None, 0):
        raise Refusal('It is not a workbook, so it has no sheets. Leave out "sheet".')
    if content.startswith(b"\x93NUMPY"):
        return arrays.from_npy(content, reading)
    if content.startswith(b"PAR1") and b"\0" in content[-8:]:
        return typed.from_parquet(content, reading)
    text = decoded(content, reading)
    del content
    if not text or text.isspace():
        raise Refusal("It is empty.")
    if re.search(r"\.(json|jsonl|ndjson)(\.\w+)?$", reading.name, re.IGNORECASE) or _JSON.match(text):
        return documents.from_json(text, reading)
    if re.match(r"\s*<(\?xml|!doctype|html|table)", text, re.IGNORECASE):
        raise Refusal("It holds HTML or XML, not a table. Open it in a spreadsheet and save it as .xlsx or .csv.")
    return grid.table_of(delimited.cells_of(text, reading), reading)


def _content(file: BinaryIO) -> bytes:
    too_large = Refusal(f"It holds over {MAX_BYTES >> 30} GiB, which is the limit. Split it.")
    if os.fstat(file.fileno()).st_size > MAX_BYTES:
        raise too_large
    start = file.read(8)
    file.seek(0)
    opener = next((opener for mark, opener in _COMPRESSED.items() if start.startswith(mark)), None)
    if opener is None:
        return file.read()
    parts, stream = [], opener(file)
    while part := stream.read(1 << 24):
        parts.append(part)
        if stream.tell() > MAX_BYTES:
            raise too_large
    return b"".join(parts)
