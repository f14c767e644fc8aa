"""Input schemas. They say what is known of each parameter, and refuse only what its authors have ruled out."""

import re
from collections.abc import Iterable

from toolrosella.convert.generate.forms import UNKNOWN, Takes, form_of
from toolrosella.convert.generate.matching import Subject
from toolrosella.convert.generate.names import parameter_names
from toolrosella.convert.generate.wording import class_name, one_line, sentence
from toolrosella.evidence.model import Sample
from toolrosella.guests.protocol.forms import CONVERTED
from toolrosella.guests.protocol.values import HANDLE_SCHEMA
from toolrosella.text import clean
from toolrosella.toolkit.findings import Parameter
from toolrosella.toolkit.model import Json, JsonObject

MAX_DESCRIPTION = 400
MOST_CHOICES = 100
MOST_SEEN_KEYWORDS = 12
_MOST_OPTIONS_NAMED = 6

_PLAIN = {"null": "null", "bool": "boolean", "int": "integer", "float": "number", "str": "string"}
_PLAIN |= {"list": "array", "dict": "object", "path": "string"}
_OBVIOUS_TYPE = re.compile(r"(?i)(?:(?:float|int|integer|str|string|bool|boolean|number|none|or|optional)\b\W*)*")
_OTHER_VALUES = re.compile(r"(?i)\b(str|string|text|name|expr|expression|symbol|object|any|anything|dict|either)s?\b")
_UNIT = re.compile(r"Quantity\[([^\]]{1,40})\]")


def input_schema(
    subject: Subject, takes: Takes, samples: list[Sample], constructor: Subject | None
) -> tuple[JsonObject, dict[str, str]]:
    """The schema, and the names in it that are not the target's own."""
    symbol = subject.symbol
    given = _given(samples)
    parameters = [each for each in symbol.parameters if each.kind != "var_keyword"]
    catch_all = next((each for each in symbol.parameters if each.kind == "var_keyword"), None)
    if catch_all:
        known = {"self", *(each.name for each in parameters)}
        keywords = [name for name in given if name not in known and name.isidentifier()]
        parameters += [Parameter(name=name, kind="keyword") for name in keywords[:MOST_SEEN_KEYWORDS]]
    properties = {each.name: _property(each, takes.get(each.name, []), given.get(each.name, [])) for each in parameters}
    # A call that ran without an argument outweighs the signature: R's may be missing, and decorators supply some.
    ran = [sample.steps[-1].args for sample in samples if sample.steps and sample.expected]
    required = [each.name for each in parameters if each.required and all(each.name in args for args in ran)]
    if symbol.kind == "method":
        properties = {"self": {}} | properties | {"self": _self(subject, constructor)}
        required = list(dict.fromkeys(["self", *required])) if symbol.needs_self else required
    names = parameter_names(list(properties))
    schema: JsonObject = {"type": "object", "properties": {names[own]: each for own, each in properties.items()}}
    if required:
        schema["required"] = [names[own] for own in required]
    if not catch_all:
        schema["additionalProperties"] = False
    elif catch_all.description:
        schema["description"] = f"Other keys: {one_line(catch_all.description, MAX_DESCRIPTION)}"
    return schema, {name: own for own, name in names.items() if name != own}


def _given(samples: list[Sample]) -> dict[str, list[Json]]:
    values: dict[str, list[Json]] = {}
    for sample in samples:
        for name, value in sample.steps[-1].args.items() if sample.steps else ():
            values.setdefault(name, []).append(value)
    return values


def _self(method: Subject, constructor: Subject | None) -> JsonObject:
    name = class_name(method.symbol.owner) or "object"
    text = f"The {name}: a handle from an earlier reply"
    if constructor:
        own = [each for each in constructor.symbol.parameters if not each.kind.startswith("var_")]
        required, others = ([each.name for each in own if each.required == wanted] for wanted in (True, False))
        optional = ", ".join([*others[:_MOST_OPTIONS_NAMED], "…"] if len(others) > _MOST_OPTIONS_NAMED else others)
        keys = "; ".join(filter(None, (", ".join(required), optional and f"optional: {optional}")))
        text += f", or its constructor's arguments as an object ({keys})" if keys else ", or {} for a new one"
    return {"anyOf": [HANDLE_SCHEMA, {"type": "object"}], "description": one_line(text + ".", MAX_DESCRIPTION)}


def _property(parameter: Parameter, forms: list[str], values: list[Json]) -> JsonObject:
    known = parameter.schema
    if parameter.kind == "var_positional" and "type" not in known:
        items = [item for value in values if isinstance(value, list) for item in value]
        schema: JsonObject = {"type": "array", "items": _shape(parameter, forms, items)}
    elif "type" in known or "anyOf" in known:
        schema = _outright(known, values)
    else:
        schema = _shape(parameter, forms, values)
    if description := _description(parameter, forms):
        schema["description"] = description
    if known.get("default") is not None and _is_showable(known["default"]):
        schema["default"] = known["default"]
    return schema


def _outright(known: JsonObject, values: list[Json]) -> JsonObject:
    """What an adapter read from the program's own parser. A real call outweighs a list of choices."""
    schema = {key: value for key, value in known.items() if key not in ("default", "description")}
    choices = schema.get("enum")
    if choices and not (all(map(_is_showable, choices)) and all(value in choices for value in values)):
        del schema["enum"]
    return schema


