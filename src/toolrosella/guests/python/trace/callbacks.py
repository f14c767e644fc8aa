"""The evidence's one-expression functions, as the lambda text that a client would send."""

import ast
import copy
import inspect
import types
from typing import Any, Dict, List, Optional, Tuple

_Place = Tuple[str, str, int]
_known: Dict[_Place, List[Any]] = {}


def remember(tree: Any, file: str) -> None:
    """Called before the tree is rewritten."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Lambda):
            _known.setdefault((file, "<lambda>", node.lineno), []).append(node)
        elif isinstance(node, ast.FunctionDef) and isinstance(node.body[0], ast.Return) and node.body[0].value:
            names = [ast.arg(argument.arg, None) for argument in node.args.args]
            arguments = copy.copy(node.args)
            arguments.args = names
            _known[file, node.name, node.lineno] = [ast.Lambda(arguments, copy.deepcopy(node.body[0].value))]


def as_text(function: Any) -> Optional[str]:
    if not isinstance(function, types.FunctionType) or not hasattr(ast, "unparse"):
        return None
    code = function.__code__
    found = _known.get((code.co_filename, code.co_name, code.co_firstlineno), [])
    if len(found) != 1:
        return None
    variables = inspect.getclosurevars(function)
    numbers = _Numbers(dict(variables.globals, **variables.nonlocals))
    return ast.unparse(numbers.visit(copy.deepcopy(found[0])))


class _Numbers(ast.NodeTransformer):
    """Writes out the plain values that a function takes from around it."""

    def __init__(self, values: Dict[str, Any]) -> None:
        self.values = values

    def visit_Name(self, node: Any) -> Any:
        value = self.values.get(node.id)
        if type(value) not in (int, float, str):
            return node
        return ast.parse(repr(value), mode="eval").body
