"""Values that are written out in code, read without running it."""

import ast
import math
import operator
from collections.abc import Callable
from typing import Any

from toolrosella.toolkit.model import Json, JsonObject

MAX_LITERAL_CHARACTERS = 2000
_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: operator.pow,
}
_FORMS = {bool: "bool", int: "int", float: "float", str: "str", list: "list", dict: "dict", type(None): "null"}
_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", dict: "object"}


def literal(node: ast.expr | None) -> list[Json]:
    """Its value as JSON in a list, or an empty list if it is not a literal or arithmetic on literals."""
    try:
        value = _value(node)
    except (ValueError, ArithmeticError, RecursionError):
        return []
    return [value] if len(repr(value)) <= MAX_LITERAL_CHARACTERS else []


def _value(node: ast.expr | None) -> Json:
    match node:
        case ast.Constant(value=str() as text):
            return text.encode().decode()  # half a surrogate pair is no JSON
        case ast.Constant(value=None | bool() as value):
            return value
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_value(item) for item in items]
        case ast.Dict(keys=keys, values=values) if all(type(getattr(key, "value", None)) is str for key in keys):
            return {_value(key): _value(item) for key, item in zip(keys, values, strict=True)}
    return _number(node)


def _number(node: ast.expr | None) -> float:
    value: Any = None
    match node:
        case ast.Constant():
            value = node.value
        case ast.Attribute(attr="pi"):
            value = math.pi
        case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
            value = _number(node.operand) * (-1 if isinstance(node.op, ast.USub) else 1)
        case ast.BinOp(op=op) if type(op) in _OPERATORS:
            left, right = _number(node.left), _number(node.right)
            value = None if isinstance(op, ast.Pow) and abs(right) > 400 else _OPERATORS[type(op)](left, right)
        case ast.Call(func=ast.Name(id="int" | "float" as kind), args=[argument], keywords=[]):
            value = int(_number(argument)) if kind == "int" else float(_number(argument))
    if (type(value) is int and abs(value) < 2**53) or (type(value) is float and math.isfinite(value)):
        return value
    raise ValueError("not a literal")


def forms_of(value: Json) -> list[str]:
    """A setting written as `c = 1` takes 1.5 just as well."""
    return ["int", "float"] if type(value) is int else [] if value is None else [_FORMS[type(value)]]


def schema_of(value: Json) -> JsonObject:
    if isinstance(value, list):
        kinds = {_TYPES.get(type(item)) for item in value}
        return {"type": "array", "items": {"type": kinds.pop()} if len(kinds) == 1 and None not in kinds else {}}
    return {} if value is None else {"type": _TYPES[type(value)]}
