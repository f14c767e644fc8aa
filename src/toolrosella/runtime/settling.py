"""Arguments held to the kinds that the evidence shows. Code with no annotations would take "21" times 2 for "2121"."""

import json
import re

from toolrosella.guests.protocol import records, table_forms
from toolrosella.runtime.calls import CallError
from toolrosella.runtime.parameter_kinds import KINDS, Kind, ParameterKinds, evidence_for, evidence_for_constructor
from toolrosella.runtime.values import is_handle
from toolrosella.toolkit.model import Json, JsonObject, Manifest, Tool

_NOT_FINITE = ("NaN", "Infinity", "-Infinity")
_SPELLS_A_VALUE = re.compile(r"(?i)\s*([-+]?[\d.,]+(e[-+]?\d+)?|true|false|yes|no|on|off|none|null|[\[({].*[\])}])?\s*")
_NAMES_A_FILE = re.compile(r".*(/|\.[A-Za-z])")
_OUTRIGHT = {"text": "str", "a list": "list"}
_EXACT_FLOATS = 2**53


class Settler:
    """For the tools of one manifest. Java's types and a program's parser settle their own arguments."""

    def __init__(self, manifest: Manifest) -> None:
        self._languages = {name: spec.language for name, spec in manifest.workers.items()}
        self._has_arrays = "numpy" in manifest.versions
        self._evidence: dict[tuple[str, str], ParameterKinds] = {}

    def settled(self, tool: Tool, args: JsonObject) -> JsonObject:
        language = self._languages.get(tool.worker, "java")
        if language == "java" or tool.kind == "command":
            return args
        rules = _Rules(tool.name, language == "r", self._has_arrays)
        settled = {name: rules.value(name, value, self._evidence_for(tool, name)) for name, value in args.items()}
        if isinstance(own := args.get("self"), dict) and "$kind" not in own:
            settled["self"] = {
                name: rules.value(f"self.{name}", value, evidence_for_constructor(tool, name))
                for name, value in own.items()
            }
        return settled

    def _evidence_for(self, tool: Tool, name: str) -> ParameterKinds:
        if name == "self" or name not in tool.binding.get("takes", ()):
            return ParameterKinds()
        if (tool.name, name) not in self._evidence:
            self._evidence[tool.name, name] = evidence_for(tool, name)
        return self._evidence[tool.name, name]


