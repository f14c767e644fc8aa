"""Walks over JSON arguments."""

import math
import os
import re
from collections.abc import Container, Iterable, Iterator

from toolrosella.guests.protocol.values import HANDLE_PATTERN, rewrite
from toolrosella.runtime.calls import CallError
from toolrosella.toolkit.model import Json

HANDLE = re.compile(HANDLE_PATTERN)
MAX_DEPTH = 64
# Testing the types of a whole list at once is several times faster than a loop, and most long lists are flat.
_NUMBERS = {int, float, bool, type(None)}
_SCALARS = _NUMBERS | {str}
_PLAIN = _SCALARS | {list, dict}
_NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


def is_handle(value: Json) -> bool:
    return isinstance(value, str) and HANDLE.fullmatch(value) is not None


def containers(value: Json) -> Iterable[list[Json] | dict[str, Json]]:
    """Every list and object in a value, outermost first. Refuses a value that is nested too deeply."""
    if not isinstance(value, (list, dict)):
        return ()
    return (value,) if _SCALARS.issuperset(map(type, _items(value))) else _levels([value])


def _levels(level: list[Json]) -> Iterator[list[Json] | dict[str, Json]]:
    for _ in range(MAX_DEPTH + 1):
        if not level:
            return
        yield from level
        nested = (items for items in map(_items, level) if not _SCALARS.issuperset(map(type, items)))
        level = [item for items in nested for item in items if isinstance(item, (list, dict))]
    raise CallError("LimitExceeded", f"A value is nested more than {MAX_DEPTH} levels deep. Flatten it.")


def as_json(args: dict[str, Json]) -> dict[str, Json]:
    """Arguments as plain JSON. An encoder would turn NaN into null, so it and the infinities become their strings."""
    if all(_is_plain(outer) for outer in list(containers(args))):
        return args
    return {str(name): rewrite(value, _plain) for name, value in args.items()}


def _is_plain(outer: list[Json] | dict[str, Json]) -> bool:
    items = _items(outer)
    kinds = set(map(type, items))
    if not kinds <= _PLAIN or _has_other_keys(outer):
        return False
    floats = () if float not in kinds else items if len(kinds) == 1 else (x for x in items if type(x) is float)
    return all(map(math.isfinite, floats))


def _has_other_keys(value: Json) -> bool:
    return isinstance(value, dict) and not {str}.issuperset(map(type, value))


def _plain(value: Json) -> Json:
    """Besides JSON, the Python API takes tuples, paths, keys that are not text, and NumPy's numbers and arrays."""
    if _has_other_keys(value):
        return {"$kind": "dict", "value": rewrite([list(pair) for pair in value.items()], _plain)}
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else _NOT_FINITE[str(float(value))]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, tuple) or hasattr(value, "tolist"):
        return rewrite(list(value) if isinstance(value, tuple) else value.tolist(), _plain)
    if not isinstance(value, (str, int, list, dict, type(None))):
        raise CallError("InvalidArguments", f"A {type(value).__name__} is not JSON. Give a file, or a `$kind` value.")
    return value


def strings(value: Json) -> list[str]:
    """The distinct strings in a value, keys aside."""
    if isinstance(value, dict) and _NUMBERS.issuperset(map(type, value.values())):
        return []
    mixed = (items for items in map(_items, containers([value])) if not _NUMBERS.issuperset(map(type, items)))
    return list(dict.fromkeys(item for items in mixed for item in items if isinstance(item, str)))


def is_long_integer(value: Json) -> bool:
    """One that a reader of JSON in JavaScript may round."""
    return type(value) is int and abs(value) >= 2**53


def long_integers(value: Json) -> list[int]:
    found: list[int] = []
    level = [value]
    while level:
        found += filter(is_long_integer, level) if int in set(map(type, level)) else ()
        level = [item for outer in level if isinstance(outer, (list, dict)) for item in _items(outer)]
    return found


def handles_in(value: Json) -> list[str]:
    return [text for text in strings(value) if is_handle(text)]


def as_part(value: Json) -> tuple[str, str]:
    """The handle that a value names and the path into it. Both are empty for other values."""
    if isinstance(value, dict) and value.get("$kind") == "part" and isinstance(value.get("path"), str):
        return (value["value"], value["path"]) if is_handle(value.get("value")) else ("", "")
    return (value, "") if is_handle(value) else ("", "")


def parts_in(value: Json, handles: Container[str]) -> list[tuple[str, str]]:
    """The distinct uses of these handles, each with its path."""
    found: dict[tuple[str, str], None] = {}

    def note(item: Json) -> Json:
        return found.setdefault(part) if (part := as_part(item))[0] in handles else item

    rewrite(value, note)
    return list(found)


def has_kind(value: Json) -> bool:
    return any(isinstance(outer, dict) and "$kind" in outer for outer in containers(value))


def substitute(value: Json, replacements: dict[str, Json]) -> Json:
    """A copy in which each string that is a key of `replacements` is replaced."""
    return rewrite(value, lambda item: replacements.get(item, item) if isinstance(item, str) else item)


def _items(outer: list[Json] | dict[str, Json]) -> Json:
    return outer.values() if isinstance(outer, dict) else outer
