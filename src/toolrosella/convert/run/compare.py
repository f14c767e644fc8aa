"""The one rule of equality: whether two witnesses are the same, and if not, where they part.

A witness is JSON. Three forms have a meaning of their own: `{"$text": ...}` is what a file holds or a program printed,
`hash` is a guest's summary of what was too long to send, and `{"$hash": ...}` is ours of what is too long to store.
"""

import hashlib
import math
import re
import time
from collections.abc import Collection, Iterator
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from toolrosella.text import clean
from toolrosella.toolkit.model import Json, JsonObject, Place, Witness

TEXT, HASH = "$text", "$hash"
CLOCK = re.compile(r"T?\d\d?:\d\d:\d\d(?:[.,]\d+)?Z?")
TOKEN = re.compile(rf"{CLOCK.pattern}|[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\w*|\w+|\S")
_DECIMAL = re.compile(r"(?<![\w.])[-+]?\d*\.\d{7,}(?:[eE][-+]?\d+)?(?![\w.])")
_ROUNDED_DIGITS = range(9, 18)  # fewer were rounded on purpose, and more are no float's
_STORED_BYTES = 8000
_SHOWN = 120
_ABSENT = "(absent)"
_DAY = 86_400


class Difference(NamedTuple):
    place: Place  # the keys and positions that lead to it; in a text, its line and then its token
    was: Json
    now: Json


def difference(expected: Witness, witness: Witness, result: Json, rtol: float, masked: Collection[Place] = ()) -> str:
    """Nothing if they are equal. `result` is what the client got, which shows what the codec loses."""
    if found := next(differences(expected, witness, rtol, masked), None):
        return _told(named(expected, found.place), found)
    plain = witness.plain or expected.plain
    found = next(_differences(plain[0], result, rtol, ()), None) if plain else None
    return _told("reply" + "".join(f"[{key!r}]" for key in found.place), found) if found else ""


def differences(was: Witness, now: Witness, rtol: float, masked: Collection[Place] = ()) -> Iterator[Difference]:
    masks = set(masked)
    return (each for each in _differences(parts(was), parts(now), rtol, ()) if not is_under(each.place, masks))


def parts(witness: Witness) -> JsonObject:
    return {"result": witness.value, "changed": witness.changed, "files": witness.files}


def is_under(place: Place, masks: Collection[Place]) -> bool:
    return any(place[:length] in masks for length in range(len(place) + 1))


def condensed(witness: Witness, masked: Collection[Place] = ()) -> Witness:
    """As it is stored: each long part that holds no mask becomes a hash."""
    around = {place[:length] for place in masked for length in range(len(place) + 1)}

    def short(content: Json, place: Place, is_kept: bool = False) -> Json:
        if not is_kept and place not in around:
            is_long = len(msgspec.json.encode(content)) > _STORED_BYTES
            return {HASH: _hash(content), "starts": brief(content)} if is_long else content
        if isinstance(content, dict):
            return {key: short(item, (*place, key)) for key, item in content.items()}
        return [short(item, (*place, at)) for at, item in enumerate(content)] if isinstance(content, list) else content

    changed, files = short(witness.changed, ("changed",), True), short(witness.files, ("files",), True)
    return replace(witness, value=short(witness.value, ("result",)), changed=changed, files=files)


def named(witness: Witness, place: Place) -> str:
    """A place as a reader would spell it."""
    content, words, rest = parts(witness)[str(place[0])], str(place[0]), list(place[1:])
    while rest and not isinstance(content, str):
        key = rest.pop(0)
        if key == "dict" and rest[1:2] == [1]:
            name, content = content[key][rest[0]]
            words, rest = f"{words}[{name!r}]", rest[2:]
        elif key == "items" and rest and len(content.get("names", ())) > int(rest[0]):
            words, content = f"{words}${content['names'][rest[0]]}", content[key][rest.pop(0)]
        else:
            is_silent = key in (TEXT, "attributes", "content", "fields")
            words += "" if is_silent else f"[{key}]" if isinstance(key, int) else f".{key}"
            content = content.get(key) if isinstance(content, dict) else content[key]
    is_in_lines = rest and "\n" in content
    return clean(f"line {int(rest[0]) + 1} of {words}" if is_in_lines else f"a part of {words}" if rest else words, 200)


