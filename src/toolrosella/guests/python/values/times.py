"""Moments, dates and durations, as ISO 8601 text."""

import datetime
from typing import Any, Optional

from ...protocol.notation import DURATION, MOMENT, TIME
from ...protocol.values import Json, Spec, is_reference, tagged
from ...protocol.zones import zone
from .decoding import Decoder
from .encoding import Encoder
from .kinds import NotEncodable, class_key, decodes, encodes, required, spelled_as_call, spells, views
from .spelling import Speller
from .viewing import Viewer


def moment(text: str) -> datetime.datetime:
    match = MOMENT.match(text)
    if match is None:
        raise ValueError("it must be ISO text, such as 2024-03-09T14:25:00 or 2024-03-09T14:25+01:00")
    day = datetime.date(*map(int, match.group(1, 2, 3)))
    return datetime.datetime.combine(day, _clock(match.group(4) or "00:00"))


def _clock(text: str) -> datetime.time:
    match = TIME.match(text)
    if match is None:
        raise ValueError("it must be ISO text, such as 14:25:00")
    hour, minute, second, fraction, offset = match.groups("")
    if fraction[6:].strip("0"):
        raise ValueError("it is finer than a microsecond; use the $kind timestamp")
    micro = int(fraction[:6].ljust(6, "0"))
    return datetime.time(int(hour), int(minute), int(second or 0), micro, zone(offset) if offset else None)


def zone_name(info: Any) -> Optional[str]:
    """None for no zone."""
    if info is None:
        return None
    name = getattr(info, "key", None) or getattr(info, "zone", None)
    if isinstance(name, str):
        return name
    if class_key(type(info)) not in ("datetime.timezone", "pytz._FixedOffset"):
        raise NotEncodable("a time zone without a name")
    return datetime.time(tzinfo=info).isoformat()[8:].replace("+00:00", "UTC")


def _library(info: Any) -> Optional[str]:
    return "pytz" if class_key(type(info)).startswith("pytz.") and getattr(info, "zone", None) else None


@decodes("timezone", "library")
def _decode_timezone(spec: Spec, decoder: Decoder) -> Any:
    return zone(spec["value"], spec.get("library", ""))


spelled_as_call("timezone", "zoneinfo.ZoneInfo")


@encodes("timezone", "datetime.timezone", "zoneinfo.ZoneInfo", "pytz.BaseTzInfo+", "pytz.UTC")
def _encode_timezone(value: Any, encoder: Encoder) -> Json:
    return tagged("timezone", zone_name(value), library=_library(value))


@decodes("datetime", "timezone", "library")
def _decode_datetime(spec: Spec, decoder: Decoder) -> Any:
    text = spec["value"]
    if isinstance(text, list):
        return [_decode_datetime(dict(spec, value=item), decoder) for item in text]
    found = decoder.decode(text) if is_reference(text) else text
    found = found if isinstance(found, datetime.datetime) else moment(found)
    if "timezone" not in spec:
        return found
    info = zone(spec["timezone"], spec.get("library", ""))
    if found.tzinfo is not None:
        return found.astimezone(info)
    return info.localize(found) if hasattr(info, "localize") else found.replace(tzinfo=info)


@spells("datetime")
def _spell_datetime(spec: Spec, speller: Speller) -> str:
    value = spec["value"]
    if isinstance(value, list):
        return speller.of([spec | {"value": item} for item in value])
    found = moment(value)
    speller.script.module("datetime")
    if "timezone" not in spec:
        return repr(found)
    zone = speller.call("zoneinfo.ZoneInfo", repr(spec["timezone"]))
    return f"{found!r}.astimezone({zone})" if found.tzinfo else f"{found!r}.replace(tzinfo={zone})"


@encodes("datetime", "datetime.datetime")
def _encode_datetime(value: datetime.datetime, encoder: Encoder) -> Json:
    name = None if type(value.tzinfo) is datetime.timezone else zone_name(value.tzinfo)
    spec = tagged("datetime", value.isoformat(), timezone=name, library=_library(value.tzinfo))
    if name and _decode_datetime(spec, Decoder()).isoformat() != spec["value"]:
        raise NotEncodable("a time that its zone does not have")
    return spec


@decodes("date")
def _decode_date(spec: Spec, decoder: Decoder) -> datetime.date:
    found = moment(spec["value"])
    if found.time() != datetime.time():
        raise ValueError("a date has no time of day")
    return found.date()


@spells("date")
def _spell_date(spec: Spec, speller: Speller) -> str:
    return speller.as_kind("datetime", spec) + ".date()"


