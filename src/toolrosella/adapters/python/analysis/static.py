"""The functions, classes and methods that a module's text defines."""

import ast
from collections.abc import Iterator
from typing import Literal

from toolrosella.adapters.python.analysis.docstrings import parse_docstring
from toolrosella.adapters.python.analysis.parameters import described
from toolrosella.repository.scan import parse_or_none
from toolrosella.text import clean
from toolrosella.toolkit.findings import Module, Parameter, Symbol
from toolrosella.toolkit.model import TargetKind

Kind = Literal["normal", "positional", "keyword", "var_positional", "var_keyword"]


def symbols_in(module: Module, text: str) -> list[Symbol]:
    """Its public ones, under the module's own path. None if the text does not parse."""
    tree = parse_or_none(text)
    try:
        return [symbol for node in tree.body for symbol in _defined(module, node)] if tree else []
    except RecursionError:
        return []


def parameters_of(function: ast.FunctionDef, in_class: bool) -> list[Parameter]:
    arguments = function.args
    leading: list[tuple[ast.arg, Kind]] = [(each, "positional") for each in arguments.posonlyargs]
    leading += [(each, "normal") for each in arguments.args]
    defaults = [None] * (len(leading) - len(arguments.defaults)) + list(arguments.defaults)
    found = [_parameter(each, kind, default) for (each, kind), default in zip(leading, defaults, strict=True)]
    found = found[1:] if in_class and "staticmethod" not in _decorators(function) else found
    found += [_parameter(arguments.vararg, "var_positional", None)] if arguments.vararg else []
    keywords = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    found += [_parameter(each, "keyword", default) for each, default in keywords]
    return found + ([_parameter(arguments.kwarg, "var_keyword", None)] if arguments.kwarg else [])


def _parameter(argument: ast.arg, kind: Kind, default: ast.expr | None) -> Parameter:
    return Parameter(
        name=argument.arg,
        kind=kind,
        required=default is None and not kind.startswith("var_"),
        default=ast.unparse(default) if default else "",
        annotation=ast.unparse(argument.annotation).strip("'") if argument.annotation else "",
    )


def _decorators(function: ast.FunctionDef) -> set[str]:
    return {getattr(each, "id", None) or getattr(each, "attr", "") for each in function.decorator_list}


def _defined(module: Module, node: ast.stmt) -> Iterator[Symbol]:
    if not isinstance(node, ast.FunctionDef | ast.ClassDef) or node.name.startswith("_"):
        return
    path = f"{module.name}.{node.name}"
    if isinstance(node, ast.FunctionDef):
        yield _symbol(module, node, path, "function", parameters_of(node, False))
        return
    methods = {member.name: member for member in node.body if isinstance(member, ast.FunctionDef)}
    maker = methods.get("__init__") or methods.get("__new__")
    yield _symbol(module, node, path, "constructor", parameters_of(maker, True) if maker else [])
    for name, method in methods.items():
        decorators = _decorators(method)
        if not name.startswith("_") and not decorators & {"property", "cached_property", "setter", "deleter"}:
            kind: TargetKind = "function" if decorators & {"staticmethod", "classmethod"} else "method"
            yield _symbol(module, method, f"{path}.{name}", kind, parameters_of(method, True), owner=path)


def _symbol(
    module: Module,
    node: ast.FunctionDef | ast.ClassDef,
    path: str,
    kind: TargetKind,
    parameters: list[Parameter],
    owner: str = "",
) -> Symbol:
    doc = parse_docstring(ast.get_docstring(node) or "", {parameter.name for parameter in parameters})
    return Symbol(
        target=path,
        kind=kind,
        worker="python",
        identity=path,
        owner=owner,
        parameters=described(parameters, doc.parameters, lambda name: ""),
        summary=clean(doc.summary, 1000),
        returns=clean(doc.returns, 1000),
        file=module.file,
        line=node.lineno,
        does_work=kind != "constructor",
    )
