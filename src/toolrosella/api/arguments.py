"""A call's arguments as they are typed in a shell."""

import json
import re
from collections.abc import Iterator, Sequence

from toolrosella.errors import UsageError
from toolrosella.runtime.builtins import BUILT_IN
from toolrosella.runtime.catalog import tools_by_name
from toolrosella.runtime.pairs import value_of
from toolrosella.runtime.steps import parse_json
from toolrosella.runtime.validation import accepts
from toolrosella.toolkit.model import JsonObject, Tool
from toolrosella.toolkit.store import Store

_LISTED = re.compile(r"\[.*\]|[\w.+-]+(, ?[\w.+-]+)+")


def arguments_from(name: str, tool: str, pairs: Sequence[str], as_json: str | None) -> JsonObject:
    """Those of a JSON object, and of `key=value` words."""
    args = object_from(as_json, "--args")
    found = _tool(name, tool) if pairs else None
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not (key and equals):
            raise UsageError(f"{pair!r} is not an argument.", "Write it as key=value, and quote a value with spaces.")
        if key in args:
            raise UsageError(f"The argument {key!r} is given twice.", "Keep one.")
        args[key] = value_of(found, key, text)
    return args


def object_from(text: str | None, flag: str) -> JsonObject:
    if not isinstance(value := {} if text is None else parse_json(text, flag), dict):
        raise UsageError(f"{flag} must be a JSON object.", """Write it as '{"name": "value"}'.""")
    return value


def list_spellings(name: str, tool: str, args: JsonObject) -> Iterator[tuple[str, str]]:
    """The texts that may mean lists, as JSON: people write `a,b`, and a shell strips the quotes from `["a","b"]`."""
    found = _tool(name, tool)
    schemas = found.input_schema.get("properties", {}) if found else {}
    for key, text in args.items():
        is_text = isinstance(text, str) and len(text) < 200
        if is_text and (schemas.get(key, {}).get("type") == "array" or _LISTED.fullmatch(text)):
            items = [value_of(None, key, item.strip()) for item in text.strip("[]").split(",")]
            if accepts(schemas.get(key, {}), items):
                yield key, json.dumps(items)


def _tool(name: str, tool: str) -> Tool | None:
    return BUILT_IN.get(tool) or tools_by_name(Store.default().open(name).manifest).get(tool)
