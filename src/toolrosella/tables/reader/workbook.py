"""The cells of one sheet of an Excel or OpenDocument workbook."""

import io
from datetime import date, datetime, time, timedelta
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from . import durations, sheet_errors, sheet_xml
from .cells import Cells
from .request import ReadOptions, Refusal, position, some

_CELL_BYTES = 100


def cells_of(content: bytes, reading: ReadOptions) -> Cells:
    reading.check_memory(len(content) + 3 * sheet_xml.unpacked_size(content))
    try:
        sheet = _chosen(CalamineWorkbook.from_filelike(io.BytesIO(content)), reading)
    except CalamineError as error:
        raise Refusal(
            f"It is not a workbook that can be opened ({error}). Unpack it, or save it again with no password."
        ) from None
    reading.check_memory((sheet.total_height + 1) * (sheet.total_width + 1) * _CELL_BYTES)
    values: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for line, at, text in sheet_errors.faulty_cells(content, sheet.name):
        if line < len(values):
            values[line] += [""] * (at + 1 - len(values[line]))
            values[line][at] = text
    _mend_elapsed(values)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        # A cell merged down a column shows its value for each of those rows.
        for row in values[top + 1 : bottom + 1]:
            if left < len(row) and top > (sheet.start or (0, 0))[0]:
                row[left] = values[top][left]
    return Cells.of(((line, [_text(value) for value in row]) for line, row in enumerate(values, 1)), None)


def _mend_elapsed(rows: list[list[Any]]) -> None:
    """In a format for the time of day, a time of 24 hours or more comes as a date in the calendar's first days."""
    clocks = {at for row in rows for at, value in enumerate(row) if type(value) in (time, timedelta)}
    for at in clocks:
        cells = [row for row in rows if at < len(row) and isinstance(row[at], date | time | timedelta)]
        dates = [row[at] for row in cells if isinstance(row[at], date)]
        is_elapsed = dates or any(type(row[at]) is timedelta for row in cells)
        if is_elapsed and all(day.year in (1899, 1900, 1904) for day in dates):
            for row in cells:
                row[at] = _elapsed(row[at])


def _elapsed(value: date | time | timedelta) -> timedelta:
    if isinstance(value, timedelta):
        return value
    if isinstance(value, time):
        return datetime.combine(date.min, value) - datetime.min
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    # Excel counts a 29 February 1900, and old Macs count from 1904.
    is_early = moment < datetime(1900, 3, 1)
    return moment - (datetime(1904, 1, 1) if moment.year == 1904 else datetime(1899, 12, 31 if is_early else 30))


def _chosen(book: CalamineWorkbook, reading: ReadOptions) -> CalamineSheet:
    if reading.sheet is not None:
        return book.get_sheet_by_index(position(reading.sheet, book.sheet_names, "sheet"))
    shown = [
        book.get_sheet_by_name(sheet.name)
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    filled = [sheet for sheet in shown if sheet.height]
    tables = [sheet for sheet in filled if not _is_prose(sheet)]
    if len(tables) == 1 < len(filled):
        others = some(sheet.name for sheet in filled if sheet is not tables[0])
        reading.note(f'The sheet {some([tables[0].name])} was read, not the notes in {others}; see "sheet".')
        return tables[0]
    if len(filled) > 1:
        raise Refusal(f'It has the sheets {some((sheet.name for sheet in filled), 30)}. Choose one with "sheet".')
    if not filled:
        raise Refusal("It is empty.")
    return filled[0]


def _is_prose(sheet: CalamineSheet) -> bool:
    return sheet.width == 1 and sheet.height < 50 and all(isinstance(row[0], str) for row in sheet.to_python())


def _text(value: str | float | date | time | timedelta) -> str:
    """As a clean CSV file would have it, with every digit. One set of rules then reads both."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 2**53 else f"{value:.17e}"
    if isinstance(value, datetime):
        return value.isoformat(" ")
    return durations.as_text(value) if isinstance(value, timedelta) else str(value)
