"""Saving a table in the format that a file's suffix names."""

import json
import math
from array import array
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import Any, BinaryIO

import polars as pl

from . import durations, formulas
from .request import ParsedTable, Refusal, check_width, shown

_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_TEXT = 1_048_575, 16_384, 32_767


def write(table: ParsedTable, name: str, file: BinaryIO) -> None:
    suffix = PurePath(name).suffix.lower()
    if suffix == ".npy":
        _npy(table, file)
    elif suffix in _WRITERS:
        _WRITERS[suffix](_frame(table), file)
    else:
        raise Refusal(f"A table is saved as {', '.join(_WRITERS)} or .npy. Give the file one of those suffixes.")


def _frame(table: ParsedTable) -> pl.DataFrame:
    columns, shape = table.columns, table.shape or []
    if len(shape) > 2:
        raise Refusal(f"An array of shape {tuple(shape)} is not a table. Save it as .npy.")
    if len(shape) == 2:
        check_width(shape[1])
        columns = [columns[0].gather_every(shape[1], at).alias(str(at)) for at in range(shape[1])]
    names: dict[str, None] = {}
    for at, column in enumerate(columns):
        names[column.name if column.name not in names else f"{column.name}.{at}"] = None
    return pl.DataFrame([column.alias(name) for column, name in zip(columns, names, strict=True)])


def _times_as_text(frame: pl.DataFrame, zoned_only: bool = False) -> pl.DataFrame:
    patterns = {
        name: "%Y-%m-%dT%H:%M:%S%.f" + ("%:z" if kind.time_zone else "")
        for name, kind in frame.schema.items()
        if isinstance(kind, pl.Datetime) and (kind.time_zone or not zoned_only)
    }
    frame = frame.with_columns(durations.as_texts(column) for column in frame if column.dtype == pl.Duration)
    return frame.with_columns(frame[name].dt.to_string(pattern) for name, pattern in patterns.items())


def _delimited(separator: str) -> Callable[[pl.DataFrame, BinaryIO], None]:
    def save(frame: pl.DataFrame, file: BinaryIO) -> None:
        names = _fields(pl.Series(frame.columns, dtype=pl.String), separator)
        file.write(f"{separator.join(names)}\n".encode())
        frame = _times_as_text(frame)
        frame = frame.with_columns(_fields(column, separator) for column in frame if column.dtype == pl.String)
        # Alone on its line, a missing value would be taken for a blank line.
        gap = '""' if frame.width == 1 else ""
        frame.write_csv(file, include_header=False, separator=separator, null_value=gap, quote_style="never")

    return save


def _fields(texts: pl.Series, separator: str) -> pl.Series:
    """Quoted where they must be, and where all of them would pass for numbers."""
    texts = formulas.escaped(texts)
    quoted = '"' + texts.str.replace_all('"', '""', literal=True) + '"'
    # A spreadsheet in another locale splits at the other separators, and the rest of a cell could be a formula.
    needs_quotes = texts.str.contains(rf'["\r\n\t;{separator}]|^$')
    if texts.name and texts.cast(pl.Float64, strict=False).null_count() == texts.null_count():
        return quoted.alias(texts.name)
    return quoted.zip_with(needs_quotes.fill_null(False), texts).alias(texts.name)


def _finite(value: Any) -> Any:
    """Neither JSON nor Excel has the others. They are spelled as in replies."""
    return json.dumps(value) if isinstance(value, float) and not math.isfinite(value) else value


def _records(frame: pl.DataFrame) -> Iterator[str]:
    for row in _times_as_text(frame).iter_rows():
        yield json.dumps(dict(zip(frame.columns, map(_finite, row), strict=True)), ensure_ascii=False)


def _json(frame: pl.DataFrame, file: BinaryIO) -> None:
    file.write(b"[")
    for at, record in enumerate(_records(frame)):
        file.write(f"{',' if at else ''}\n{record}".encode())
    file.write(b"\n]\n")


class _Exact(float):
    """XlsxWriter formats numbers with 16 digits, and some need 17."""

    def __format__(self, spec: str) -> str:
        return repr(float(self)).upper()


def _excel(frame: pl.DataFrame, file: BinaryIO) -> None:
    import xlsxwriter  # type: ignore[import-untyped]

    if frame.height > _EXCEL_ROWS or frame.width > _EXCEL_COLUMNS:
        raise Refusal(
            f"A sheet holds {_EXCEL_ROWS:,} rows and {_EXCEL_COLUMNS:,} columns. Save it as .csv or .parquet."
        )
    for column in frame:
        if column.dtype == pl.String and (column.str.len_chars() > _EXCEL_TEXT).any():
            raise Refusal(f"{shown(column.name)} has text longer than a cell holds. Save it as .csv or .parquet.")
    # Text stays text, even if it starts with an equals sign; so do numbers that Excel would round.
    options = {"constant_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(file, options | {"default_date_format": "yyyy-mm-dd hh:mm:ss"}) as book:
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.add_write_handler(float, lambda sheet, row, at, number, *_: sheet.write_number(row, at, _Exact(number)))
        sheet.write_row(0, 0, frame.columns)
        for at, row in enumerate(_times_as_text(frame, zoned_only=True).iter_rows(), 1):
            sheet.write_row(
                at, 0, [str(cell) if type(cell) is int and abs(cell) > 2**53 else _finite(cell) for cell in row]
            )


def _npy(table: ParsedTable, file: BinaryIO) -> None:
    if not table.columns or not all(
        column.dtype.is_numeric() or column.dtype == pl.Boolean for column in table.columns
    ):
        raise Refusal("A .npy file takes a table of numbers only. Save it as .csv or .parquet.")
    whole = all(column.dtype == pl.Int64 and not column.null_count() for column in table.columns)
    shape = tuple(table.shape or [table.rows, len(table.columns)][: 1 + (len(table.columns) > 1)])
    header = repr({"descr": "<i8" if whole else "<f8", "fortran_order": len(table.columns) > 1, "shape": shape})
    header += " " * (-(len(header) + 11) % 64) + "\n"
    file.write(b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header.encode())
    for column in table.columns:
        file.write(array("q", column) if whole else array("d", column.cast(pl.Float64).fill_null(math.nan)))


_WRITERS: dict[str, Callable[[pl.DataFrame, BinaryIO], object]] = {
    ".csv": _delimited(","),
    ".tsv": _delimited("\t"),
    ".xlsx": _excel,
    ".parquet": pl.DataFrame.write_parquet,
    ".json": _json,
    ".jsonl": lambda frame, file: file.writelines(f"{record}\n".encode() for record in _records(frame)),
}
