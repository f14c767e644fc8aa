"""Paths into a value: `summary.loc['age']`, `[0][-1]`, `[2:5]`."""

import ast
import collections.abc as abc
import itertools
import operator
import re
from typing import Any, List, Tuple

from . import reach
from .faults import FAILED, Fault, attempt, brief, choices
from .iterators import Tapes, is_iterator

MAX_LENGTH = 2000
Step = Tuple[str, Any]  # ("attribute", name) or ("item", key)

_NAME = re.compile(r"\s*\.?([^\W\d]\w*)")
_BRACKETS = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[][]""")
_FORM = "A path has attributes, indexes and slices, such as summary.loc['age'] or [0][2:5]."


def parse(path: Any) -> List[Step]:
    if not isinstance(path, str) or len(path) > MAX_LENGTH:
        raise Fault("A path is text of up to {} characters. {}".format(MAX_LENGTH, _FORM))
    steps: List[Step] = []
    rest = path.strip()
    while rest:
        name = _NAME.match(rest)
        if name and (not steps or rest.startswith(".")):
            steps.append(("attribute", name.group(1)))
            end = name.end()
        elif rest.startswith("["):
            end = _closing(rest)
            steps.append(("item", _key(rest[:end])))
        elif rest.startswith("("):
            raise Fault("A path calls nothing. Call the method as a tool, or with operate's `call`.", "NotAllowed")
        else:
            raise Fault("The path cannot be read from {} on. {}".format(brief(rest, 40), _FORM))
        rest = rest[end:].lstrip()
    return steps


def follow(value: Any, path: Any, tapes: Tapes) -> Any:
    for kind, key in parse(path):
        value = _attribute(value, key) if kind == "attribute" else item(value, key, tapes)
    return value


def item(value: Any, key: Any, tapes: Tapes) -> Any:
    """`value[key]`, where positions also page through what Python cannot index."""
    reach.allowed(value)
    if is_iterator(value):
        return reach.allowed(tapes.of(value).item(key))
    if isinstance(key, slice) and isinstance(value, abc.Mapping):
        return {name: value[name] for name in list(value)[key]}
    is_unindexed = isinstance(value, abc.Iterable) and not hasattr(type(value), "__getitem__")
    if isinstance(key, (int, slice)) and (is_unindexed or (isinstance(key, slice) and isinstance(value, abc.Set))):
        members = in_order(value) if isinstance(value, (set, frozenset)) else value
        # An open reader can be walked only once.
        return reach.allowed((tapes if hasattr(value, "close") else Tapes()).of(members).item(key))
    if isinstance(value, abc.Iterator) and isinstance(key, (int, slice)):
        found = FAILED if tapes.known(value) else attempt(operator.getitem, value, key)
        return reach.allowed(tapes.of(value).item(key) if found is FAILED else found)
    try:
        return reach.allowed(value[key])
    except KeyError:
        raise Fault(
            "{} has no key {}.{}".format(type(value).__name__, brief(key), _keys(value, key)), "KeyError"
        ) from None


def in_order(members: Any) -> List[Any]:
    """A set's members in an order that is the same in every process."""
    is_sortable = all(type(member) in (int, float) for member in members)
    return sorted(members) if is_sortable else sorted(members, key=str)


def _attribute(value: Any, name: str) -> Any:
    try:
        return reach.attribute(value, name)
    except AttributeError as error:
        if isinstance(value, abc.Mapping) and name in value:
            return reach.allowed(value[name])
        if hasattr(type(value), name):
            raise
        keys = _keys(value, name) if isinstance(value, abc.Mapping) else ""
        others = keys or choices(name, reach.public_names(value), 60)
        raise Fault("{}.{}".format(str(error).rstrip("."), others), "AttributeError") from None


def _keys(value: Any, wanted: Any) -> str:
    keys = attempt(lambda: [brief(key, 40) for key in itertools.islice(value.keys(), 500)])
    by_position = " For a position, use iloc[...]." if hasattr(type(value), "iloc") else ""
    return ("" if keys is FAILED else choices(repr(wanted), keys, 20)) + by_position


def _closing(text: str) -> int:
    depth = 0
    for match in _BRACKETS.finditer(text):
        depth += (match.group() == "[") - (match.group() == "]")
        if depth == 0:
            return match.end()
    raise Fault("The path has a [ that is never closed. " + _FORM)


def _key(bracketed: str) -> Any:
    try:
        node = ast.parse("x" + bracketed, mode="eval").body
        if isinstance(node, ast.Subscript) and isinstance(node.value, ast.Name):
            return _literal(node.slice)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        pass
    raise Fault("{} is not an index. Use numbers, quoted text, slices and lists of them.".format(brief(bracketed)))


def _literal(node: Any) -> Any:
    name = type(node).__name__  # Index, ExtSlice and Ellipsis are the nodes of Python 3.8 and older
    if name == "Slice":
        return slice(*[None if part is None else _literal(part) for part in (node.lower, node.upper, node.step)])
    if name in ("Tuple", "ExtSlice"):
        return tuple(map(_literal, node.elts if name == "Tuple" else node.dims))
    if name == "Index":
        return _literal(node.value)
    return Ellipsis if name == "Ellipsis" else ast.literal_eval(node)
