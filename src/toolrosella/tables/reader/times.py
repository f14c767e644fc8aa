"""Dates and times from text. Where day and month could be either way round, the caller must say which."""

import re
from collections.abc import Callable
from datetime import datetime

import polars as pl

from . import zones
from .columns import without_markers
from .request import ReadOptions, Refusal, listed, shown

Where = Callable[[int], str]

_ISO = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9]{2}.*)?$"
_PARTS = (
    r"^(?<date>.+?)(?:(?:T|,? +)(?<hour>[01]?[0-9]|2[0-3]):(?<minute>[0-5][0-9])"
    r"(?::(?<second>[0-5][0-9])(?:[.,](?<fraction>[0-9]+))?)? ?(?<half>(?i:[ap]m))?"
    r" ?(?<zone>Z|UTC|GMT|[-+][0-9]{2}(?::?[0-9]{2})?)?)?$"
)
# Each form of a date, once its marks are all hyphens, and the ways to read it.
_FORMS = {
    r"^[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}$": ("%Y-%m-%d",),
    r"^[0-9]{1,2}-[0-9]{1,2}-[0-9]{4}$": ("%d-%m-%Y", "%m-%d-%Y"),
    r"^[0-9]{1,2}-[A-Za-z]+-[0-9]{4}$": ("%d-%B-%Y",),
    r"^[A-Za-z]+-[0-9]{1,2}-[0-9]{4}$": ("%B-%d-%Y",),
    r"^[12][0-9]{7}$": ("%Y%m%d",),
    r"^[12][0-9]{3}-[0-9]{2}$": ("%Y-%m",),
    r"^[12][0-9]{3}$": ("%Y",),
}
_PADDING = {"%Y-%m": ("-01", "-%d"), "%Y": ("-01-01", "-%m-%d")}
_MICROSECONDS = {"hour": 3_600_000_000, "minute": 60_000_000, "second": 1_000_000}


def is_iso(column: pl.Series) -> bool:
    if column.dtype != pl.String or not column.head(100).str.contains("^[0-9]{4}-").any():
        return False
    return bool(without_markers(column).str.contains(_ISO).all())


def looks_like_dates(column: pl.Series) -> bool:
    pattern = r"^([0-9]{1,4}[-/.][0-9A-Za-z]{1,9}[-/.][0-9]{2,4}|[0-9]{1,2} [A-Za-z]+ [0-9]{4}|[A-Za-z]+ [0-9]{1,2}, )"
    return column.dtype == pl.String and bool(column.head(100).str.contains(pattern).any())


def parsed(column: pl.Series, reading: ReadOptions, where: Where) -> pl.Series:
    if column.dtype == pl.Datetime:
        return column
    cells = without_markers(column.cast(pl.String))
    if reading.date_format:
        times = cells.str.to_datetime(reading.date_format, time_unit="us", strict=False)
        _check(cells, times, where)
        if getattr(times.dtype, "time_zone", None) is None:
            return times
        offsets = cells.str.extract(r"([-+][0-9]{2}:?[0-9]{2}|[-+][0-9]{2})(?: [0-9]{4})?$").fill_null("Z")
        return zones.as_written(times, _minutes(offsets), reading)
    parts = cells.str.extract_groups(_PARTS).struct.unnest()
    days = _days(cells, parts["date"].str.replace_all(r"[/., ]+", "-"), where)
    local = days.cast(pl.Datetime("us")).cast(pl.Int64) + parts.select(_time_of_day()).to_series()
    times = _zoned(cells, local.alias(column.name), parts["zone"], where, reading)
    if parts["fraction"].str.contains("^[0-9]{6}0*[1-9]").any():
        check_cut(cells, times, reading)
    return times


def check_cut(fine: pl.Series, cut: pl.Series, reading: ReadOptions) -> None:
    """For times that had nanoseconds."""
    if cut.n_unique() < fine.n_unique():
        raise Refusal(
            f"Times are kept to the microsecond, and some in {shown(fine.name)} are closer than that. "
            'Save them as whole numbers of nanoseconds, or leave them out with "column".'
        )
    reading.note(f"The times in {shown(fine.name)} were cut to microseconds.")


