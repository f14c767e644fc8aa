"""Rewrite evidence so that its calls, operators and attribute accesses pass through `hooks.Hooks`."""

import ast
import builtins
import re
from typing import Any, Dict, List, Set, Tuple

from . import callbacks
from .checks import asserted, called_name, checked_calls

HOOKS = "_toolrosella_hooks"  # among the builtins

_FOLLOWED_BUILTINS = {"list", "tuple", "next", "iter", "open"}
_COMPILED = re.compile(r"jit|vectorize|script|compile|cfunc|stencil|kernel|^function$")
_OPERATORS = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod",
    ast.Pow: "pow", ast.MatMult: "matmul", ast.BitAnd: "and_", ast.BitOr: "or_", ast.BitXor: "xor",
    ast.LShift: "lshift", ast.RShift: "rshift", ast.USub: "neg", ast.Invert: "invert",
    ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge",
}  # fmt: skip


class CallSite:
    """A place in the evidence."""

    __slots__ = ("checked", "file", "hits", "kept", "line", "name", "node")

    def __init__(self, file: str, line: int, name: str, node: int, checked: bool) -> None:
        self.file, self.line, self.name, self.node, self.checked = file, line, name, node, checked
        self.hits = self.kept = 0


sites: List[CallSite] = []
_called: Dict[Tuple[str, int], List[str]] = {}


def called_in(code: Any) -> List[str]:
    """The names that a rewritten function calls."""
    return _called.get((code.co_filename, code.co_firstlineno), [])


def instrumented(tree: Any, file: str, checked: Set[int]) -> Any:
    """`checked` holds the ids of the calls whose results are checked outside functions."""
    callbacks.remember(tree, file)
    return ast.fix_missing_locations(_Rewriter(file, checked).visit(tree))


def _constant(value: Any) -> Any:
    return ast.Constant(value=value)


def _hook_name(name: str) -> Any:
    return ast.Attribute(value=ast.Name(id=HOOKS, ctx=ast.Load()), attr=name, ctx=ast.Load())


def _hook(name: str, place: Any, *arguments: Any) -> Any:
    return ast.copy_location(ast.Call(func=_hook_name(name), args=list(arguments), keywords=[]), place)


def _key(subscript: Any) -> Any:
    """What stands in the brackets, as a value."""
    return ast.Subscript(value=_hook_name("key"), slice=subscript.slice, ctx=ast.Load())


def _is_public_attribute(node: Any) -> bool:
    return isinstance(node, ast.Attribute) and not node.attr.startswith("_")


class _Rewriter(ast.NodeTransformer):
    def __init__(self, file: str, checked: Set[int]) -> None:
        self.file, self.checked = file, set(checked)

    def _site(self, node: Any, name: str) -> Any:
        sites.append(CallSite(self.file, node.lineno, name, id(node), id(node) in self.checked))
        return _constant(len(sites) - 1)

    def _each(self, nodes: List[Any]) -> List[Any]:
        return [self.visit(node) for node in nodes]

    def visit_FunctionDef(self, node: Any) -> Any:
        decorators = (each if isinstance(each, ast.Call) else ast.Call(each, [], []) for each in node.decorator_list)
        if not any(_COMPILED.search(called_name(decorator)) for decorator in decorators):
            self.checked |= checked_calls(node.body, asserted(node.body))
            first, line = len(sites), min(each.lineno for each in [node, *node.decorator_list])
            node.body = self._each(node.body)
            node.decorator_list = self._each(node.decorator_list)
            _called[self.file, line] = [site.name for site in sites[first:]]
        return node

    def visit_Lambda(self, node: Any) -> Any:
        return node  # callbacks are hot, and some libraries read their code

    def visit_match_case(self, node: Any) -> Any:
        node.body = self._each(node.body)
        return node

    def visit_AnnAssign(self, node: Any) -> Any:
        node.value = node.value and self.visit(node.value)
        return node

    def visit_Call(self, node: Any) -> Any:
        name, function = called_name(node), node.func
        node.args, node.keywords = self._each(node.args), self._each(node.keywords)
        if _is_public_attribute(function):
            node.func = _hook("method", node, self._site(node, name), self.visit(function.value))
        elif not (isinstance(function, ast.Name) and hasattr(builtins, name)) or name in _FOLLOWED_BUILTINS:
            node.func = _hook("function", node, self._site(node, name), self.visit(function))
        elif name != "super":
            # A library may shadow a builtin, as with `from numpy import *`.
            node.func = _hook("builtin", node, self._site(node, name), function)
        return node

    def visit_Attribute(self, node: Any) -> Any:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Load) and _is_public_attribute(node):
            return _hook("attribute", node, self._site(node, node.attr), node.value)
        return node

    def visit_Subscript(self, node: Any) -> Any:
        self.generic_visit(node)
        return _hook("item", node, node.value, _key(node)) if isinstance(node.ctx, ast.Load) else node

    def _operation(self, node: Any, operator: Any, *operands: Any) -> Any:
        name = _OPERATORS.get(type(operator))
        return _hook("operate", node, _constant(name), *operands) if name else node

    def visit_BinOp(self, node: Any) -> Any:
        self.generic_visit(node)
        return self._operation(node, node.op, node.left, node.right)

    def visit_UnaryOp(self, node: Any) -> Any:
        self.generic_visit(node)
        return self._operation(node, node.op, node.operand)

    def visit_Compare(self, node: Any) -> Any:
        self.generic_visit(node)
        return self._operation(node, node.ops[0], node.left, *node.comparators) if len(node.ops) == 1 else node

    def visit_AugAssign(self, node: Any) -> Any:
        self.generic_visit(node)
        if not isinstance(node.target, ast.Name):
            return node
        name = _constant("i" + _OPERATORS[type(node.op)].rstrip("_"))
        value = _hook("operate", node, name, ast.Name(id=node.target.id, ctx=ast.Load()), node.value)
        return ast.copy_location(ast.Assign(targets=[node.target], value=value), node)

    def visit_Assign(self, node: Any) -> Any:
        self.generic_visit(node)
        target = node.targets[0]
        if len(node.targets) > 1 or not (_is_public_attribute(target) or isinstance(target, ast.Subscript)):
            return node
        operation, key = ("setitem", _key(target)) if hasattr(target, "slice") else ("setattr", _constant(target.attr))
        call = _hook("assign", node, _constant(operation), node.value, target.value, key)
        return ast.copy_location(ast.Expr(value=call), node)

    def visit_For(self, node: Any) -> Any:
        self.generic_visit(node)
        node.iter = _hook("iterate", node.iter, node.iter)
        return node

    def visit_comprehension(self, node: Any) -> Any:
        return node if node.is_async else self.visit_For(node)
