"""Dates and times from text. Where day and month could be either way round, the caller must say which."""

from collections.abc import Callable

import polars as pl

from .columns import without_markers
from .request import Reading, Refusal, shown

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


def parsed(column: pl.Series, reading: Reading, where: Where) -> pl.Series:
    if column.dtype == pl.Datetime:
        return column
    cells = without_markers(column.cast(pl.String))
    if reading.date_format:
        times = cells.str.to_datetime(reading.date_format, time_unit="us", strict=False)
        _check(cells, times, where)
        return times
    parts = cells.str.extract_groups(_PARTS).struct.unnest()
    days = _days(cells, parts["date"].str.replace_all(r"[/., ]+", "-"), where)
    if parts["fraction"].str.contains("^[0-9]{6}0*[1-9]").any():
        reading.note(f"The times in {shown(column.name)} were cut to microseconds.")
    local = days.cast(pl.Datetime("us")).cast(pl.Int64) + parts.select(_time_of_day()).to_series()
    return _zoned(cells, local, parts["zone"], where).alias(column.name)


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


def _zoned(cells: pl.Series, local: pl.Series, zones: pl.Series, where: Where) -> pl.Series:
    if zones.null_count() == len(zones):
        return local.cast(pl.Datetime("us"))
    if (bare := zones.is_null() & cells.is_not_null()).any():
        row = bare.arg_true()[0]
        raise Refusal(
            f"In {shown(cells.name)}, {shown(cells[row])} on {where(row)} has no time zone, though others do. "
            "Write them all alike."
        )
    minutes = {zone: _minutes(zone) for zone in zones.drop_nulls().unique()}
    offsets = set(minutes.values())
    hours, rest = divmod(offsets.pop(), 60)
    # The names of these zones have their sign the other way round.
    zone = f"Etc/GMT{-hours:+d}" if hours and not offsets and not rest and -12 <= hours <= 14 else "UTC"
    utc = local - zones.replace_strict(minutes, return_dtype=pl.Int64) * _MICROSECONDS["minute"]
    return utc.cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(zone)


def _minutes(zone: str) -> int:
    digits = zone[1:].replace(":", "")
    return int(f"{zone[0]}1") * (60 * int(digits[:2]) + int(digits[2:] or 0)) if zone[0] in "+-" else 0


def _check(cells: pl.Series, times: pl.Series, where: Where) -> None:
    if (failed := times.is_null() & cells.is_not_null()).any():
        row = failed.arg_true()[0]
        raise Refusal(
            f"In {shown(cells.name)}, {shown(cells[row])} on {where(row)} cannot be read as a date like the others. "
            'Mend it, or give the pattern in "date_format", such as "%d/%m/%y %H:%M", or "%s" for Unix seconds.'
        )