def brief(value: Json, limit: int = _SHOWN) -> str:
    return clean(msgspec.json.encode(value).decode(), limit)


def _told(place: str, found: Difference) -> str:
    return f"{clean(place, 200)} was {brief(found.was)}, and is now {brief(found.now)}"


def _differences(was: Json, now: Json, rtol: float, place: Place) -> Iterator[Difference]:
    if isinstance(was, dict) and HASH in was:
        if was != now and was[HASH] != _hash(now):
            yield Difference(place, was["starts"], now)
    elif isinstance(was, dict) and isinstance(now, dict):
        # A hash says only that something differs, so the readable parts are looked at first.
        for key in sorted(was | now, key=lambda key: key == "hash"):
            yield from _differences(was.get(key, _ABSENT), now.get(key, _ABSENT), rtol, (*place, key))
    elif isinstance(was, list) and isinstance(now, list) and len(was) == len(now):
        for at, pair in enumerate(zip(was, now, strict=True)):
            yield from _differences(*pair, rtol, (*place, at))
    elif isinstance(was, str) and isinstance(now, str):
        if was != now:
            yield from _in_texts(was, now, rtol if place[-1:] == (TEXT,) else None, place)
    elif not _is_equal(was, now, rtol):
        yield Difference(place, was, now)


def _in_texts(was: str, now: str, rtol: float | None, place: Place) -> Iterator[Difference]:
    """With no `rtol`, the text is a value, whose numbers are spelled as its maker chose."""
    old_lines, new_lines = was.split("\n"), now.split("\n")
    if len(old_lines) != len(new_lines):
        yield Difference(place, was, now)
        return
    for line, (old, new) in enumerate(zip(old_lines, new_lines, strict=True)):
        if old == new:
            continue
        before, after = TOKEN.findall(old), TOKEN.findall(new)
        if len(before) != len(after) or before == after:
            yield Difference((*place, line), old, new)
            continue
        for at, (one, other) in enumerate(zip(before, after, strict=True)):
            if one != other and (rtol is None or not _is_same_number(one, other, rtol)):
                yield Difference((*place, line, at), one, other)


def _is_same_number(was: str, now: str, rtol: float) -> bool:
    try:
        return (_has_rounding_error(was) or _has_rounding_error(now)) and _is_equal(float(was), float(now), rtol)
    except ValueError:
        return False


def _has_rounding_error(token: str) -> bool:
    digits = re.sub(r"\D", "", token.lower().partition("e")[0]).lstrip("0")
    return len(digits) in _ROUNDED_DIGITS and _DECIMAL.fullmatch(token) is not None


def _is_equal(was: Json, now: Json, rtol: float) -> bool:
    if was == now:
        return isinstance(was, bool) == isinstance(now, bool)
    kinds = {type(was), type(now)}
    # The tolerance of a reading of the clock would be minutes.
    return float in kinds and kinds <= {int, float} and math.isclose(was, now, rel_tol=rtol) and not is_now(now)


def is_now(number: float) -> bool:
    return any(abs(number / unit - time.time()) < _DAY for unit in (1, 1000))


def _hash(content: Json) -> str:
    return hashlib.sha256(msgspec.json.encode(_rounded(content), order="sorted")).hexdigest()[:32]


def _rounded(content: Json, is_text: bool = False) -> Json:
    if isinstance(content, float):
        return float(f"{content:.8g}") + 0.0
    if isinstance(content, list):
        return [_rounded(item) for item in content]
    if isinstance(content, dict):
        return {key: _rounded(item, key == TEXT) for key, item in content.items()}
    return _DECIMAL.sub(_rounded_token, content) if is_text and isinstance(content, str) else content


def _rounded_token(found: re.Match[str]) -> str:
    return repr(_rounded(float(found[0]))) if _has_rounding_error(found[0]) else found[0]
