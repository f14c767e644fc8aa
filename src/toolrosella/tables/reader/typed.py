"""Tables whose columns come with types, brought to the few that guests know."""

import io
import json
from collections.abc import Callable, Sequence
from functools import cache

import polars as pl

from . import durations, labels, times, zones
from .columns import without_marked, without_markers
from .request import SECONDS, ParsedTable, ReadOptions, Refusal, check_width, listed, positions, shown, some

_INT64_MAX = 2**63 - 1
_FLOAT_DIGITS = 15


def from_parquet(content: bytes, reading: ReadOptions) -> ParsedTable:
    names = list(pl.read_parquet_schema(io.BytesIO(content)))
    check_width(len(names))
    rows = pl.scan_parquet(io.BytesIO(content)).select(pl.len()).collect().item()
    reading.check_memory(len(content) + rows * 16 * (len(listed(reading.column)) or len(names)))
    pandas = json.loads(pl.read_parquet_metadata(io.BytesIO(content)).get("pandas", "{}"))
    stored = [name for name in pandas.get("index_columns", ()) if isinstance(name, str)]
    if reading.column is None:
        return table_of(names, pl.read_parquet(io.BytesIO(content)).to_series, reading, stored)
    return table_of(names, lambda at: pl.read_parquet(io.BytesIO(content), columns=[at]).to_series(), reading, stored)


def table_of(
    names: list[str], column_at: Callable[[int], pl.Series], reading: ReadOptions, stored: Sequence[str] = ()
) -> ParsedTable:
    column_at = cache(column_at)
    return finished([column_at(at) for at in labels.settle(names, column_at, reading, list(stored))], names, reading)


def finished(kept: list[pl.Series], names: list[str], reading: ReadOptions) -> ParsedTable:
    positions(list(reading.types), names)
    columns = [_as_asked(_simple(without_marked(column, reading), reading), reading) for column in kept]
    return completed(columns, names, reading, lambda row: f"row {row + 1}")


def completed(
    kept: list[pl.Series], names: list[str], reading: ReadOptions, where: times.Where, evident: bool = False
) -> ParsedTable:
    """With times, durations and floats where they are meant. `evident` is for a workbook, which knows its dates."""
    asked = set() if isinstance(reading.dates, bool) else {names[at] for at in positions(reading.dates, names)}

    def is_time(column: pl.Series) -> bool:
        is_label = column.name in reading.labels
        if column.name in asked or reading.dates is False or column.name in reading.types:
            return column.name in asked
        if reading.expected(column.name) == "time":
            return True
        if reading.dates is True or (reading.date_format and not asked):
            return times.looks_like_dates(column) or (is_label and reading.dates is True and reading.index is not None)
        return (evident or is_label) and times.is_iso(column)

    columns = [times.parsed(column, reading, where) if is_time(column) else column for column in kept]
    if reading.dates is True and not any(column.dtype == pl.Datetime for column in columns):
        raise Refusal('None of its columns looks like dates. Name the column in "dates", and give "date_format".')
    return ParsedTable([_as_meant(column, reading) for column in columns], labels=reading.labels)


def _as_meant(column: pl.Series, reading: ReadOptions) -> pl.Series:
    wanted, expected = reading.types.get(column.name), reading.expected(column.name)
    if column.dtype == pl.Datetime:
        return zones.as_asked(times.without_marked(column, reading), reading)
    if column.dtype == pl.String and wanted != "text" and column.head(100).str.contains(":").any():
        cells = without_markers(column)
        is_meant = wanted in SECONDS or expected == "duration"
        if durations.are_evident(cells) or (is_meant and durations.are_durations(cells)):
            column = durations.parsed(cells)
    if column.dtype == pl.Duration or wanted in SECONDS:
        return _elapsed(column, wanted, reading.shown_kind(column.name))
    if column.dtype == pl.Int64 and expected == "float" and not (column.abs() > 2**53).any():
        return column.cast(pl.Float64)
    return column


def _elapsed(column: pl.Series, unit: str | None, expected: str) -> pl.Series:
    name = shown(column.name)
    if column.dtype != pl.Duration:
        raise Refusal(f'{name} does not hold durations such as 36:00:00, so it cannot be given in {unit}; see "types".')
    if unit in SECONDS:
        return column.dt.total_microseconds() / (SECONDS[unit] * 1e6)
    if unit == "number" or expected in ("float", "int"):
        raise Refusal(
            f'{name} holds durations, where numbers are wanted. Name their unit, as in "types": {{{name}: "hours"}}; '
            f"there are {some(SECONDS)}."
        )
    return column


def _simple(column: pl.Series, reading: ReadOptions) -> pl.Series:
    kind, name = column.dtype, shown(column.name)
    if kind.is_integer() and not any(abs(end) > _INT64_MAX for end in (column.min(), column.max()) if type(end) is int):
        return column.cast(pl.Int64)
    if kind.is_float() or kind == pl.Null:
        return column.cast(pl.Float64)
    if kind.is_decimal():
        return _decimals(column, reading)
    if kind == pl.Date or isinstance(kind, pl.Datetime):
        cut = column.cast(pl.Datetime("us", getattr(kind, "time_zone", None)))
        if kind != pl.Date and (column.dt.nanosecond() % 1000 != 0).any():
            times.check_cut(column, cut, reading)
        return cut
    if kind == pl.Duration:
        return column.cast(pl.Duration("us"))
    if kind in (pl.String, pl.Boolean):
        return column
    if kind == pl.Binary:
        raise Refusal(f'The column {name} holds bytes, which a table cannot pass on. Pick the others with "column".')
    reading.note(f"{name} has the type {kind.base_type()}, and was read as text.")
    if kind.is_nested():
        return pl.Series(column.name, [as_json(value) for value in column.to_list()], pl.String)
    return column.cast(pl.String)


def _decimals(column: pl.Series, reading: ReadOptions) -> pl.Series:
    """As floats where those give back every digit."""
    text, name = column.cast(pl.String), shown(column.name)
    if reading.types.get(column.name) == "text":
        return text
    if (whole := text.cast(pl.Int64, strict=False)).null_count() == text.null_count():
        return whole
    is_long = text.str.replace_all("[-.]", "").str.strip_chars("0").str.len_bytes() > _FLOAT_DIGITS
    if is_long.any() and column.name not in reading.types:
        raise Refusal(
            f"{name} has decimal numbers such as {text.filter(is_long)[0]}, with more digits than a float keeps. "
            f'Give "types": {{{name}: "number"}} to round them, or "text" to keep them.'
        )
    return text.cast(pl.Float64)


def as_json(value: object) -> str | None:
    return None if value is None else json.dumps(value, ensure_ascii=False, default=str)


def _as_asked(column: pl.Series, reading: ReadOptions) -> pl.Series:
    column = without_marked(column, reading)
    wanted = reading.types.get(column.name)
    if wanted == "text" and column.dtype == pl.Duration:
        return durations.as_texts(column)
    if wanted == "number" and not column.dtype.is_numeric() and column.dtype != pl.Duration:
        return column.cast(pl.Float64)
    return column.cast(pl.String) if wanted == "text" else column
