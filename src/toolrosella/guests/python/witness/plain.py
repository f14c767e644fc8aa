"""What a client must get for a small, ordinary result. Written apart from the codec, as a check on it."""

import math
import sys
from typing import Any, List

from . import places

MAX_LEAVES = 100
MAX_TEXT = 1000


class _NotPlain(Exception):
    pass


def expected_reply(result: Any) -> List[Any]:
    """The reply's `result` in a list, or an empty list where this check has nothing to say."""
    try:
        return [_plain(result, [])]
    except (_NotPlain, RecursionError):
        return []


def _plain(value: Any, leaves: List[None]) -> Any:
    leaves.append(None)
    value = _from_numpy(value)
    kind = type(value)
    if len(leaves) > MAX_LEAVES:
        raise _NotPlain
    if kind in (list, tuple):
        return [_plain(item, leaves) for item in value]
    if kind is dict and all(map(_is_plain_key, value)):
        return {_plain(key, leaves): _plain(item, leaves) for key, item in value.items()}
    if kind is float:
        return value if math.isfinite(value) else {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}[repr(value)]
    if kind is str and len(value) <= MAX_TEXT and places.portable(value).encode("utf-8", "replace").decode() == value:
        return value
    if value is None or kind is bool or (kind is int and abs(value) < 2**53):
        return value
    raise _NotPlain


def _is_plain_key(key: Any) -> bool:
    return type(key) is str and not key.startswith("$")


def _from_numpy(value: Any) -> Any:
    numpy = sys.modules.get("numpy")
    if numpy and (type(value) is numpy.ndarray or isinstance(value, numpy.generic)):
        is_exact = value.dtype.kind in "biu" or value.dtype == "float64"
        return value.tolist() if is_exact and value.size <= MAX_LEAVES else value
    return value
