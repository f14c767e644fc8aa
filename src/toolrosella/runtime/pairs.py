"""The value in `key=value`, where a shell has taken away the quotes that would tell text from the rest."""

import re

from toolrosella.errors import UsageError
from toolrosella.runtime.parameter_kinds import ParameterKinds, evidence_for
from toolrosella.runtime.steps import parse_json
from toolrosella.runtime.validation import accepts
from toolrosella.toolkit.model import Json, Tool

_NUMBER = re.compile(r"([-+]?)(\d*)(\.\d*)?([eE][-+]?\d+)?")
_WORDS = {"True": "true", "TRUE": "true", "False": "false", "FALSE": "false", "None": "null", "NULL": "null"}


def value_of(tool: Tool | None, key: str, text: str) -> Json:
    """JSON where the parameter takes what that would be, so `id=1e5` stays text for one that takes only text."""
    schema = tool.input_schema.get("properties", {}).get(key, {}) if tool else {}
    evidence = evidence_for(tool, tool.renamed.get(key, key)) if tool else ParameterKinds()
    try:
        value = parse_json(_as_json(text, evidence), key)
    except UsageError:
        return text
    if isinstance(value, dict) and "$kind" in value:
        return value
    if isinstance(value, float) and evidence.heads & {"decimal", "fraction"} and "float" not in evidence.forms:
        return text  # which keeps its digits
    if evidence.kinds == {"text"} and _is_likelier_text(value, text, evidence):
        return text
    return text if not accepts(schema, value) and accepts(schema, text) else value


def _as_json(text: str, evidence: ParameterKinds) -> str:
    """People write `.5`, `5.` and `+5`. A leading zero marks a label, unless only a number will do."""
    found = _NUMBER.fullmatch(text)
    if not found or not re.search(r"\d", found[2] + (found[3] or "")):
        return _WORDS.get(text, text)
    sign, whole, fraction, exponent = found.groups("")
    if evidence.kinds and "text" not in evidence.kinds:
        whole = whole.lstrip("0")
    elif sign == "+" or fraction == ".":
        return text
    return f"{sign.lstrip('+')}{whole or 0}{fraction + '0' if fraction == '.' else fraction}{exponent}"


def _is_likelier_text(value: Json, text: str, evidence: ParameterKinds) -> bool:
    if isinstance(value, list):
        return not (value and all(isinstance(item, str) for item in value))  # `[1]` may be a pattern or a formula
    return not isinstance(value, str) and not (value is None and ("null" in evidence.forms or text == "null"))
