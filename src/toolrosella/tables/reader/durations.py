"""Elapsed times as text: `36:00:00`, or `1 days 12:00:00` as pandas and Python write them."""

from datetime import timedelta

import polars as pl

_PARTS = (
    r"^(?:(?<days>-?[0-9]+) days?,? ?\+?)?(?<sign>-)?(?<hours>[0-9]+):(?<minutes>[0-5][0-9])"
    r":(?<seconds>[0-5][0-9])(?:[.,](?<fraction>[0-9]+))?$"
)
# Below 24 hours, it may as well be a time of day.
_ONLY_ELAPSED = r"day|^-|^0*(2[5-9]|[3-9][0-9]|[1-9][0-9]{2,}):|^24:(0[1-9]|[1-5])"


def are_durations(cells: pl.Series) -> bool:
    return bool(cells.head(100).str.contains(":").any() and cells.str.contains(_PARTS).all())


def are_evident(cells: pl.Series) -> bool:
    return are_durations(cells) and bool(cells.str.contains(_ONLY_ELAPSED).any())


def parsed(cells: pl.Series) -> pl.Series:
    days, hours, minutes, seconds = (pl.col(name).cast(pl.Int64) for name in ("days", "hours", "minutes", "seconds"))
    fraction = pl.col("fraction").str.pad_end(6, "0").str.slice(0, 6).cast(pl.Int64).fill_null(0)
    clock = ((hours * 60 + minutes) * 60 + seconds) * 1_000_000 + fraction
    whole = days.fill_null(0) * 86_400_000_000 + pl.when(pl.col("sign").is_null()).then(clock).otherwise(-clock)
    parts = cells.str.extract_groups(_PARTS).struct.unnest()
    return parts.select(whole.cast(pl.Duration("us")).alias(cells.name)).to_series()


def as_texts(column: pl.Series) -> pl.Series:
    return pl.Series(column.name, [None if each is None else as_text(each) for each in column], pl.String)


def as_text(elapsed: timedelta) -> str:
    clock = str(elapsed - timedelta(days=elapsed.days))
    return f"{elapsed.days} days {'+' if elapsed.days < 0 else ''}{clock.zfill(15 if '.' in clock else 8)}"
