"""Cells with errors in .xls, .xlsb and .ods files, which Calamine shows as empty."""

import io
import struct
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

from . import sheet_xml

Faulty = Iterator[tuple[int, int, str]]

_ERRORS = {0: "#NULL!", 7: "#DIV/0!", 15: "#VALUE!", 23: "#REF!", 29: "#NAME?", 36: "#NUM!", 42: "#N/A"}
_ROW, _ERROR_CELLS, _SHEET = 0, (3, 11), 156  # record types of .xlsb
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"


def faulty_cells(content: bytes, sheet: str) -> Faulty:
    """The row and column of each, from 0, and what it shows."""
    if not content.startswith(b"PK"):
        yield from _of_xls(content, sheet)
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "xl/workbook.bin" in archive.namelist():
            yield from _of_xlsb(archive, sheet)
        elif "content.xml" in archive.namelist():
            yield from _of_ods(archive.read("content.xml"), sheet)
        else:
            yield from sheet_xml.faulty_cells(content, sheet)


def _of_xls(content: bytes, name: str) -> Faulty:
    import xlrd  # type: ignore[import-untyped]

    book = xlrd.open_workbook(
        file_contents=content, logfile=io.StringIO(), on_demand=True, ragged_rows=True, ignore_workbook_corruption=True
    )
    sheet = book.sheet_by_name(name)
    for row in range(sheet.nrows):
        for column, kind in enumerate(sheet.row_types(row)):
            if kind == xlrd.XL_CELL_ERROR:
                yield row, column, _ERRORS.get(sheet.cell_value(row, column), "#VALUE!")


def _of_xlsb(archive: zipfile.ZipFile, name: str) -> Faulty:
    sheets = (_texts(body[8:]) for kind, body in _records(archive.read("xl/workbook.bin")) if kind == _SHEET)
    key = next(key for key, own in sheets if own == name)
    row = 0
    for kind, body in _records(sheet_xml.linked(archive, "xl/_rels/workbook.bin.rels", key)):
        if kind == _ROW:
            row = struct.unpack_from("<I", body)[0]
        elif kind in _ERROR_CELLS:
            yield row, struct.unpack_from("<I", body)[0], _ERRORS.get(body[8], "#VALUE!")


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at < len(data):
        kind, at = _number(data, at)
        size, at = _number(data, at)
        yield kind, data[at : at + size]
        at += size


def _number(data: bytes, at: int) -> tuple[int, int]:
    """Seven bits to a byte, the lowest first. Returns the place after it too."""
    value = 0
    for count, byte in enumerate(data[at : at + 4], 1):
        value |= (byte & 0x7F) << 7 * (count - 1)
        if byte < 0x80:
            return value, at + count
    return value, len(data)


def _texts(data: bytes) -> list[str]:
    """The first two, each after its length."""
    found = []
    for _ in range(2):
        end = 4 + 2 * int.from_bytes(data[:4], "little", signed=True) if data[3] < 0x80 else 4
        found.append(data[4:end].decode("utf-16-le", "replace"))
        data = data[end:]
    return found


def _of_ods(xml: bytes, name: str) -> Faulty:
    if b'value-type="error"' not in xml:
        return
    tables = ElementTree.fromstring(xml).iter(f"{_TABLE}table")
    line = 0
    for row in next(table for table in tables if table.get(f"{_TABLE}name") == name).iter(f"{_TABLE}table-row"):
        column, rows = 0, int(row.get(f"{_TABLE}number-rows-repeated", 1))
        for cell in row:
            columns = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
            if cell.get(_TYPE) == "error":
                shown = "".join(cell.itertext()).strip()
                text = shown if shown in _ERRORS.values() else "#VALUE!"
                yield from ((line + down, column + right, text) for down in range(rows) for right in range(columns))
            column += columns
        line += rows
