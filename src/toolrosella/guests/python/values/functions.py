"""Functions, which a caller gives as the text of a lambda."""

import ast
import math
from typing import Any

from ...protocol.values import Spec, is_reference
from .. import lambdas
from ..reach import BUILTINS, check_callable
from .decoding import Decoder
from .kinds import decodes, spells
from .script import ScriptParts
from .spelling import Speller

_ONLY_IN_MATH = ("erf", "erfc", "gamma", "lgamma", "factorial", "comb", "perm", "fsum", *lambdas.CONSTANTS)


@decodes("function")
def _decode_function(spec: Spec, decoder: Decoder) -> Any:
    value = spec["value"]
    return check_callable(decoder.decode(value)) if is_reference(value) else lambdas.build(value, decoder.reach)


@spells("function")
def _spell_function(spec: Spec, speller: Speller) -> str:
    if not isinstance(spec["value"], str):
        return speller.of(spec["value"])
    return f"({ast.unparse(_Names(speller.script).visit(lambdas.check(spec['value'])))})"


class _Names(lambdas.Scoped):
    """Gives a lambda's free names the meanings that they had in the worker."""

    def __init__(self, script: ScriptParts) -> None:
        self._script = script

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
        is_math = in_math and (node.id in _ONLY_IN_MATH or not self._script.has_prefix("numpy"))
        general = f"math.{in_math}" if is_math else f"numpy.{max(spellings, key=len)}"
        source = self._script.symbol(general)
        if node.id in lambdas.CONSTANTS or not self._script.packages or node.id == "log":
            return ast.Name(source)
        return ast.Name(f"getattr({self._script.module(self._script.packages[0])}, {node.id!r}, {source})")
