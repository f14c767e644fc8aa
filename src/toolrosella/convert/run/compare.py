"""Whether a replay gave what the direct call gave, and if not, where they part."""

import math

import msgspec

from toolrosella.toolkit.model import Json, Witness
from toolrosella.toolkit.text import clean

_SHOWN = 120
_ABSENT = "(absent)"


def difference(expected: Witness, witness: Witness, result: Json, rtol: float) -> str:
    """Nothing if they are equal. `result` is what the client got, which shows what the codec loses."""
    pairs = {
        "result": (expected.value, witness.value),
        "changed": (expected.changed, witness.changed),
        "files": (expected.files, witness.files),
        "reply": (expected.plain, [result] if expected.plain else []),
    }
    return next(filter(None, (_difference(was, now, rtol, place) for place, (was, now) in pairs.items())), "")


def brief(value: Json, limit: int = _SHOWN) -> str:
    return clean(msgspec.json.encode(value).decode(), limit)


def _difference(was: Json, now: Json, rtol: float, place: str) -> str:
    if (names := _keys_of(was)) and names == _keys_of(now):
        members = zip(names, was["dict"], now["dict"], strict=True)
        return next(filter(None, (_difference(a[1], b[1], rtol, f"{place}[{key!r}]") for key, a, b in members)), "")
    if isinstance(was, dict) and isinstance(now, dict):
        # A hash says only that something differs, so the readable parts are looked at first.
        keys = sorted(was.keys() | now.keys(), key=lambda key: (key == "hash", key))
        inside = (_difference(was.get(key, _ABSENT), now.get(key, _ABSENT), rtol, f"{place}.{key}") for key in keys)
        return next(filter(None, inside), "")
    if isinstance(was, list) and isinstance(now, list) and len(was) == len(now):
        inside = (_difference(a, b, rtol, f"{place}[{at}]") for at, (a, b) in enumerate(zip(was, now, strict=True)))
        return next(filter(None, inside), "")
    return "" if _is_equal(was, now, rtol) else f"{clean(place, 200)} was {brief(was)}, and is now {brief(now)}"


def _keys_of(digest: Json) -> list[str]:
    """If it is the digest of a plain dictionary with text keys."""
    pairs = digest.get("dict") if isinstance(digest, dict) and len(digest) == 1 else None
    if not isinstance(pairs, list):
        return []
    is_named = all(isinstance(pair, list) and len(pair) == 2 and isinstance(pair[0], str) for pair in pairs)
    return [pair[0] for pair in pairs] if is_named else []


def _is_equal(was: Json, now: Json, rtol: float) -> bool:
    kinds = {type(was), type(now)}
    if float in kinds and kinds <= {int, float}:
        return math.isclose(was, now, rel_tol=rtol)
    return len(kinds) == 1 and bool(was == now)
