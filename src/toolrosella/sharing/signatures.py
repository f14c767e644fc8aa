"""A tool's schema as a Python signature, from which frameworks derive schemas of their own."""

import keyword
import re
from collections.abc import Callable, Container
from inspect import Parameter, Signature
from typing import Annotated, Any, Literal, Union

from toolrosella.toolkit.model import Json, JsonObject, Tool

_TYPES = {"string": str, "number": float, "integer": int, "boolean": bool, "null": None, "object": dict[str, Any]}


def typed_function(tool: Tool, description: str, call: Callable[[JsonObject], JsonObject]) -> Callable[..., JsonObject]:
    properties, required = tool.input_schema.get("properties", {}), tool.input_schema.get("required", ())
    names: dict[str, str] = {}  # in Python -> in the schema
    for name in sorted(properties, key=lambda name: name not in required):
        names[_identifier(name, {*names, *properties} - {name})] = name
    parameters = [_parameter(own, properties[name], name in required) for own, name in names.items()]
    signature = Signature(parameters, return_annotation=dict[str, Any])

    def function(*args: Json, **kwargs: Json) -> JsonObject:
        # Other keys go on to the target's **kwargs. The signature omits those, as frameworks cannot describe them.
        others = {key: kwargs.pop(key) for key in list(kwargs) if key not in names}
        given = signature.bind(*args, **kwargs).arguments
        # Frameworks fill in every default, and the library's own must then apply.
        chosen = {own: value for own, value in given.items() if not _is_default(value, signature.parameters[own])}
        return call({names[own]: value for own, value in chosen.items()} | others)

    function.__name__ = function.__qualname__ = re.sub(r"\W+", "_", tool.name)
    function.__doc__ = description
    function.__annotations__ = {each.name: each.annotation for each in parameters} | {"return": dict[str, Any]}
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


def _identifier(name: str, taken: Container[str]) -> str:
    """Pydantic hides a name that starts with an underscore, and wrappers keep `self` for themselves."""
    own = re.sub(r"\W", "_", name).lstrip("_")
    own = own if own.isidentifier() else f"p{own}"
    while keyword.iskeyword(own) or own == "self" or own in taken:
        own += "_"
    return own


def _parameter(name: str, schema: JsonObject, is_required: bool) -> Parameter:
    default = Parameter.empty if is_required else schema.get("default")
    kind = _type_of({"anyOf": [schema, {"type": "null"}]} if default is None else schema)
    annotation = Annotated[kind, schema["description"]] if schema.get("description") else kind
    return Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=default, annotation=annotation)


def _is_default(value: Json, parameter: Parameter) -> bool:
    return type(value) is type(parameter.default) and value == parameter.default


def _type_of(schema: JsonObject) -> Any:
    if options := schema.get("anyOf"):
        return Union[tuple(map(_type_of, options))]  # noqa: UP007
    if (values := schema.get("enum")) and all(isinstance(value, (str, int)) for value in values):
        return Literal[tuple(values)]
    if schema.get("type") == "array":
        return list[_type_of(schema.get("items", {}))]  # type: ignore[misc]
    return _TYPES.get(schema.get("type", ""), Any)
