"""Which calls have their results checked by the evidence itself."""

import ast
import re
from typing import Iterable, Iterator, List, Set

_ASSERTION = re.compile(r"(?i)_?assert|check_|expect|fail(unless|if)")
_NOT_ABOUT_VALUES = re.compile(r"(?i)raises|warn|instance|is_?not_?none")
# These hand on their argument's value, or compare it. Any other call hides what it was given.
_TRANSPARENT = re.compile(
    r"(?i)(len|list|tuple|set|dict|sorted|round|abs|all|any|sum|min|max|float|int|str|repr|next|print|pprint|format"
    r"|array|asarray|approx|.*(close|equal|eq))$"
)


def asserted(statements: Iterable[ast.AST]) -> List[ast.AST]:
    """The expressions that these statements make assertions about."""
    found: List[ast.AST] = []
    for node in (node for statement in statements for node in ast.walk(statement)):
        if isinstance(node, ast.Assert) and not _is_about_existence(node.test):
            found.append(node.test)
        elif isinstance(node, ast.Call) and _is_assertion(called_name(node)):
            found.extend(node.args)
    return found


def checked_calls(statements: Iterable[ast.AST], expressions: Iterable[ast.AST]) -> Set[int]:
    """The ids of the calls that show in those expressions, directly or through a variable."""
    shown = [node for expression in expressions for node in _shown(expression)]
    names = {node.id for node in shown if isinstance(node, ast.Name)}
    for node in (node for statement in statements for node in ast.walk(statement)):
        if isinstance(node, ast.Assign) and any(_names_in(target) & names for target in node.targets):
            shown.extend(_shown(node.value))
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) and _receiver(node.value) in names:
            shown.append(node.value)
    return {id(node) for node in shown if isinstance(node, ast.Call)}


def called_name(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def _is_assertion(name: str) -> bool:
    return _ASSERTION.match(name) is not None and _NOT_ABOUT_VALUES.search(name) is None


def _is_about_existence(test: ast.AST) -> bool:
    return isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.IsNot)


def _shown(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not isinstance(node, ast.Call):
        inside: Iterable[ast.AST] = ast.iter_child_nodes(node)
    elif _TRANSPARENT.match(called_name(node)):
        inside = node.args
    else:
        inside = ()
    for child in inside:
        yield from _shown(child)


def _receiver(call: ast.Call) -> str:
    return str(getattr(getattr(call.func, "value", None), "id", ""))


def _names_in(target: ast.AST) -> Set[str]:
    return {node.id for node in ast.walk(target) if isinstance(node, ast.Name)}
