"""Putting times in a zone, so that each keeps its day and hour."""

from datetime import timedelta, timezone

import polars as pl

from toolrosella.guests.protocol.zones import NO_ZONE, zone_with

from .request import ReadOptions, Refusal, shown


def with_offsets(instants: pl.Series, minutes: pl.Series) -> pl.Series | None:
    """In a zone whose clocks are that many minutes ahead of UTC at each of the instants, if there is one."""
    at = pl.col("at")
    rows = pl.DataFrame({"at": instants.dt.convert_time_zone("UTC"), "minutes": minutes}).drop_nulls()
    # No zone changes its clocks and back within a day, so the ends of each day stand for the rest.
    days = rows.group_by(at.dt.date().alias("day"), "minutes").agg(at.min().alias("first"), at.max().alias("last"))
    moments = [end.astimezone(timezone(timedelta(minutes=ahead))) for _, ahead, *ends in days.rows() for end in ends]
    name = zone_with(moments)
    return instants.dt.convert_time_zone(name) if name else None


def as_written(instants: pl.Series, minutes: pl.Series, reading: ReadOptions) -> pl.Series:
    found = instants if reading.timezone else with_offsets(instants, minutes)
    if found is None:
        raise Refusal(f"{shown(instants.name)} cannot be read. {NO_ZONE}")
    return found


def as_asked(times: pl.Series, reading: ReadOptions) -> pl.Series:
    times = in_zone(times, reading.timezone) if reading.timezone else times
    if reading.shape != "array" or times.name in reading.labels or getattr(times.dtype, "time_zone", None) is None:
        return times
    clocks = times.dt.replace_time_zone(None)
    if not reading.timezone and (clocks.to_physical() != times.to_physical()).any():
        raise Refusal(
            f"The times in {shown(times.name)} have a zone, which an array cannot hold. Name the zone whose clocks it "
            f'should show: "timezone": "{times.dtype.time_zone}" for the times as written, or "UTC".'  # type: ignore[attr-defined]
        )
    return clocks


def in_zone(times: pl.Series, zone: str) -> pl.Series:
    """`zone` is a name or an offset. Times that have no zone are taken to be those of its clocks."""
    is_local = getattr(times.dtype, "time_zone", None) is None
    try:
        if zone[:1] not in "+-":
            return times.dt.replace_time_zone(zone) if is_local else times.dt.convert_time_zone(zone)
        ahead = offset_minutes(zone)
        instants = times.dt.offset_by(f"{-ahead}m").dt.replace_time_zone("UTC") if is_local else times
        if (found := with_offsets(instants, pl.repeat(ahead, len(times), eager=True))) is not None:
            return found
        reason = "No zone has that offset."
    except pl.exceptions.PolarsError as error:
        reason = str(error).partition("\n")[0][:200]
    raise Refusal(f"The times in {shown(times.name)} cannot be put in the zone {shown(zone)}: {reason}")


def offset_minutes(zone: str) -> int:
    digits = zone[1:].replace(":", "")
    return int(f"{zone[0]}1") * (60 * int(digits[:2]) + int(digits[2:4] or 0)) if zone[0] in "+-" else 0
