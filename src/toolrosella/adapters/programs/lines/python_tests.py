"""The command lines that Python tests put together and run, as far as literals and variables tell. Nothing is run."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress

from toolrosella.adapters.programs.lines.shell import MAX_WORD, Command, read_shell
from toolrosella.repository.scan import parse_or_none

_Value = str | list["_Value"]

_UNKNOWN = "$UNKNOWN"
_UNKNOWN_FOLDER = re.compile(r"[^\s=]*\$UNKNOWN/")  # such as the test's own, or a temporary one
_STARTERS = frozenset({"run", "call", "check_call", "check_output", "Popen", "system", "getoutput"})
_MAY_START = re.compile(r"\bmain\([^)]|\.invoke\(|\bsubprocess\b|\bos\.system\b")  # spares parsing most tests
_WRAPPERS = frozenset({"str", "Path", "abspath", "realpath", "fspath", "list"})
_FIELD = re.compile(r"\{(\w*)\}|%[sd]")
_MOST_WORDS = 200


def read_python_test(text: str, programs: set[str]) -> list[Command]:
    """`programs` are their names in lower case. A loop takes its first value."""
    tree = parse_or_none(text) if _MAY_START.search(text) else None
    with suppress(RecursionError):
        return [] if tree is None else list(_TestReader(programs, {}).commands(tree))
    return []


class _TestReader:
    def __init__(self, programs: set[str], values: dict[str, _Value], imported: dict[str, str] | None = None) -> None:
        self._programs, self._values, self._imported = programs, dict(values), imported or {}

    def commands(self, node: ast.AST) -> Iterator[Command]:
        match node:
            case ast.Import(names=names) | ast.ImportFrom(names=names):
                module = getattr(node, "module", None) or ""
                self._imported |= {each.asname or each.name: f"{module}.{each.name}" for each in names}
            case ast.Assign(targets=[target], value=value):
                self._bind(target, self._value(value))
            case ast.AugAssign(target=target, value=value):
                self._bind(target, self._value(ast.BinOp(target, ast.Add(), value)))
            case ast.For(target=target, iter=items):
                values = self._value(items)
                self._bind(target, values[0] if values and isinstance(values, list) else _UNKNOWN)
            case ast.With(items=items) if any("raises" in ast.unparse(each).lower() for each in items):
                return  # it is meant to fail
            case ast.Call():
                yield from (each for each in self._started(node) if _UNKNOWN not in " ".join(each.words))
        reader = _TestReader(self._programs, self._values, self._imported) if type(node) is ast.FunctionDef else self
        for child in ast.iter_child_nodes(node):
            yield from reader.commands(child)

    def _started(self, call: ast.Call) -> list[Command]:
        callee = ast.unparse(call.func)
        name = callee.rpartition(".")[2]
        if name == "invoke" and len(call.args) == 2:  # the runner of click or typer
            program, given = self._program(ast.unparse(call.args[0])), self._value(call.args[1])
        elif (name == "main" or name in _STARTERS) and call.args:
            program, given = self._program(callee) if name == "main" else [], self._value(call.args[0])
        else:
            return []
        if isinstance(given, str):
            return read_shell(_UNKNOWN_FOLDER.sub("", " ".join([*program, given])), {}, call.lineno)
        words = [_UNKNOWN_FOLDER.sub("", _text(word)) for word in given]
        return [Command([*program, *words], call.lineno)] if words else []

    def _program(self, function: str) -> list[str]:
        """The one that is named after the function's module, or else after its package."""
        first, dot, rest = function.partition(".")
        path = self._imported.get(first, first) + dot + rest
        names = (name for part in path.split(".")[::-1] for name in (part, part.replace("_", "-"), f"{part}.py"))
        return [next((name for name in names if name.lower() in self._programs), _UNKNOWN)]

    def _bind(self, target: ast.expr, value: _Value) -> None:
        if isinstance(target, ast.Tuple):
            for at, each in enumerate(target.elts):
                self._bind(each, value[at] if isinstance(value, list) and at < len(value) else _UNKNOWN)
        else:
            self._values[ast.unparse(target)] = value[: MAX_WORD if isinstance(value, str) else _MOST_WORDS]

    def _value(self, node: ast.expr) -> _Value:
        match node:
            case ast.Constant(value=str() | int() | float() as literal):
                return str(literal)
            case ast.Name() | ast.Attribute():
                name = ast.unparse(node)
                return "python" if name == "sys.executable" else self._values.get(name, _UNKNOWN)
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return [self._value(item) for item in items]
            case ast.JoinedStr(values=parts):
                return "".join(_text(self._value(part)) for part in parts)
            case ast.FormattedValue(value=inner, format_spec=None):
                return self._value(inner)
            case ast.BinOp(left=left, op=operator, right=right):
                return _combined(self._value(left), operator, self._value(right))
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
                return self._returned(node, name)
        return _UNKNOWN

    def _returned(self, call: ast.Call, name: str) -> _Value:
        owner = self._value(call.func.value) if isinstance(call.func, ast.Attribute) else _UNKNOWN
        given = [self._value(each) for each in call.args]
        if name == "split":  # of a text, or shlex's
            return list(_text(given[0] if given and owner == _UNKNOWN else owner).split())
        if name == "format":
            return _filled(_text(owner), given, {str(each.arg): self._value(each.value) for each in call.keywords})
        if name == "join" and owner == _UNKNOWN:
            return "/".join(map(_text, given))
        return given[0] if name in _WRAPPERS and len(given) == 1 else _UNKNOWN


def _text(value: _Value) -> str:
    return value if isinstance(value, str) else _UNKNOWN


def _combined(left: _Value, operator: ast.operator, right: _Value) -> _Value:
    if isinstance(operator, ast.Add):
        return [*left, *right] if isinstance(left, list) and isinstance(right, list) else _text(left) + _text(right)
    if isinstance(operator, ast.Mod):
        return _filled(_text(left), right if isinstance(right, list) else [right], {})
    return f"{_text(left)}/{_text(right)}" if isinstance(operator, ast.Div) else _UNKNOWN


def _filled(template: str, given: list[_Value], named: dict[str, _Value]) -> str:
    in_order, fields = iter(given), named | {str(at): value for at, value in enumerate(given)}
    return _FIELD.sub(
        lambda field: _text(fields.get(field[1], _UNKNOWN) if field[1] else next(in_order, _UNKNOWN)),
        template[:MAX_WORD],
    )
