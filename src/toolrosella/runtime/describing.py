"""The reply of `describe_tool`, within its length."""

from collections.abc import Iterator

import msgspec

from toolrosella.guests.protocol.values import rewrite
from toolrosella.runtime.replies import MAX_TEXT, STATUS_NOTES
from toolrosella.runtime.risk import standing_risks
from toolrosella.text import clean
from toolrosella.toolkit.model import Json, JsonObject, Tool

BRIEF = 3800  # characters; a client may add spaces
_PROSE = ("description", "documentation", "example_result")
# The longest text, and the longest example, of each try.
_LIMITS = ((9000, 9000), (3000, 3000), (1200, 1500), (600, 1500), (300, 1200), (150, 1000), (60, 700), (30, 300))


def details_of(tool: Tool, is_full: bool) -> JsonObject:
    room = MAX_TEXT - 100 if is_full else BRIEF
    whole = _whole(tool)
    if _length(whole) <= room:
        return whole
    mark = {"truncated": True} | ({} if is_full else {"more": 'Ask again with "full": true.'})
    return next(each | mark for each in _shorter(whole) if _length(each | mark) <= room)


def _whole(tool: Tool) -> JsonObject:
    description = clean(tool.description, 2000)
    details = {"name": tool.name, "target": tool.target, "description": description}
    more: JsonObject = {"input_schema": tool.input_schema, "example": msgspec.to_builtins(tool.example)}
    if tool.worker:
        notes = (STATUS_NOTES.get(tool.status), tool.reason, *tool.notes)
        documentation = clean(tool.documentation, 9000)
        more |= {
            "status": tool.status,
            "receipts": tool.tried and {"held": tool.held, "tried": tool.tried},
            "notes": [clean(note, 500) for note in notes if note],
            "risks": list(standing_risks(tool).values()),
            "example_code": tool.example_code,
            "example_result": clean(tool.example_result, 1000),
            "documentation": "" if documentation in description else documentation,
        }
    return details | {key: value for key, value in more.items() if value or key == "example"}


def _shorter(whole: JsonObject) -> Iterator[JsonObject]:
    """Prose goes first, and the names of the parameters last. An example is whole or absent."""
    for longest, longest_example in _LIMITS:
        kept = {key: value for key, value in whole.items() if not key.startswith("example") or key in _PROSE}
        kept |= {key: whole[key] for key in whole.keys() - kept.keys() if _length(whole[key]) <= longest_example}
        kept |= {key: clean(kept[key], max(longest, 200)) for key in _PROSE if key in kept}
        yield {key: kept[key] for key in whole if key in kept} | {"input_schema": _cut(whole["input_schema"], longest)}
    schema, core = whole["input_schema"], {key: kept[key] for key in whole if key in kept and key != "documentation"}
    names: JsonObject = {name: {} for name in schema.get("properties", {})}
    yield core | {"input_schema": {"type": "object", "properties": names, "required": schema.get("required", [])}}
    least = {key: clean(core[key], 250) for key in ("name", "target", "description", "status") if key in core}
    yield least | {"parameters": clean(", ".join(names), 1200)}


def _cut(schema: JsonObject, longest: int) -> Json:
    """Only descriptions: a default or a choice that was cut would be a wrong one."""

    def cut(value: Json) -> Json:
        if isinstance(value, dict) and isinstance(text := value.get("description"), str):
            return {key: rewrite(each, cut) for key, each in value.items()} | {"description": clean(text, longest)}
        return value

    return rewrite(schema, cut)


def _length(value: Json) -> int:
    return len(msgspec.json.format(msgspec.json.encode(value), indent=0).decode())
