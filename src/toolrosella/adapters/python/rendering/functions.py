"""A caller's lambda as source, with the names that it leaves free."""

import ast
import math

from toolrosella.adapters.python.rendering.script import Script
from toolrosella.guests.python import lambdas
from toolrosella.guests.python.reach import BUILTINS


def function_source(text: str, script: Script, has_numpy: bool) -> str:
    return f"({ast.unparse(_Names(script, has_numpy).visit(lambdas.check(text)))})"


class _Names(lambdas.Scoped):
    """Gives a lambda's free names the meanings that they had in the worker."""

    def __init__(self, script: Script, has_numpy: bool) -> None:
        self._script, self._has_numpy = script, has_numpy

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        names = lambdas.dotted(node)
        if not names or names[0] in self.bound or not self._script.has_prefix(lambdas.MODULES.get(names[0], names[0])):
            return self.generic_visit(node)
        return ast.Name(self._script.symbol(".".join([lambdas.MODULES.get(names[0], names[0]), *names[1:]])))

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id in self.bound or node.id in BUILTINS:
            return node
        if node.id not in (*lambdas.FUNCTIONS, *lambdas.CONSTANTS):
            return ast.Name(self._script.symbol(f"{''.join(self._script.packages[:1])}.{node.id}"))
        spellings = lambdas.spellings(node.id)
        in_math = next((name for name in spellings if hasattr(math, name)), None)
        is_only_there = node.id in (
            "erf",
            "erfc",
            "gamma",
            "lgamma",
            "factorial",
            "comb",
            "perm",
            "fsum",
            *lambdas.CONSTANTS,
        )
        general = (
            f"math.{in_math}"
            if in_math and (is_only_there or not self._has_numpy)
            else f"numpy.{max(spellings, key=len)}"
        )
        source = self._script.symbol(general)
        if node.id in lambdas.CONSTANTS or not self._script.packages or node.id == "log":
            return ast.Name(source)
        return ast.Name(f"getattr({self._script.module(self._script.packages[0])}, {node.id!r}, {source})")
