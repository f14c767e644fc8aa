"""Numbers, dates and times of day, as people write them."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from toolrosella.runtime.values import HANDLE
from toolrosella.toolkit.model import Json

_NUMBER = re.compile(
    r"(?<![\w.])(?P<sign>(?<![)%\]-])-)?(?P<whole>[1-9]\d{0,2}(?:,\d{3})+(?!\d)|\d+|(?=\.\d))(?:\.(?P<decimals>\d+))?"
    r"(?:(?:[eE]|\s*(?:[x\u00d7*\u00b7]|\\times|\\cdot)\s*10(?:\^|\*\*)[{(]?)(?P<power>[-+]?\d{1,3})[})]?)?"
    r"(?P<percent>\s?\\?%|\s+per\s?cent\b)?",
    re.ASCII,
)
_RAISED = re.compile("[\u207b\u207a\u2070\u00b9\u00b2\u00b3\u2074-\u2079]+")
_LOWERED = str.maketrans("\u207b\u207a\u2070\u00b9\u00b2\u00b3\u2074\u2075\u2076\u2077\u2078\u2079", "-+0123456789")
_NOT_A_CLAIM = re.compile(
    r"^[ \t#*]*(?:step\s+)?\d{1,2}[.):](?=\**[ \t]+\S)"  # the mark of a list item
    rf"|{HANDLE.pattern}|\b[a-z]{{2,8}}://\S+|(?<![\w.)])/[\w.-]+/[\w./-]+"  # a handle, a link, a path
    r"|(?<=[a-z])(?:\^|\*\*)[{(]?-?\d\b(?!\.\d)",  # the power of a unit
    re.IGNORECASE | re.MULTILINE,
)
_LONGEST = 40
_MONTHS = ["", "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?P<month>{'|'.join(_MONTHS[1:])})[a-z]*\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>\d{4})(?!\d)"
_DATES = [
    re.compile(rf"\b{pattern}", re.IGNORECASE)
    for pattern in (
        r"(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?!\d)T?",
        rf"{_DAY} {_MONTH},? {_YEAR}",
        rf"{_MONTH} {_DAY},? {_YEAR}",
    )
]
_CLOCK = re.compile(r"(?<![\d:.])(\d\d?):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(?![\d:])")


@dataclass(frozen=True)
class Written:
    text: str
    value: float
    slack: float  # half a unit in its last significant place
    percent: bool = False
    kind: str = "number"  # or date, or time

    @property
    def is_small(self) -> bool:
        """Then many a result has it by chance."""
        return self.text.lstrip("-").isdecimal() and abs(self.value) < 100

    def stands_for(self, other: "Written") -> bool:
        found = other.value
        if self.kind != other.kind:
            return False
        allowed = self.slack * (1 + 1e-9) + abs(found) * 1e-12
        return any(abs(self.value - each) <= allowed for each in ((found, found * 100) if self.percent else (found,)))


def claims_in(answer: str) -> Iterator[tuple[Written, str]]:
    """Each with its sentence. A date or a time counts as one."""
    for sentence in re.split(r"\n|(?<=[a-z)][.;]) ", _NOT_A_CLAIM.sub(" ", _plain(answer))):
        moments = list(_moments_in(sentence))
        rest = sentence
        for moment in moments:
            rest = rest.replace(moment.text, " ")
        yield from ((written, sentence) for written in (*moments, *_numbers_in(rest)))


def all_in(text: str) -> Iterator[Written]:
    """Dates and times both whole and in their parts."""
    text = re.sub(r"(?<=\d)T(?=\d)", " ", HANDLE.sub(" ", text))
    yield from _moments_in(text)
    yield from _numbers_in(text)


def spelled_out(parts: list[Json]) -> Iterator[Written]:
    """The date and time of a list such as (year, month, day, hour, minute, second)."""
    match parts:
        case [int(year), int(month), int(day), *rest] if 0 < month <= 12 and 0 < day <= 31 and len(rest) <= 6:
            yield from _moments_in(f"{year}-{month}-{day}")
            match rest:
                case [int(hour), int(minute), int(second) | float(second), *_]:
                    yield from _moments_in(f"{hour}:{minute:02}:{second:09.6f}")


def _moments_in(text: str) -> Iterator[Written]:
    for date in (found for pattern in _DATES for found in pattern.finditer(text)):
        month = date["month"].lower()
        number = int(month) if month.isdecimal() else _MONTHS.index(month)
        yield Written(date[0], int(date["year"]) * 10_000 + number * 100 + int(date["day"]), 0, kind="date")
    for clock in _CLOCK.finditer(text):
        seconds = int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3] or 0)
        # A time is cut short as often as it is rounded.
        yield Written(clock[0], seconds, 0.99 if clock[3] else 59, kind="time")


def _plain(text: str) -> str:
    return _RAISED.sub(lambda raised: "^" + raised[0].translate(_LOWERED), text).replace("\u2212", "-")


def _numbers_in(text: str) -> Iterator[Written]:
    for match in _NUMBER.finditer(_plain(text)):
        whole, decimals = match["whole"].replace(",", ""), match["decimals"] or ""
        power = int(match["power"] or 0)
        value = float(f"{match['sign'] or ''}{whole or 0}.{decimals or 0}e{power}")
        if math.isfinite(value):
            yield Written(match[0][:_LONGEST], value, _slack(whole, decimals, power), bool(match["percent"]))


def _slack(whole: str, decimals: str, power: int) -> float:
    """A lone digit would match too much if it could be a rounding. In 1500, the zeros may be one."""
    if not decimals and not power and len(whole.lstrip("0")) < 2:
        return 0.0
    significant = len(whole.rstrip("0"))
    place = -len(decimals) if decimals else len(whole) - significant if significant > 1 else 0
    return float(f"0.5e{place + power}")
