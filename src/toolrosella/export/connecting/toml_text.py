"""Changing one member of a TOML text. Each change is read back, to prove that nothing else has moved."""

import tomllib
from collections.abc import Sequence
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable, Table

from toolrosella.toolkit.model import Json


def get(text: str, path: Sequence[str]) -> Json:
    """The value at `path`, or None. Like the others here, it raises ValueError for a text that it cannot edit."""
    return _parent(tomllib.loads(text), path).get(path[-1])


def put(text: str, path: Sequence[str], value: Json) -> str:
    return _changed(text, path, value)


def delete(text: str, path: Sequence[str]) -> str:
    return _changed(text, path, None)


def _changed(text: str, path: Sequence[str], value: Json) -> str:
    expected = tomllib.loads(text, parse_float=str)
    try:
        document = tomlkit.parse(text)
        for data in (expected, document):
            if value is None:
                del _parent(data, path)[path[-1]]
            else:
                _set(data, path, value)
        changed = tomlkit.dumps(document)
    except TOMLKitError as error:
        raise ValueError(str(error)) from None
    if value is None:
        changed = _with_closing_comments(changed, text, path)
    if _pruned(tomllib.loads(changed, parse_float=str)) != _pruned(expected):
        raise ValueError("its layout would not survive the change")
    return changed


def _set(data: Any, path: Sequence[str], value: Json) -> None:
    """As one assignment at the deepest table that exists."""
    while len(path) > 1 and path[0] in data:
        data, path = data[path[0]], path[1:]
    for key in reversed(path[1:]):
        value = {key: value}
    if isinstance(data, InlineTable) and isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update(value)
        value = table
    data[path[0]] = value


def _with_closing_comments(changed: str, text: str, path: Sequence[str]) -> str:
    """tomlkit counts the comments above a table as part of the table before it, and deletes them with that one."""
    entry = _parent(tomlkit.parse(text), path)[path[-1]]
    body = entry.as_string() if isinstance(entry, Table) else ""
    lines = body.splitlines(keepends=True)
    last = max((number for number, line in enumerate(lines) if line.strip()[:1] not in ("", "#")), default=-1)
    comments = "".join(lines[last + 1 :])
    if not comments.strip():
        return changed if changed.endswith(text[-80:]) else changed.rstrip("\n") + "\n" * bool(changed.strip())
    rest = text.partition(body)[2]
    return changed.removesuffix(rest) + comments.lstrip("\n") + rest if changed.endswith(rest) else changed + comments


def _parent(data: Any, path: Sequence[str]) -> Any:
    for key in path[:-1]:
        data = data.get(key, {})
        if not isinstance(data, dict):
            raise ValueError(f"{key} should be a table")
    return data


def _pruned(data: Json) -> Json:
    """A table that is only implied goes with its last member."""
    if not isinstance(data, dict):
        return data
    return {key: kept for key, value in data.items() if (kept := _pruned(value)) != {}}
