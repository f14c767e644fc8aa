"""Time zones: by name, and for times that give only offsets. In the right one, each of those keeps its hour."""

import datetime
import importlib
from contextlib import suppress
from typing import Any, Callable, List, Optional, Sequence, Tuple

# Of the many zones that agree, these are named first: people know them, and so do old environments.
_FAMILIAR = (
    *("Europe/Berlin", "Europe/London", "Europe/Helsinki", "America/New_York", "America/Chicago", "America/Denver"),
    *("America/Los_Angeles", "Australia/Sydney", "Pacific/Auckland", "Asia/Kolkata", "Australia/Darwin"),
)
NO_ZONE = 'Its times have offsets that no one time zone has. Name the zone to show them in, as in "timezone": "UTC".'


def zone_with(moments: Sequence[datetime.datetime]) -> Optional[str]:
    """The name of a zone whose clocks show each of these times as it is written."""
    offsets = {moment.utcoffset() or datetime.timedelta() for moment in moments}
    hours, rest = divmod(int(max(offsets, default=datetime.timedelta()).total_seconds()), 3600)
    if len(offsets) <= 1 and not rest and -12 <= hours <= 14:
        return "Etc/GMT{:+d}".format(-hours) if hours else "UTC"  # these names have their sign the other way round
    known, load = _database()
    for name in [name for name in _FAMILIAR if name in known] + [name for name in known if "/" in name]:
        zone = load(name)
        if all(moment.astimezone(zone).utcoffset() == moment.utcoffset() for moment in moments):
            return name
    return None


def _database() -> Tuple[List[str], Callable[[str], Any]]:
    try:
        zoneinfo = importlib.import_module("zoneinfo")
    except ImportError:  # before Python 3.9, where pandas brings pytz
        pytz = importlib.import_module("pytz")
        return list(pytz.common_timezones), pytz.timezone
    return sorted(zoneinfo.available_timezones()), zoneinfo.ZoneInfo


def zone(name: str, library: str = "") -> Any:
    if name in ("Z", "UTC") and not library:
        return datetime.timezone.utc
    if name[:1] in "+-":
        digits = name[1:].replace(":", "").ljust(6, "0")
        seconds = int(digits[:2]) * 3600 + int(digits[2:4]) * 60 + int(digits[4:])
        return datetime.timezone(datetime.timedelta(seconds=-seconds if name[0] == "-" else seconds))
    for module, maker in (("zoneinfo", "ZoneInfo"), ("pytz", "timezone"), ("dateutil.tz", "gettz")):
        with suppress(ImportError, LookupError, ValueError, OSError):
            found = getattr(importlib.import_module(module), maker)(name) if library in ("", module) else None
            if found is not None:
                return found
    raise ValueError("the time zone {!r} is unknown here; give an offset such as +01:00".format(name))