class _Rules:
    """In R, one value is a list of one, and every number is a float already."""

    def __init__(self, tool: str, is_r: bool, has_arrays: bool) -> None:
        self._tool, self._is_r, self._has_arrays = tool, is_r, has_arrays

    def value(self, name: str, value: Json, evidence: ParameterKinds) -> Json:
        if type(value) is float and "float" in evidence.forms and not evidence.is_integer:
            return value
        if self._is_r and (table := _as_in_examples(value, evidence)):
            return table
        if not evidence.forms or value is None or is_handle(value) or (isinstance(value, dict) and "$kind" in value):
            return value
        if isinstance(value, str):
            return self._text(name, value, evidence)
        if isinstance(value, list):
            return self._list(name, value, evidence)
        if isinstance(value, dict):
            return {key: self.value(f"{name}.{key}", item, evidence.of_key(key)) for key, item in value.items()}
        return self._switch(name, value, evidence) if isinstance(value, bool) else self._number(name, value, evidence)

    def _text(self, name: str, text: str, evidence: ParameterKinds) -> Json:
        kinds = evidence.kinds
        if not kinds or "text" in kinds or (text in _NOT_FINITE and kinds & {"a number", "a list"}):
            return text
        if evidence.heads & {"array", "series"} and _NAMES_A_FILE.match(text):
            return text
        if "a number" in evidence.of_items().kinds and "a list" in kinds and _NAMES_A_FILE.match(text):
            floats = {"dtype": "float64"} if evidence.of_items().means_floats or _is_series_of_floats(evidence) else {}
            return {"$kind": "list", "value": {"$kind": "array", "value": text, **floats}}
        is_one_of_several = self._is_r and "list:str" in evidence.forms
        if is_one_of_several or (
            evidence.mentions("text") and kinds != {"a list"} and not _SPELLS_A_VALUE.fullmatch(text)
        ):
            return text
        raise self._refusal(name, text, kinds)

    def _switch(self, name: str, value: bool, evidence: ParameterKinds) -> bool:
        if evidence.kinds == {"text"} and not evidence.mentions("a switch"):
            raise self._refusal(name, value, evidence.kinds)
        return value

    def _number(self, name: str, number: float, evidence: ParameterKinds) -> Json:
        kinds = evidence.kinds
        if kinds == {"a switch"} and number in (0, 1):
            return bool(number)
        if kinds in ({"text"}, {"a switch"}) and not evidence.mentions("a number"):
            raise self._refusal(name, number, kinds)
        if isinstance(number, float):
            return int(number) if evidence.is_integer and number.is_integer() else number
        return float(number) if evidence.means_floats and not self._is_r and abs(number) <= _EXACT_FLOATS else number

    def _list(self, name: str, items: list[Json], evidence: ParameterKinds) -> Json:
        kinds = evidence.kinds
        if (index := _measured_index(evidence)) and not any(isinstance(item, dict | list) for item in items):
            cause = f"In the authors' examples, {name} is a series whose values are labelled by {json.dumps(index)}."
            advice = 'Write {"$kind": "series", "value": [...], "index": [...]}, or with no index to number them.'
            raise CallError("InvalidArguments", f"{self._tool}: {cause} {advice}")
        if not kinds or "a list" in kinds or (evidence.mentions("a list") and kinds != {"a number"}):
            return self._items(name, items, evidence)
        if self._is_r or (kinds == {"a number"} and self._has_arrays):
            each = [self._member(f"An item of {name}", item, evidence) for item in items]
            return each if self._is_r else {"$kind": "array", "value": each}  # a list times 2 would be twice as long
        if kinds == {"a number"} and evidence.mentions("a list"):
            return items
        raise self._refusal(name, items, kinds)

    def _member(self, name: str, item: Json, evidence: ParameterKinds) -> Json:
        if isinstance(item, list):
            return [self._member(name, each, evidence) for each in item]
        return self.value(name, item, evidence)

    def _items(self, name: str, items: list[Json], evidence: ParameterKinds) -> list[Json]:
        inner, types = evidence.of_items(), set(map(type, items))
        if types == {int} and not self._is_r and _is_series_of_floats(evidence):
            inner = ParameterKinds(frozenset({"float"}))
        if types <= {int, float} and "a number" in inner.kinds and not (int in types and inner.means_floats):
            return items  # most long lists are so
        name = name if name.startswith("An item of ") else f"An item of {name}"
        return [self.value(name, item, inner) for item in items]

    def _refusal(self, name: str, value: Json, kinds: set[Kind]) -> CallError:
        given, wanted = KINDS[type(value)], " or ".join(sorted(kinds)).replace("a switch", "true or false")
        shown = json.dumps(value, ensure_ascii=False)
        shown = shown if len(shown) <= 80 else shown[:77] + "..."
        kind = _OUTRIGHT.get(given, type(value).__name__)
        escape = f' If you do mean {given}, write {{"$kind": "{kind}", "value": ...}}.' if kind != "bool" else ""
        subject = name if name.startswith("An item of ") else f"The parameter {name!r}"
        return CallError("InvalidArguments", f"{self._tool}: {subject} takes {wanted}, and {shown} is {given}.{escape}")


def _is_series_of_floats(evidence: ParameterKinds) -> bool:
    """Authors write [0, 0.5, 1] for floats. Two or three mixed numbers in a tuple may each have their own meaning."""
    shown = evidence.shown[0] if evidence.shown else None
    return "list" in evidence.forms and isinstance(shown, list) and set(map(type, shown)) == {int, float}


def _as_in_examples(value: Json, evidence: ParameterKinds) -> JsonObject | None:
    """A table that is given to R as JSON, with the row names and dates that the authors' have."""
    if not isinstance(value, list | dict) or "table" not in evidence.heads:
        return None
    spec = value if isinstance(value, dict) and "$kind" in value else {"$kind": "table", "value": value}
    could_be_a_list = isinstance(value, dict) and spec is not value and evidence.heads & {"dict", "series"}
    if spec["$kind"] != "table" or "value" not in spec or could_be_a_list:
        return None
    return records.spelled_out(spec, sorted(evidence.forms))


def _measured_index(evidence: ParameterKinds) -> str:
    """The name of the numbers, such as times or depths, that label the only kind of sequence that a parameter takes."""
    if evidence.heads != {"series"}:
        return ""
    levels = table_forms.likeness(sorted(evidence.forms), "series").levels
    measured = (
        name for name, kind in levels if kind in ("int", "float") and name and not table_forms.names_labels(name)
    )
    return next(measured, "")
