"""What the host makes of a witness as it arrives, alike for every language."""

import re
import time

import msgspec
from msgspec.structs import replace

from toolrosella.toolkit.model import EDITION, Json, JsonObject, Witness

TODAY = "<today>"
_DAY_FORMATS = ("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%a, %d %b %Y", "%a %b %d", "%a %b %e", "%d-%b-%Y", "%d/%m/%Y")
_RECENT_MINUTES = 15
_SENTINELS = (-1, -99, -999, -9999)
_COMPLAINT = re.compile(
    r"(?im)^\W*(error|fatal|failed|failure|invalid|usage)\b(?!\W*[-+]?\.?\d)"
    r"|\berror:(?!\s*[-+]?\.?\d)|\b(cannot|can not|could not|unable to|failed to|not found|does not exist|no such)\b"
)
_WARNING = re.compile(r"(?i)\W*warning")
_FAILURE_TEXT = re.compile(r"(?i)\W*(\w*error|fatal|failed|failure|invalid|unknown|not found|n/a)\b(?!\W*[-+]?\.?\d)")


def received(witness: Witness) -> Witness:
    """With the day of the run as a word, which a later run's own day equals, and void if it only reports a failure."""
    if witness.edition < EDITION:
        return replace(witness, printed="")
    witness = replace(witness, void=_why_failure(witness) or witness.void, printed="")
    content = [witness.value, witness.changed, witness.files]
    days = {time.strftime(form, now) for form in _DAY_FORMATS for now in (time.localtime(), time.gmtime())}
    encoded = msgspec.json.encode(content).decode()
    if present := [re.escape(day) for day in days if day in encoded]:
        day = re.compile(rf"(?<![\d.])(?:{'|'.join(present)})(?:[T ,_]+(?:{_last_minutes()})(?!:?\d))?")
        value, changed, files = _without(day, content)
        return replace(witness, value=value, changed=changed, files=files)
    return witness


def is_only_the_day(witness: Witness) -> bool:
    value = witness.value.get("value") if isinstance(witness.value, dict) else _single(witness.value)
    return value == TODAY and not witness.changed and not witness.files


def _last_minutes() -> str:
    """Two runs cannot show that a clock with no seconds moves."""
    moments = (time.time() - 60 * minute for minute in range(_RECENT_MINUTES))
    return "|".join({time.strftime("%H:%M", zone(at)) for at in moments for zone in (time.localtime, time.gmtime)})


def _without(day: re.Pattern[str], content: Json) -> Json:
    if isinstance(content, list):
        return [_without(day, item) for item in content]
    if isinstance(content, dict):
        return {day.sub(TODAY, key): _without(day, item) for key, item in content.items()}
    return day.sub(TODAY, content) if isinstance(content, str) else content


def _why_failure(witness: Witness) -> str:
    if witness.files or witness.changed.keys() - {"stdout"}:
        return ""
    value = _single(witness.value)
    is_trivial = value is None or isinstance(value, int | str) or value == 0
    if is_trivial and (_COMPLAINT.search(witness.printed) or (witness.changed and _WARNING.match(witness.printed))):
        return "it printed an error message"
    return "it returned a failure value" if _is_failure(value) else ""


def _is_failure(value: Json) -> bool:
    if isinstance(value, int | float):
        return value in _SENTINELS
    if isinstance(value, str):
        return _FAILURE_TEXT.match(value) is not None
    match value:
        case {"tuple": [False | None, str(message)]}:
            return bool(message)
    fields = _fields(value)
    status, error = fields.get("status"), fields.get("error")
    has_error = (isinstance(error, str) and bool(error)) or (isinstance(status, str) and _is_failure(status))
    return has_error or any(fields.get(key) is False for key in ("success", "ok"))


def _fields(value: Json) -> JsonObject:
    """Of a dictionary, a named list or a map."""
    match value:
        case {"names": list(names), "items": list(items)}:
            pairs = [[name, _single(item)] for name, item in zip(names, items, strict=False)]
        case {"dict": list(pairs)} | list(pairs):
            pass
        case _:
            return {}
    return {
        pair[0]: pair[1] for pair in pairs if isinstance(pair, list) and len(pair) == 2 and isinstance(pair[0], str)
    }


def _single(value: Json) -> Json:
    """R has vectors of one where other languages have a single value."""
    return value[0] if isinstance(value, list) and len(value) == 1 and not isinstance(value[0], list) else value
