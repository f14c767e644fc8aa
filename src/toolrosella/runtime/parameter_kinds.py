"""What kind of JSON a parameter takes, as its forms, its example and its description show."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from toolrosella.toolkit.model import Json, JsonObject, Tool

Kind = Literal["text", "a number", "a switch", "a list", "an object"]

KINDS: dict[type, Kind] = {
    str: "text",
    int: "a number",
    float: "a number",
    bool: "a switch",
    list: "a list",
    dict: "an object",
}
_SEQUENCES = ("list", "tuple", "set", "array", "series")
_OF_FORMS: dict[str, Kind] = {kind.__name__: words for kind, words in KINDS.items()}
_OF_FORMS |= {"path": "text", **dict.fromkeys(_SEQUENCES, "a list")}
_EXACT = ("class", "enum", "expression", "decimal", "fraction")  # for which 2 is not 2.0
_MENTIONS: dict[Kind, re.Pattern[str]] = {
    "text": re.compile(r"""(?i)\b(str|string|text|name|expr|expression|symbol|anything|either)s?\b|['"]\w[^'"]*['"]"""),
    "a number": re.compile(r"(?i)\b(int|integer|float|number|numeric|index|anything|either)s?\b"),
    "a switch": re.compile(r"(?i)\b(bool|boolean|true|false)\b"),
    "a list": re.compile(r"(?i)\b(list|sequence|iterable|tuple|array|vector|anything|either)s?\b"),
}
_TUPLE_OF_FLOATS = re.compile(r"Default: \((-?\d+\.\d+(?:, -?\d+\.\d+)+)\)")
_SAMPLED = 20


@dataclass(frozen=True)
class ParameterKinds:
    forms: frozenset[str] = frozenset()
    shown: tuple[Json, ...] = ()  # what the tool's example gave
    description: str = ""
    is_integer: bool = False  # by its declaration

    @cached_property
    def heads(self) -> set[str]:
        return {form.partition(":")[0] for form in self.forms} - {"null"}

    @cached_property
    def kinds(self) -> set[Kind]:
        """Empty where nothing is settled. A default alone, such as "auto", does not show that only text will do."""
        heads = self.heads
        if not heads <= _OF_FORMS.keys() or (heads == {"str"} and not self.shown):
            return set()
        return {_OF_FORMS[head] for head in heads}

    @cached_property
    def means_floats(self) -> bool:
        if "float:declared" in self.forms:
            return True
        forms = {form.removeprefix("array:") for form in self.forms}
        return "float" in forms and "int" not in forms and self.heads.isdisjoint(_EXACT)

    def mentions(self, kind: Kind) -> bool:
        return kind in _MENTIONS and bool(_MENTIONS[kind].search(self.description))

    def of_items(self) -> "ParameterKinds":
        shown = tuple(item for value in map(_bare, self.shown) if isinstance(value, list) for item in value[:_SAMPLED])
        parts = (form.partition(":") for form in self.forms)
        forms = {detail for head, _, detail in parts if detail and head in ("list", "tuple", "set")}
        if not forms and self.forms & {"array:float", "array:int"}:
            forms = {"array", *(form.removeprefix("array:") for form in self.forms & {"array:float", "array:int"})}
        if not forms and "tuple" in self.forms and set(map(type, shown)) != {float}:
            return ParameterKinds()  # its items may be keys, which one example does not bind to a kind
        return ParameterKinds(frozenset(forms or map(_form_of, shown)), shown, self.description)

    def of_key(self, key: str) -> "ParameterKinds":
        shown = tuple(value[key] for value in self.shown if isinstance(value, dict) and key in value)
        return ParameterKinds(frozenset(map(_form_of, shown)), shown, self.description)


def evidence_for(tool: Tool, name: str) -> ParameterKinds:
    """`name` is the target's own."""
    listed_as = next((listed for listed, own in tool.renamed.items() if own == name), name)
    schema = tool.input_schema.get("properties", {}).get(listed_as, {})
    forms = tool.binding.get("takes", {}).get(name, ())
    if _is_spread(tool, name, schema):
        forms = ["list", *(f"list:{form}" for form in forms)]  # those of `*args` are its items'
    example = tool.example[-1].args if tool.example else {}
    shown = _given(example, name) or _default_floats(schema)
    return ParameterKinds(frozenset(forms), shown, schema.get("description", ""), _is_integer(schema))


def evidence_for_constructor(tool: Tool, name: str) -> ParameterKinds:
    """For a key of a `self` that is given as arguments."""
    binding = tool.binding.get("constructor", {})
    if [name, "var_positional"] in binding.get("parameters", ()):
        return ParameterKinds()
    example = tool.example[-1].args.get("self") if tool.example else None
    forms = frozenset(binding.get("takes", {}).get(name, ()))
    return ParameterKinds(forms, _given(example, name) if isinstance(example, dict) else ())


def _is_spread(tool: Tool, name: str, schema: JsonObject) -> bool:
    """R's bindings list no parameters, and only its `...` has the schema of a list whatever its forms."""
    if "parameters" in tool.binding:
        return [name, "var_positional"] in tool.binding["parameters"]
    return schema.get("type") == "array" and name in ("args", "dots")


def _given(args: JsonObject, name: str) -> tuple[Json, ...]:
    return (args[name],) if args.get(name) is not None else ()


def _default_floats(schema: JsonObject) -> tuple[Json, ...]:
    """A default such as (0.0, 1.0) shows what the items are. JSON has no tuples, so the description holds it."""
    said = _TUPLE_OF_FLOATS.search(schema.get("description", ""))
    items = list(map(float, said[1].split(","))) if said else schema.get("default")
    return (items,) if isinstance(items, list) and set(map(type, items)) == {float} else ()


def _is_integer(schema: JsonObject) -> bool:
    types = {option.get("type") for option in schema.get("anyOf", [schema])}
    return "integer" in types and "number" not in types


def _bare(value: Json) -> Json:
    return value["value"] if isinstance(value, dict) and value.get("$kind") in ("tuple", "set") else value


def _form_of(value: Json) -> str:
    if isinstance(value, dict) and ("$kind" in value or "$step" in value):
        return "list" if _bare(value) is not value else "object"
    if value in ("NaN", "Infinity", "-Infinity"):
        return "float"
    return "null" if value is None else type(value).__name__
