"""A tool's schema as clients are sent it. The server alone judges arguments, by the stored schema.

Gemini CLI and VS Code check a call against the listed schema, and VS Code also converts each value to the first type
that can take it: null to 0, "007" to 7. So a parameter lists its types for the model, and then admits anything, as
handles and `$kind` values require. Their validator, Ajv, leaves alone a union that has such a branch.
"""

import json

from toolrosella.toolkit.model import JsonObject, Tool

_ANNOTATIONS = ("description", "default")
# Codex takes a parameter with no type for text, or drops its description.
_ANY: list[JsonObject] = [
    {"type": "number"},
    {"type": "string"},
    {"type": "boolean"},
    {"type": "array", "items": {}},
    {"type": "object"},
]
# Codex, and VS Code for some models, drop these keywords, so the description repeats them.
_IN_WORDS = {
    "minimum": "At least {}.",
    "maximum": "At most {}.",
    "maxItems": "At most {} items.",
    "default": "Default: {}.",
}


def listed_schema(tool: Tool) -> JsonObject:
    schema = dict(tool.input_schema)
    schema["properties"] = {name: _parameter(each) for name, each in schema.get("properties", {}).items()}
    if tool.renamed:  # a parameter may also come under the target's own spelling
        schema.pop("additionalProperties", None)
    return schema


def _parameter(schema: JsonObject) -> JsonObject:
    rules = {key: value for key, value in schema.items() if key not in _ANNOTATIONS}
    options = [option for option in rules.get("anyOf", [rules]) if option]
    listed: JsonObject = {"anyOf": [*(options or _ANY), {}]}
    listed |= {key: schema[key] for key in _ANNOTATIONS if key in schema}
    said = [
        words.format(json.dumps(schema[key], ensure_ascii=False)) for key, words in _IN_WORDS.items() if key in schema
    ]
    if said:
        listed["description"] = " ".join([schema.get("description", ""), *said]).strip()
    return listed
