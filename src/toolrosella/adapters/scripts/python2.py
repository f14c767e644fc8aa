"""Python 2 text as Python 3 text, which is read and traced but never served.

It keeps the common arithmetic, so that its examples can agree with the real run. Importing this builds a parser.
"""

# mypy: disable-error-code="import-untyped"

import logging
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from fissix import refactor
from fissix.fixer_util import Name
from fissix.pgen2.parse import ParseError
from fissix.pgen2.tokenize import TokenError
from fissix.pygram import python_symbols as kinds

from toolrosella.adapters.scripts.statements import COMPILER
from toolrosella.repository.scan import parse_or_none

DIVIDE, DIVIDE_IN_PLACE, ROUND = "_py2_divide", "_py2_divide_in_place", "_py2_round"

_HELPERS = {
    "_py2_whole": '''
def _py2_whole(x):
    """Whether Python 2 divided this as a whole number. Pandas never did."""
    is_numpy = type(x).__module__.startswith("numpy")
    return getattr(getattr(x, "dtype", None), "kind", "f") in "iub" if is_numpy else isinstance(x, int)
''',
    DIVIDE: f"""
def {DIVIDE}(a, b):
    return a // b if _py2_whole(a) and _py2_whole(b) else a / b
""",
    DIVIDE_IN_PLACE: f"""
def {DIVIDE_IN_PLACE}(a, b):
    if _py2_whole(a) and _py2_whole(b):
        a //= b
    else:
        a /= b
    return a
""",
    ROUND: f'''
def {ROUND}(x, digits=0):
    """Python 2 rounded halves away from zero, and gave a float."""
    import decimal
    if not abs(x) < 1e16:
        return float(x)
    step = decimal.Decimal(1).scaleb(-digits)
    return float(decimal.Decimal(float(x)).quantize(step, decimal.ROUND_HALF_UP, decimal.Context(400)))
''',
}
# These change style rather than meaning, or are for test suites.
_UNWANTED = {"asserts", "buffer", "future", "idioms", "set_literal", "sorted", "ws_comma", "isinstance"}
_HEADER = re.compile(
    r"""(?:[ \t]*(?:#.*)?\n|from __future__ .*\n|[rRuU]?(\"\"\"|''')(?s:.*?)\1[ \t]*\n)*""",
)


def translated(text: str, futures: str = "") -> str | None:
    """Without its helpers; None if it is not Python 2 either. `futures` is code whose future imports apply too."""
    imported = " ".join(re.findall(r"(?m)^from __future__ import (.*)", f"{futures}\n{text}"))
    calls_print = "print_function" in imported or ("print(" in text and parse_or_none(text))
    for prints in (True,) if calls_print else (False, True):
        try:
            tree = _tool(prints).refactor_string(text + "\n", "")
        except (ParseError, TokenError, SyntaxError, RecursionError):
            continue
        _keep_arithmetic(tree, divides="division" not in imported)
        result = str(tree)[:-1]
        return result if parse_or_none(result) else None
    return None


def with_helpers(text: str, users: str) -> str:
    """The text with the definitions that the code in `users` needs, below its opening comments and docstring."""
    names = [name for name in _HELPERS if f"{name}(" in users]
    names = ["_py2_whole", *names] if DIVIDE in users else names
    header = _HEADER.match(text)
    at = header.end() if header else 0
    definitions = "".join(f"{_HELPERS[name]}\n" for name in names)
    return f"{text[:at]}{definitions}\n{text[at:]}" if names else text


def with_explicit_imports(text: str, siblings: set[str]) -> str:
    """In a package, Python 2 looked for a module beside the importing one first."""

    def explicit(match: re.Match[str]) -> str:
        indent, word, name, rest = match.groups()
        if name not in siblings or (word == "import" and rest.startswith((".", ","))):
            return match[0]
        return f"{indent}from .{name}{rest}" if word == "from" else f"{indent}from . import {name}{rest}"

    return text if "absolute_import" in text else re.sub(r"(?m)^([ \t]*)(from|import) +(\w+)(.*)", explicit, text)


@cache
def _tool(prints_with_a_function: bool) -> Any:
    names = set(refactor.get_all_fix_names("fissix.fixes")) - _UNWANTED - {"import"}
    options = {"print_function": prints_with_a_function}
    tool = refactor.RefactoringTool([f"fissix.fixes.fix_{name}" for name in sorted(names)], options)
    tool.logger = logging.Logger("translation", logging.CRITICAL)
    tool.log_error = _reraise
    return tool


def _reraise(*_: object) -> None:
    raise  # called while a parser's error is being handled


def _keep_arithmetic(tree: Any, divides: bool) -> None:
    shadows_round = re.search(r"\bdef round\b|import .*(\bround\b|\*)", str(tree))
    for node in list(_outside_compiled(tree)):
        words = [getattr(child, "value", "") for child in node.children]
        if node.type == kinds.term and divides and "/" in words:
            _divide(node)
        elif node.type == kinds.expr_stmt and divides and words[1] == "/=":
            _divide_in_place(node)
        elif node.type == kinds.power and words[0] == "round" and not shadows_round:
            node.children[0].value = ROUND


def _outside_compiled(node: Any) -> Iterator[Any]:
    """Inner nodes first. Numba could not call the helpers."""
    decorators = re.findall(r"@ *([\w.]+)", str(node.children[0])) if node.type == kinds.decorated else []
    if node.children and not any(map(COMPILER.fullmatch, decorators)):
        for child in node.children:
            yield from _outside_compiled(child)
        yield node


def _divide(term: Any) -> None:
    """`a * b / c` is one term, worked from the left."""
    first, *rest = term.children
    prefix, done, is_float = term.prefix, _bare(first), _is_float(first)
    for sign, operand in zip(rest[::2], rest[1::2], strict=True):
        is_float = is_float or _is_float(operand)
        if sign.value == "/" and not is_float:
            breaks = "".join(each.prefix for each in (sign, operand) if "\n" in each.prefix)
            done = f"{DIVIDE}({done},{breaks or ' '}{_bare(operand)})"
        else:
            done += f"{sign}{operand}"
    term.replace(Name(done, prefix))


def _divide_in_place(statement: Any) -> None:
    target, sign, value = statement.children
    if not _is_float(value):
        sign.value = "="
        value.replace(Name(f"{DIVIDE_IN_PLACE}({_bare(target)}, {_bare(value)})", value.prefix))


def _bare(node: Any) -> str:
    return str(node)[len(node.prefix) :]


def _is_float(node: Any) -> bool:
    return bool(re.fullmatch(r"-?(\d*\.\d*(e[-+]?\d+)?|\d+e[-+]?\d+)|float\([^()]*\)", _bare(node), re.IGNORECASE))
