"""What the evidence says each text of a call is: a file to read, one to write, or a mere word."""

import re

from toolrosella.runtime.builtins import INSPECT, RUN_CODE
from toolrosella.runtime.code import texts_in
from toolrosella.runtime.staging import Use
from toolrosella.runtime.values import containers, is_handle, strings
from toolrosella.toolkit.model import Json, JsonObject, Tool

_KINDS_OF_FILES = ("array", "series", "table", "columns", "text", "image", "dataset", "stored")
_ROLES_OF_FILES = ("input", "placed", "source")
_LIKE_A_FILE = re.compile(r"\w/|\w\.[A-Za-z]")
_FOR_A_PLACE = re.compile(r"(?i)dir|folder|path|root|file|glob")


def uses_of(tool: Tool, args: JsonObject) -> dict[str, Use]:
    """A text that is given twice takes the surer use. Handles are left out."""
    uses: dict[str, Use] = {}
    if tool is RUN_CODE:
        uses, args = dict.fromkeys(texts_in(args["code"]), "unknown"), {"inputs": args.get("inputs")}
    for name, value in args.items():
        if not (isinstance(value, (str, list, dict)) and (texts := strings(value))):
            continue
        use = _use_of(tool, name)
        if use in ("unknown", "word") and value in (".", "./", "*") and _FOR_A_PLACE.search(name):
            use = "input"
        found = dict.fromkeys(texts, use if use != "word" or isinstance(value, str) else "unknown")
        for text, each in (found | _by_kind(value) if use in ("unknown", "word", "input") else found).items():
            uses[text] = surer(uses.get(text, each), each)
    return {text: use for text, use in uses.items() if not is_handle(text)}


def defaults_of(tool: Tool, args: JsonObject) -> list[str]:
    """The names of files to read that the omitted parameters have for defaults."""
    schemas = tool.input_schema.get("properties", {})
    omitted = ((tool.renamed.get(name, name), schema.get("default")) for name, schema in schemas.items())
    texts = (
        text
        for name, text in omitted
        if isinstance(text, str) and name not in args and name not in tool.effects.outputs
    )
    return [text for text in texts if _LIKE_A_FILE.search(text) and "\0" not in text]


def may_write(tool: Tool, uses: dict[str, Use]) -> bool:
    is_unknown = (bool(tool.worker) or tool is RUN_CODE) and (tool.effects.writes or not tool.effects.observed)
    return is_unknown or any(use in ("output", "target") for use in uses.values())


def _use_of(tool: Tool, name: str) -> Use:
    if tool is INSPECT:
        return "target" if name == "save" else "word"
    if name in tool.effects.outputs:
        return "output"
    if any(each["name"] == name and each.get("role") in _ROLES_OF_FILES for each in tool.binding.get("arguments", ())):
        return "input"
    forms = {form.removeprefix("list:").partition(":")[0] for form in tool.binding.get("takes", {}).get(name, ())}
    if "str" in forms:
        return "unknown" if forms & {"path", "file"} else "word"
    return "input" if forms & {"path", "file"} else "unknown"


def _by_kind(value: Json) -> dict[str, Use]:
    """In a `$kind` value, only `value` can be a file."""
    found: dict[str, Use] = {}
    for outer in containers(value):
        if isinstance(outer, dict) and "$kind" in outer:
            found |= {item: "word" for key, item in outer.items() if isinstance(item, str) and key != "value"}
            if isinstance(outer.get("value"), str) and outer["$kind"] in _KINDS_OF_FILES:
                found[outer["value"]] = "input"
    return found


def surer(one: Use, other: Use) -> Use:
    if one != other and "target" in (one, other):
        return "output"  # it is read first
    return max(one, other, key=("word", "unknown", "input", "output", "target").index)
