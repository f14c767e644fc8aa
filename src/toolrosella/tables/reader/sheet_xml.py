"""What Calamine shows as an empty cell in an .xlsx file: errors, and formulas that were never calculated."""

import io
import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

_SUSPECT = re.compile(rb"""t=["']e["']|f>\s*(</(\w+:)?c>|<(\w+:)?v ?/>|<(\w+:)?v></)""")
_PLACE = re.compile(r"([A-Z]+)([0-9]+)")
UNCALCULATED = "#UNCALCULATED"


def unpacked_size(content: bytes) -> int:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return sum(member.file_size for member in archive.infolist())
    except zipfile.BadZipFile:
        return len(content)


def faulty_cells(content: bytes, sheet: str) -> Iterator[tuple[int, int, str]]:
    """The row and column of each, from 0, and what it shows."""
    xml = _xml_of(content, sheet)
    if not _SUSPECT.search(xml):
        return
    for _, cell in ElementTree.iterparse(io.BytesIO(xml)):
        tag = cell.tag.rpartition("}")[2]
        if tag == "row":
            cell.clear()
        if tag != "c" or not (place := _PLACE.fullmatch(cell.get("r", ""))):
            continue
        value = cell.findtext("{*}v")
        is_pending = not value and cell.find("{*}f") is not None and cell.get("t") != "str"
        if cell.get("t") == "e" or is_pending:
            column = sum((ord(letter) - 64) * 26**at for at, letter in enumerate(reversed(place[1])))
            yield int(place[2]) - 1, column - 1, value or UNCALCULATED


def _xml_of(content: bytes, sheet: str) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
            own = next(each for each in sheets if each.get("name") == sheet)
            key = next(value for name, value in own.items() if name.endswith("}id"))
            return linked(archive, "xl/_rels/workbook.xml.rels", key)
    except (zipfile.BadZipFile, KeyError, StopIteration):
        return b""


def linked(archive: zipfile.ZipFile, links: str, key: str) -> bytes:
    target = next(
        each.get("Target", "") for each in ElementTree.fromstring(archive.read(links)) if each.get("Id") == key
    )
    return archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