@decodes("time")
def _decode_time(spec: Spec, decoder: Decoder) -> datetime.time:
    return _clock(spec["value"])


@spells("time")
def _spell_time(spec: Spec, speller: Speller) -> str:
    return speller.as_kind("datetime", {"value": f"2000-01-01T{spec['value']}"}) + ".timetz()"


@encodes("date", "datetime.date")
@encodes("time", "datetime.time")
def _encode_date_or_time(value: Any, encoder: Encoder) -> Json:
    if type(getattr(value, "tzinfo", None)) not in (type(None), datetime.timezone):
        raise NotEncodable("a time of day in a named zone")
    return tagged(type(value).__name__, value.isoformat())


@views("datetime.date", "datetime.time")
def _view_moment(value: Any, viewer: Viewer) -> Json:
    return None if value != value else viewer.text(value.isoformat())


@decodes("timedelta")
def _decode_timedelta(spec: Spec, decoder: Decoder) -> datetime.timedelta:
    value = spec["value"]
    if isinstance(value, dict):
        return datetime.timedelta(**value)
    if not isinstance(value, str):
        return datetime.timedelta(seconds=value)
    match = DURATION.match(value)
    if match is None:
        raise ValueError('it must be seconds, ISO text such as P1DT2H30M, or an object such as {"days": 2}')
    amounts = zip(("weeks", "days", "hours", "minutes", "seconds"), map(float, match.groups("0")[1:]))
    return datetime.timedelta(**dict(amounts)) * (-1 if match.group(1) == "-" else 1)


@spells("timedelta")
def _spell_timedelta(spec: Spec, speller: Speller) -> str:
    speller.script.module("datetime")
    return repr(_decode_timedelta(spec, Decoder()))


@encodes("timedelta", "datetime.timedelta")
def _encode_timedelta(value: datetime.timedelta, encoder: Encoder) -> Json:
    names = ("days", "seconds", "microseconds")
    return tagged("timedelta", {name: getattr(value, name) for name in names if getattr(value, name)})


@views("datetime.timedelta")
def _view_timedelta(value: datetime.timedelta, viewer: Viewer) -> Json:
    size = abs(value)
    nanoseconds = size.microseconds * 1000 + getattr(size, "nanoseconds", 0)
    seconds = "{}.{:09}".format(size.seconds % 60, nanoseconds).rstrip("0").rstrip(".")
    sign = "-" if value.days < 0 else ""
    return viewer.text(
        "{}P{}DT{}H{}M{}S".format(sign, size.days, size.seconds // 3600, size.seconds // 60 % 60, seconds)
    )


@decodes("timestamp", "timezone", "unit")
def _decode_timestamp(spec: Spec, decoder: Decoder) -> Any:
    found = required("pandas", "timestamp").Timestamp(spec["value"])
    if "timezone" in spec:
        found = (found.tz_localize if found.tzinfo is None else found.tz_convert)(spec["timezone"])
    return found.as_unit(spec["unit"]) if "unit" in spec and hasattr(found, "as_unit") else found


@spells("timestamp")
def _spell_timestamp(spec: Spec, speller: Speller) -> str:
    return speller.call("pandas.Timestamp", repr(spec["value"]), tz=spec.get("timezone"))


@encodes(lambda _: ["datetime", "datetime:pandas"], "pandas.Timestamp", "pandas.NaTType")
def _encode_timestamp(value: Any, encoder: Encoder) -> Json:
    if value != value:
        return tagged("timestamp", "NaT")
    text, unit = value.isoformat(), getattr(value, "unit", None)
    name = None if type(value.tzinfo) is datetime.timezone else zone_name(value.tzinfo)
    return tagged(
        "timestamp", text, timezone=name, unit=None if unit == getattr(type(value)(text), "unit", None) else unit
    )


@decodes("duration", "unit")
def _decode_duration(spec: Spec, decoder: Decoder) -> Any:
    found = required("pandas", "duration").Timedelta(spec["value"])
    return found.as_unit(spec["unit"]) if "unit" in spec and hasattr(found, "as_unit") else found


spelled_as_call("duration", "pandas.Timedelta")


@encodes("timedelta", "pandas.Timedelta")
def _encode_duration(value: Any, encoder: Encoder) -> Json:
    return tagged("duration", str(value), unit=getattr(value, "unit", None))


@views("astropy.Time")
def _view_astronomical(value: Any, viewer: Viewer) -> Json:
    """ISO text says nothing of a time scale, so only UTC goes without one."""
    content = viewer.view(value.isot)
    return content if value.scale == "utc" else viewer.box(value, content, scale=value.scale)
