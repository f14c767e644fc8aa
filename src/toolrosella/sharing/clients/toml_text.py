"""Changing one member of a TOML text. Each change is read back, to prove that nothing else has moved.

tomlkit takes the comments above a table for part of the table before it, and would move or delete them. So whole
tables are added and removed as text, and tomlkit does the rest.
"""

import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from toolrosella.toolkit.model import Json


def get(text: str, path: Sequence[str]) -> Json:
    """The value at `path`, or None. Like the others here, it raises ValueError for a text that it cannot edit."""
    return _parent(tomllib.loads(text), path).get(path[-1])


def put(text: str, path: Sequence[str], value: Json) -> str:
    gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
    return _changed(text, path, value, text + gap + tomlkit.dumps(_nested(path, value)))


def delete(text: str, path: Sequence[str]) -> str:
    header = r"[ \t]*\.[ \t]*".join(f"""["']?{re.escape(key)}["']?""" for key in path)
    aside = r"(?:[ \t]*(?:#.*)?\n)*"  # blank lines and comments count only if more of the table follows
    table = rf"(?m)(?:^\n)?^[ \t]*\[[ \t]*{header}[ \t]*[.\]].*\n?(?:{aside}[ \t]*[^\[#\s].*\n?)*"
    return _changed(text, path, None, re.sub(table, "", text))


def _changed(text: str, path: Sequence[str], value: Json, as_text: str) -> str:
    expected = tomllib.loads(text, parse_float=str)
    _change(expected, path, value)
    if _reads_as(as_text, expected):
        return as_text
    with suppress(TOMLKitError):
        _change(document := tomlkit.parse(text), path, value)
        if _reads_as(changed := tomlkit.dumps(document), expected):
            return changed
    raise ValueError("its layout would not survive the change")


def _change(data: Any, path: Sequence[str], value: Json) -> None:
    """None deletes. Anything else is one assignment, at the deepest table that exists."""
    while len(path) > 1 and path[0] in data:
        data, path = data[path[0]], path[1:]
    value = _nested(path[1:], value)
    if value is None:
        del data[path[0]]
    elif isinstance(data, InlineTable) and isinstance(value, dict):
        (table := tomlkit.inline_table()).update(value)
        data[path[0]] = table
    else:
        data[path[0]] = value


def _nested(path: Sequence[str], value: Json) -> Json:
    return {path[0]: _nested(path[1:], value)} if path else value


def _parent(data: Any, path: Sequence[str]) -> Any:
    for key in path[:-1]:
        data = data.get(key, {})
        if not isinstance(data, dict):
            raise ValueError(f"{key} should be a table")
    return data


def _reads_as(text: str, expected: Json) -> bool:
    try:
        return bool(_pruned(tomllib.loads(text, parse_float=str)) == _pruned(expected))
    except tomllib.TOMLDecodeError:
        return False


def _pruned(data: Json) -> Json:
    """A table that is only implied goes with its last member."""
    if not isinstance(data, dict):
        return data
    return {key: kept for key, value in data.items() if (kept := _pruned(value)) != {}}
