"""What was blanked: the time, addresses and the places of files."""

import datetime
import re
import time

from ..places import with_last_names

NOW = "<now>"
_RECENT_SECONDS = 3600
_ADDRESS = re.compile(r"(?<=at )(?:0x[0-9a-fA-F]{6,16}|[57][0-9a-f]{11}\b)")
_CLOCK = r"(?:[T ,_]*\d\d?:\d\d(?::\d\d(?:\.\d+)?)?)?"
_DAY_FORMATS = ("%Y-%m-%d", "%Y/%m/%d", "%a, %d %b %Y", "%a %b %d", "%d-%b-%Y", "%d/%m/%Y", "%m/%d/%Y")
_STOPWATCH = re.compile(
    r"(?i)elapsed|^(run|wall|cpu|fit|score|solve|setup|exec|execution|compute|computation|training)_?time$"
)
_LONGEST_MASKED = 200_000


def is_stopwatch(name: object) -> bool:
    return isinstance(name, str) and _STOPWATCH.search(name) is not None


def is_now(value: object) -> bool:
    if isinstance(value, datetime.datetime):
        naive = value.replace(tzinfo=None)
        clocks = (datetime.datetime.now(), datetime.datetime(*time.gmtime()[:6]))
        return any(abs((naive - clock).total_seconds()) < _RECENT_SECONDS for clock in clocks)
    return isinstance(value, float) and value > 1e9 and abs(value - time.time()) < _RECENT_SECONDS


def masked(text: str) -> str:
    if len(text) < 3 or len(text) > _LONGEST_MASKED:
        return text
    if "/" in text:
        text = with_last_names(text)
    if "at " in text:
        text = _ADDRESS.sub("0x", text)
    return _without_today(text) if len(text) >= 8 and time.strftime("%Y") in text else text


def _without_today(text: str) -> str:
    days = "|".join(re.escape(time.strftime(form)) for form in _DAY_FORMATS)
    return re.sub("(?:{}){}".format(days, _CLOCK), NOW, text)