def without_marked(times: pl.Series, reading: ReadOptions) -> pl.Series:
    """A date that stands for no date, such as 1900-01-01, however the file writes it."""
    marks = [mark for mark in listed(reading.missing) if re.match(_ISO, str(mark))]
    for mark in marks:
        moment = datetime.fromisoformat(mark).replace(tzinfo=None)
        times = times.set((times.dt.replace_time_zone(None) == moment).fill_null(False), None)
    return times


def _days(cells: pl.Series, dates: pl.Series, where: Where) -> pl.Series:
    example = dates.drop_nulls().head(1)
    patterns = next((patterns for form, patterns in _FORMS.items() if example.str.contains(form).all()), ())
    form = next((form for form in _FORMS if _FORMS[form] == patterns), "^$")
    dates = dates.set(~dates.str.contains(form).fill_null(True), None)
    readings = [_by_pattern(dates, pattern) for pattern in patterns or ("%F",)]
    sound = [days for days in readings if days.null_count() == cells.null_count()]
    if not sound:
        _check(cells, min(readings, key=pl.Series.null_count), where)
    # Dates with dots are day first wherever they are in use.
    if len(sound) == 2 and (differ := sound[0] != sound[1]).any() and not cells.str.contains(r"^[0-9]+\.").all():
        row = differ.fill_null(False).arg_true()[0]
        mark = "/" if "/" in cells[row] else "-"
        raise Refusal(
            f"In {shown(cells.name)}, {shown(cells[row])} on {where(row)} could have the day or the month first. "
            f'Give the whole pattern in "date_format", such as "%d{mark}%m{mark}%Y" or "%m{mark}%d{mark}%Y".'
        )
    return sound[0]


def _by_pattern(dates: pl.Series, pattern: str) -> pl.Series:
    text, fields = _PADDING.get(pattern, ("", ""))
    return (dates + text).str.to_date(pattern + fields, strict=False)


def _time_of_day() -> pl.Expr:
    hour, half = pl.col("hour").cast(pl.Int64), pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm").cast(pl.Int64))
    return pl.sum_horizontal(
        hour * _MICROSECONDS["hour"],
        *(pl.col(unit).cast(pl.Int64) * _MICROSECONDS[unit] for unit in ("minute", "second")),
        pl.col("fraction").str.pad_end(6, "0").str.slice(0, 6).cast(pl.Int64),
    )


def _zoned(cells: pl.Series, local: pl.Series, offsets: pl.Series, where: Where, reading: ReadOptions) -> pl.Series:
    if offsets.null_count() == len(offsets):
        return local.cast(pl.Datetime("us"))
    if (bare := offsets.is_null() & cells.is_not_null()).any():
        row = bare.arg_true()[0]
        raise Refusal(
            f"In {shown(cells.name)}, {shown(cells[row])} on {where(row)} has no time zone, though others do. "
            "Write them all alike."
        )
    minutes = _minutes(offsets)
    instants = (local - minutes * _MICROSECONDS["minute"]).cast(pl.Datetime("us", "UTC"))
    return zones.as_written(instants, minutes, reading)


def _minutes(offsets: pl.Series) -> pl.Series:
    known = {offset: zones.offset_minutes(offset) for offset in offsets.drop_nulls().unique()}
    return offsets.replace_strict(known, return_dtype=pl.Int64)


def _check(cells: pl.Series, times: pl.Series, where: Where) -> None:
    if (failed := times.is_null() & cells.is_not_null()).any():
        row = failed.arg_true()[0]
        raise Refusal(
            f"In {shown(cells.name)}, {shown(cells[row])} on {where(row)} cannot be read as a date like the others. "
            'Mend it, give the pattern in "date_format", such as "%d/%m/%y %H:%M" or "%s" for Unix seconds, or read no '
            'dates with "dates": false.'
        )
