"""Which functions a caller's code names in its calls. They are looked up afterwards, so the code runs as written."""

import ast
import difflib
import inspect
import re
import sys
import types
from typing import Any, Dict, List, Optional, Tuple

from .. import paths
from ..faults import FAILED, attempt
from ..reach import public_names
from .failures import said

MAX_NAMED = 200
_ABOUT_ARGUMENTS = re.compile(r"argument|parameter")
_MISSING = re.compile(
    r"has no attribute '(\w+)'|cannot import name '(\w+)' from '([\w.]+)'|name '(\w+)' is not defined"
)


class Callees:
    def __init__(self, tree: ast.AST, namespace: Dict[str, Any]) -> None:
        self._tree, self._namespace = tree, namespace

    def identities(self) -> List[str]:
        found = (self._callee(node.func)[1] for node in ast.walk(self._tree) if isinstance(node, ast.Call))
        return list(dict.fromkeys(filter(None, found)))[:MAX_NAMED]

    def blame(self, error: Exception, line: int) -> Tuple[List[str], List[str]]:
        """For a wrong name or argument on this line: sentences on what exists, and the identities of that."""
        message, nodes = said(error), [node for node in ast.walk(self._tree) if _spans(node, line)]
        missing = _MISSING.search(message)
        if missing and isinstance(error, (AttributeError, ImportError, NameError)):
            meant, opening = self._nearest(missing, nodes), "Did you mean {}{}?"
        elif isinstance(error, TypeError) and _ABOUT_ARGUMENTS.search(message):
            meant, opening = self._misused(message, nodes), "The signature is {}{}."
        else:
            return [], []
        notes = [opening.format(name, _signature(value)) for name, value, _ in meant]
        return notes, [identity for _, _, identity in meant if identity]

    def _misused(self, message: str, nodes: List[ast.AST]) -> List[Tuple[str, Any, str]]:
        calls = [(_last_name(node.func), *self._callee(node.func)) for node in nodes if isinstance(node, ast.Call)]
        known = [call for call in calls if call[2] and not call[2].startswith("builtins.")]
        named = [call for call in known if call[0] in message or (isinstance(call[1], type) and "__init__" in message)]
        return (named or known)[:2]

    def _nearest(self, missing: Any, nodes: List[ast.AST]) -> List[Tuple[str, Any, str]]:
        attribute, imported, module, variable = missing.groups()
        if variable:
            close = difflib.get_close_matches(variable, list(self._namespace), 1)
            return [(name, self._namespace[name], "") for name in close]
        holders = (self._value(node.value) for node in nodes if getattr(node, "attr", None) == attribute)  # type: ignore[attr-defined]
        holder = sys.modules.get(module, FAILED) if imported else next(holders, FAILED)
        close = [] if holder is FAILED else difflib.get_close_matches(attribute or imported, public_names(holder), 2)
        return [(name, *_member(holder, name)) for name in close]

    def _callee(self, node: ast.AST) -> Tuple[Any, str]:
        if isinstance(node, ast.Attribute):
            return _member(self._value(node.value), node.attr)
        value = self._value(node)
        return value, _own_path(value)

    def _value(self, node: ast.AST) -> Any:
        """What a dotted name holds now. For a call of a class, the class stands in for its object."""
        if isinstance(node, ast.Name):
            return self._namespace.get(node.id, FAILED)
        if isinstance(node, ast.Attribute):
            return _member(self._value(node.value), node.attr)[0]
        made = self._value(node.func) if isinstance(node, ast.Call) else FAILED
        return made if isinstance(made, type) else FAILED


def _member(holder: Any, name: str) -> Tuple[Any, str]:
    """The member and its identity. No property is run."""
    value = FAILED if holder is FAILED else inspect.getattr_static(holder, name, FAILED)
    if value is FAILED:
        return FAILED, ""
    if isinstance(holder, types.ModuleType):
        identity = attempt(paths.identity, "{}.{}".format(holder.__name__, name))
        return value, "" if identity is FAILED else identity
    base: Optional[type] = paths.defining_class(holder if isinstance(holder, type) else type(holder), name)
    if base is None or isinstance(value, type):
        return value, _own_path(value)
    value = value.__func__ if isinstance(value, (classmethod, staticmethod)) else value
    return value, "{}.{}.{}".format(base.__module__, base.__qualname__, name)


def _own_path(value: Any) -> str:
    path = attempt(paths.own_path, value) if callable(value) else None
    return path if isinstance(path, str) else ""


def _signature(value: Any) -> str:
    signature = attempt(inspect.signature, value)
    if signature is FAILED:
        return ""
    plain = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    return str(signature.replace(parameters=plain, return_annotation=signature.empty))[:600]


def _last_name(node: ast.AST) -> str:
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))


def _spans(node: ast.AST, line: int) -> bool:
    first = getattr(node, "lineno", None)
    return first is not None and first <= line <= (getattr(node, "end_lineno", None) or first)
