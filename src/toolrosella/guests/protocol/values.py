"""Values as JSON: handles, numbers that are not finite, and `{"$kind": ..., "value": ...}`."""

import re
from typing import Any, Callable, Dict, List

Json = Any
Spec = Dict[str, Any]
HANDLE_PATTERN = "obj_[0-9a-f]{32}"
HANDLE = re.compile(HANDLE_PATTERN + r"\Z")
HANDLE_SCHEMA = {"type": "string", "pattern": "^" + HANDLE_PATTERN + "$"}
NOT_FINITE = {"NaN": float("nan"), "Infinity": float("inf"), "-Infinity": float("-inf")}


def tagged(kind: str, value: Json, **more: Json) -> Spec:
    """Keys whose value is None are left out."""
    spec = {"$kind": kind, "value": value}
    spec.update((key, item) for key, item in more.items() if item is not None)
    return spec


def is_tagged(value: Json) -> bool:
    return type(value) is dict and "$kind" in value


def is_reference(value: Json) -> bool:
    """Whether it stands for a value, and is not plain JSON."""
    return is_tagged(value) or (type(value) is str and HANDLE.match(value) is not None)


def is_words(values: List[Json]) -> bool:
    """Among other words, "NaN" is a word too."""
    is_text = all(type(item) is str for item in values)
    return is_text and any(item not in NOT_FINITE and not HANDLE.match(item) for item in values)


def rewrite(value: Json, change: Callable[[Json], Json]) -> Json:
    """A copy with `change` applied, outermost first. What it replaces is not entered."""
    changed = change(value)
    if changed is not value:
        return changed
    if isinstance(value, list):
        return [rewrite(item, change) for item in value]
    if isinstance(value, dict):
        return {key: rewrite(item, change) for key, item in value.items()}
    return value


def are_records(value: Json) -> bool:
    """Whether it is a list of plain objects, a row each."""
    return isinstance(value, list) and bool(value) and all(map(_is_record, value))


def _is_record(row: Json) -> bool:
    return type(row) is dict and "$kind" not in row and "$step" not in row


def by_column(rows: List[Dict[str, Any]]) -> Dict[str, List[Any]]:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


def is_file_name(value: Json) -> bool:
    return isinstance(value, str) and not is_reference(value)