def _shape(parameter: Parameter, forms: list[str], values: list[Json]) -> JsonObject:
    types = _types(parameter, forms, values)
    options: list[JsonObject] = [HANDLE_SCHEMA if name == "handle" else {"type": name} for name in types]
    if "array" in types:
        options[types.index("array")] = {"type": "array", "items": _items(parameter, forms, values)}
    offered = parameter.schema.get("enum") or parameter.schema.get("examples") or []
    choices = [choice for choice in offered if _is_showable(choice)][:MOST_CHOICES]
    if choices:
        if choices == parameter.schema.get("enum") and all(value in choices for value in values):
            return _enumeration([*choices, None] if "null" in forms and None not in choices else choices)
        # Documented choices go out of date, so they are shown, and others of their type still pass.
        options.insert(0, _enumeration(choices))
    if not options or options == [{"type": "null"}]:
        return {}
    if not _is_closed(parameter, forms):
        options.append({})
    return dict(options[0]) if len(options) == 1 else {"anyOf": options}


def _types(parameter: Parameter, forms: list[str], values: list[Json]) -> list[str]:
    types = [name for form in forms for name in _types_of(form)] + [_type_of(value) for value in values]
    is_declared = bool(parameter.annotation or parameter.documented_type)
    if "number" in types or not is_declared:
        types = ["number" if name == "integer" else name for name in types]
    if types and not parameter.required and re.search(r"\b(None|NULL)\b", parameter.description):
        types.append("null")
    if "object" in types or "array" in types:
        types.append("handle")
    if not is_declared and _is_numeric(parameter, forms):
        types.append("array")
    return [name for name in dict.fromkeys(types) if name != "handle" or "string" not in types]


def _types_of(form: str) -> list[str]:
    head = form.partition(":")[0]
    return [_PLAIN[head]] if head in _PLAIN else CONVERTED.get(head, ("object", ""))[0].split()


def _type_of(value: Json) -> str:
    return "handle" if isinstance(value, dict) and "$step" in value else _PLAIN.get(form_of(value), "object")


def _is_closed(parameter: Parameter, forms: list[str]) -> bool:
    """Whether the forms are all that will do. Examples alone show some that do, and nothing about the others."""
    heads = _heads(forms)
    if "class" in heads or heads.isdisjoint(_PLAIN.keys() - {"null"} | CONVERTED.keys()):
        return False  # only the guest knows which plain JSON is enough to build one
    if parameter.annotation or parameter.documented_type:
        return UNKNOWN not in parameter.takes and bool(set(parameter.takes) - {"null"})
    if _OTHER_VALUES.search(parameter.description):
        return False
    return _is_numeric(parameter, forms) or heads <= {"array", "series", "table"}


def _is_numeric(parameter: Parameter, forms: list[str]) -> bool:
    """A whole number alone may be a label, for which text would do as well."""
    return _heads(forms) <= {"int", "float", "array", "null"} and ("float" in forms or "int" in parameter.takes)


def _heads(forms: list[str]) -> set[str]:
    return {form.partition(":")[0] for form in forms}


def _items(parameter: Parameter, forms: list[str], values: list[Json]) -> JsonObject:
    lists = [form for form in forms if "array" in _types_of(form) and form != "list"]
    item = {"list:float": "number", "list:int": "number", "list:str": "string"}.get(lists[0]) if lists else None
    if len(lists) != 1 or item is None or lists[0] not in parameter.takes:
        return {}
    seen = {_type_of(each) for value in values if isinstance(value, list) for each in value}
    return {"type": item} if seen <= {item, "integer" if item == "number" else item} else {}


def _enumeration(choices: list[Json]) -> JsonObject:
    types = {_type_of(choice) for choice in choices}
    return ({"type": types.pop()} if len(types) == 1 else {}) | {"enum": choices}


def _is_showable(value: Json) -> bool:
    """A value cannot be cleaned without changing it, so one that would need it is left out."""
    if isinstance(value, str):
        return len(value) <= 120 and clean(f".{value}.", 200) == f".{value}."
    if isinstance(value, list):
        return len(value) <= 20 and all(map(_is_showable, value))
    if isinstance(value, int | float):
        return abs(value) < 1e300 if isinstance(value, float) else abs(value) < 2**63
    return value is None


def _description(parameter: Parameter, forms: list[str]) -> str:
    text = sentence(one_line(parameter.description or parameter.schema.get("description", ""), MAX_DESCRIPTION))
    declared = parameter.documented_type
    if unit := _UNIT.search(parameter.annotation):
        text += f" In units of {one_line(unit[1], 40)}."
    elif not _OBVIOUS_TYPE.fullmatch(declared[:100]) and not parameter.schema.get("examples"):
        text += f" Type: {sentence(one_line(declared, 100))}"
    if parameter.default not in ("", "None", "NULL", "...") and "default" not in parameter.schema:
        text += f" Default: {one_line(parameter.default, 80)}."
    return " ".join(filter(None, [text.strip(), _how_to_write(forms)]))


def _how_to_write(forms: Iterable[str]) -> str:
    for form in forms:
        head, _, path = form.partition(":")
        if head == "class":
            return f"Pass the {one_line(class_name(path), 60)} by its handle."
        if head == "list" and not path.startswith("class:"):
            return ""
        if head == "list":
            return f"Pass each {one_line(class_name(path), 60)} by its handle."
        if advice := "A path." if head == "path" else CONVERTED.get(head, ("", ""))[1]:
            return advice
    return ""
