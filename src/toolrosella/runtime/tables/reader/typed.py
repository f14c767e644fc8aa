"""Tables whose columns come with types, brought to the few that guests know."""

import io
import json

import polars as pl

from . import times
from .request import Reading, Refusal, Table, check_width, listed, positions, shown

_INT64_MAX = 2**63 - 1


def from_parquet(content: bytes, reading: Reading) -> Table:
    names = list(pl.read_parquet_schema(io.BytesIO(content)))
    check_width(len(names))
    frame = pl.read_parquet(io.BytesIO(content), columns=[names[at] for at in reading.kept(names)])
    return finished([frame[names[at]] for at in reading.kept(names)], names, reading)


def finished(kept: list[pl.Series], names: list[str], reading: Reading) -> Table:
    positions(list(reading.types), names)
    columns = [_as_asked(_simple(column, reading), reading) for column in kept]
    return Table(with_dates(columns, names, reading, lambda row: f"row {row + 1}"))


def with_dates(
    kept: list[pl.Series], names: list[str], reading: Reading, where: times.Where, evident: bool = False
) -> list[pl.Series]:
    """`evident` is for a workbook, which knows its dates. Elsewhere only an index in ISO form is read unasked."""
    index = {names[at] for at in positions(reading.index, names)}
    asked = set() if isinstance(reading.dates, bool) else {names[at] for at in positions(reading.dates, names)}

    def is_time(column: pl.Series) -> bool:
        if column.name in asked or reading.dates is False or column.name in reading.types:
            return column.name in asked
        if reading.dates is True or (reading.date_format and not asked):
            return times.looks_like_dates(column) or (column.name in index and reading.dates is True)
        return (evident or column.name in index) and times.is_iso(column)

    columns = [times.parsed(column, reading, where) if is_time(column) else column for column in kept]
    if reading.dates is True and not any(column.dtype == pl.Datetime for column in columns):
        raise Refusal('None of its columns looks like dates. Name the column in "dates", and give "date_format".')
    return columns


def _simple(column: pl.Series, reading: Reading) -> pl.Series:
    kind, name = column.dtype, shown(column.name)
    if kind.is_integer() and not any(abs(end) > _INT64_MAX for end in (column.min(), column.max()) if type(end) is int):
        return column.cast(pl.Int64)
    if kind.is_float() or kind == pl.Null:
        return column.cast(pl.Float64)
    if kind.is_decimal():
        reading.note(f"The decimal numbers of {name} were read as floating point.")
        return column.cast(pl.Float64)
    if kind == pl.Date or isinstance(kind, pl.Datetime):
        if kind != pl.Date and (column.dt.nanosecond() % 1000 != 0).any():
            reading.note(f"The times in {name} were cut to microseconds.")
        return column.cast(pl.Datetime("us", getattr(kind, "time_zone", None)))
    if kind == pl.Duration:
        reading.note(f"The durations in {name} were read as seconds.")
        return column.dt.total_microseconds() / 1e6
    if kind in (pl.String, pl.Boolean):
        return column
    if kind == pl.Binary:
        raise Refusal(f'The column {name} holds bytes, which a table cannot pass on. Pick the others with "column".')
    reading.note(f"{name} has the type {kind.base_type()}, and was read as text.")
    if kind.is_nested():
        return pl.Series(column.name, [as_json(value) for value in column.to_list()], pl.String)
    return column.cast(pl.String)


def as_json(value: object) -> str | None:
    return None if value is None else json.dumps(value, ensure_ascii=False, default=str)


def _as_asked(column: pl.Series, reading: Reading) -> pl.Series:
    markers = pl.Series([str(marker) for marker in listed(reading.missing)], dtype=pl.String)
    if len(markers) and (column.dtype.is_numeric() or column.dtype == pl.String):
        markers = markers.cast(column.dtype, strict=False).drop_nulls()
        column = column.set(column.is_in(markers.implode()).fill_null(False), None)
    wanted = reading.types.get(column.name)
    if wanted == "number" and not column.dtype.is_numeric():
        return column.cast(pl.Float64)
    return column.cast(pl.String) if wanted == "text" else column
