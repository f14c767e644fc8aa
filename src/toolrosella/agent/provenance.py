"""Which call each number of an answer came from. It matches values, so a short number can match by chance."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from toolrosella.agent.answer import Number, ToolCall
from toolrosella.runtime.values import HANDLE
from toolrosella.toolkit.model import Json

_RESULTS = ("result", "changed", "stdout", "tables")
_DESCRIPTIVE = ("handle", "type")  # keys of an object's reply that are ours, not the library's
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


@dataclass(frozen=True)
class _Written:
    text: str
    value: float
    slack: float  # half a unit in its last significant place
    percent: bool

    def stands_for(self, found: float) -> bool:
        allowed = self.slack * (1 + 1e-9) + abs(found) * 1e-12
        return any(abs(self.value - each) <= allowed for each in ((found, found * 100) if self.percent else (found,)))


def trace_numbers(answer: str, calls: Sequence[ToolCall], given: Iterable[str]) -> list[Number]:
    """Each distinct number of the answer. `given` is the text that the user brought."""
    known = {written.value for text in given for written in _numbers_in(text)}
    passed = [(call.number, set(_values(call.args))) for call in calls if "error" not in call.reply]
    # A value that a call merely hands back is still the model's own.
    produced = [
        (call.number, set(_values([call.reply.get(key) for key in _RESULTS])) - set(_values(call.args)))
        for call in calls
        if "error" not in call.reply
    ]

    def traced(written: _Written) -> Number:
        if written.value in known or (written.percent and written.value / 100 in known):
            return Number(text=written.text, origin="given")
        if number := _source(written, produced):
            return Number(text=written.text, origin="call", call=number)
        number = _source(written, passed)
        return Number(text=written.text, origin="argument" if number else "unknown", call=number)

    claims = {written.text: written for written in _numbers_in(_NOT_A_CLAIM.sub(" ", _plain(answer)))}
    return [traced(written) for written in claims.values()]


def _source(written: _Written, values_by_call: list[tuple[int, set[float]]]) -> int | None:
    """Of the calls that have it, the one with the fewest other values, and of those the latest."""
    having = [(len(values), -number) for number, values in values_by_call if any(map(written.stands_for, values))]
    return -min(having)[1] if having else None


def _values(value: Json) -> Iterator[float]:
    if isinstance(value, str):
        # The T of an ISO time would make its hour part of a word.
        yield from (each.value for each in _numbers_in(re.sub(r"(?<=\d)T(?=\d)", " ", HANDLE.sub(" ", value))))
    elif isinstance(value, dict):
        for key, item in value.items():
            if not (key in _DESCRIPTIVE and "handle" in value):
                yield from _values([key, item])
    elif isinstance(value, list):
        for item in value:
            yield from _values(item)
    elif isinstance(value, (int, float)) and not isinstance(value, bool) and abs(value) < 1e308:
        yield float(value)


def _plain(text: str) -> str:
    return _RAISED.sub(lambda raised: "^" + raised[0].translate(_LOWERED), text).replace("\u2212", "-")


def _numbers_in(text: str) -> Iterator[_Written]:
    for match in _NUMBER.finditer(_plain(text)):
        whole, decimals = match["whole"].replace(",", ""), match["decimals"] or ""
        power = int(match["power"] or 0)
        value = float(f"{match['sign'] or ''}{whole or 0}.{decimals or 0}e{power}")
        if math.isfinite(value):
            yield _Written(match[0][:_LONGEST], value, _slack(whole, decimals, power), bool(match["percent"]))


def _slack(whole: str, decimals: str, power: int) -> float:
    """A lone digit would match too much if it could be a rounding. In 1500, the zeros may be one."""
    if not decimals and not power and len(whole.lstrip("0")) < 2:
        return 0.0
    significant = len(whole.rstrip("0"))
    place = -len(decimals) if decimals else len(whole) - significant if significant > 1 else 0
    return float(f"0.5e{place + power}")
