"""Functions given as lambda text. Only a checked and rewritten syntax tree is compiled, with no builtins."""

import ast
import builtins
import importlib
import math
import sys
from typing import Any, Callable, Dict, FrozenSet, List, Optional, Tuple

from .faults import FAILED, Fault, attempt
from .reach import BUILTINS, Reach, allowed, attribute, check_callable

MAX_LENGTH = 4000
MODULES = {"np": "numpy", "pd": "pandas"}
CONSTANTS = ("pi", "e", "tau", "inf", "nan")
SYNONYMS = {"a" + name: "arc" + name for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")}
FUNCTIONS = frozenset(
    "sin cos tan sinh cosh tanh exp expm1 log log2 log10 log1p sqrt cbrt hypot comb perm fsum fmod "  # noqa: SIM905
    "floor ceil trunc fabs sign copysign "
    "degrees radians erf erfc gamma lgamma factorial gcd isnan isinf isfinite isclose real imag conj angle sinc "
    "minimum maximum clip where heaviside array dot cross mean median std var prod cumsum diff".split()
).union(SYNONYMS, SYNONYMS.values())
_NODES = frozenset(
    "Expression Lambda arguments arg Name Load Store Constant Num Str Bytes NameConstant Ellipsis BinOp UnaryOp BoolOp "  # noqa: SIM905
    "Compare IfExp Call keyword Starred Attribute Subscript Index Slice ExtSlice Tuple List Set Dict ListComp SetComp "
    "DictComp GeneratorExp comprehension".split()
)
_OPERATORS = (ast.operator, ast.unaryop, ast.boolop, ast.cmpop)
_EXAMPLE = 'A function looks like "lambda x, y: sin(x) * y[0] + 1".'


def check(text: Any) -> ast.Expression:
    """The syntax tree of a lambda that uses only what is allowed."""
    if not isinstance(text, str) or len(text) > MAX_LENGTH:
        raise Fault("A function is text of up to {} characters. {}".format(MAX_LENGTH, _EXAMPLE))
    try:
        tree = ast.parse(text.strip(), mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise Fault("The function cannot be read: {}. {}".format(getattr(error, "msg", error), _EXAMPLE)) from None
    if not isinstance(tree.body, ast.Lambda):
        raise Fault("A function must start with `lambda`. " + _EXAMPLE)
    for node in ast.walk(tree):
        if type(node).__name__ not in _NODES and not isinstance(node, _OPERATORS):
            raise Fault("A function may not use {}.".format(type(node).__name__), "NotAllowed")
        if isinstance(node, (ast.Attribute, ast.Subscript)) and not isinstance(node.ctx, ast.Load):
            raise Fault("A function may not assign to attributes or items.", "NotAllowed")
        if isinstance(node, ast.Attribute) and node.attr.startswith("_"):
            raise Fault("{!r} is private. Only public names can be reached.".format(node.attr), "NotAllowed")
    return tree


def build(text: Any, reach: Reach) -> Callable[..., Any]:
    guard = _Guard(reach)
    try:
        code = compile(ast.fix_missing_locations(guard.visit(check(text))), "<function>", "eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise Fault("The function cannot be read: {}.".format(getattr(error, "msg", error))) from None
    function: Callable[..., Any] = eval(code, guard.namespace)
    return function


def _bound_names(node: ast.AST) -> FrozenSet[str]:
    """The names that a lambda or a comprehension binds."""
    if isinstance(node, ast.Lambda):
        return frozenset(each.arg for each in ast.iter_child_nodes(node.args) if isinstance(each, ast.arg))
    targets = [each.target for each in getattr(node, "generators", ())]
    return frozenset(each.id for target in targets for each in ast.walk(target) if isinstance(each, ast.Name))


def dotted(node: ast.AST) -> Optional[List[str]]:
    names: List[str] = []
    while isinstance(node, ast.Attribute):
        names.insert(0, node.attr)
        node = node.value
    return [node.id] + names if isinstance(node, ast.Name) else None


class Scoped(ast.NodeTransformer):
    """Knows which names are bound where it stands."""

    bound: FrozenSet[str] = frozenset()

    def visit(self, node: Any) -> Any:
        outer = self.bound
        if isinstance(node, ast.Lambda):
            node.args = super().visit(node.args)  # defaults belong to the scope around it
        self.bound = outer | _bound_names(node)
        if isinstance(node, ast.Lambda):
            node.body = self.visit(node.body)
        else:
            node = super().visit(node)
        self.bound = outer
        return node


class _Guard(Scoped):
    """Looks free names up now, and sends attributes, items and calls through `reach`.

    What it adds has names that no source text can spell, so a parameter cannot stand in for a check.
    """

    def __init__(self, reach: Reach) -> None:
        # NumPy's C code imports through the builtins of its caller.
        self.namespace: Dict[str, Any] = {"__builtins__": {"__import__": builtins.__import__}}
        self._reach = reach

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id.startswith("__"):
            raise Fault("{!r} is private.".format(node.id), "NotAllowed")
        return node if node.id in self.bound else self._held(_mathematical(node.id, self._reach))

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        names = dotted(node)
        if names and names[0] not in self.bound and self._reach.has_prefix(MODULES.get(names[0], names[0])):
            return self._held(self._reach.symbol(".".join([MODULES.get(names[0], names[0])] + names[1:])))
        return self._through(attribute, self.visit(node.value), self._held(node.attr))

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        return self._through(allowed, self.generic_visit(node))

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if not (isinstance(node.func, ast.Name) and node.func.id in self.namespace):
            node.func = self._through(check_callable, node.func)
        return node

    def _held(self, value: Any) -> ast.Name:
        name = "held {}".format(len(self.namespace))
        self.namespace[name] = value
        return ast.Name(name, ast.Load())

    def _through(self, guard: Callable[..., Any], *operands: Any) -> ast.Call:
        return ast.Call(self._held(guard), list(operands), [])


def spellings(name: str) -> Tuple[str, ...]:
    return (name, *[other for pair in SYNONYMS.items() if name in pair for other in pair if other != name])


def _mathematical(name: str, reach: Reach) -> Any:
    if name in BUILTINS:
        return getattr(builtins, name)
    is_common = name in FUNCTIONS or name in CONSTANTS
    for package in reach.packages:
        for spelling in spellings(name):
            found = attempt(reach.symbol, package + "." + spelling) if package in sys.modules else FAILED
            if found is not FAILED and (not is_common or _is_what_it_says(name, found)):
                return found
    for module in [attempt(importlib.import_module, "numpy"), math] if is_common else []:
        for spelling in spellings(name):
            if hasattr(module, spelling):
                return getattr(module, spelling)
    known = "its parameters, mathematical functions such as sin and exp, the library's own names and full public paths"
    raise Fault("The function uses {!r}, but knows only {}.".format(name, known), "NotAllowed")


def _is_what_it_says(name: str, found: Any) -> bool:
    """A library's `log` may be a logger, and its `e` a charge."""
    if name in CONSTANTS:
        return str(attempt(float, found)) == str(getattr(math, name))
    return callable(found)
