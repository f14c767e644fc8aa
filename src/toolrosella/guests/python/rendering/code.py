"""A caller's code, as a part of a script."""

import ast
import re
from typing import List, Optional, Set, Tuple

_NEEDS_ITS_OWN_START = re.compile(r"__future__|\b(exit|quit|SystemExit)\b")


def names_bound_in(code: str) -> Set[str]:
    """Those that the script's own statements must avoid. A module under its own name is the same to both."""
    names = set()
    for node in ast.walk(_parsed(code) or ast.parse("")):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            names.add(node.name)
        elif isinstance(node, ast.Import):
            names.update(each.asname for each in node.names if each.asname)
        elif isinstance(node, ast.ImportFrom):
            names.update(each.asname or each.name for each in node.names)
    return names


def in_place(code: str) -> Optional[Tuple[List[str], str]]:
    """Its statements and its closing expression, or None if it cannot stand in the middle of a script."""
    tree = _parsed(code)
    if tree is None or _NEEDS_ITS_OWN_START.search(code):
        return None
    if not tree.body or not isinstance(tree.body[-1], ast.Expr):
        return [code.strip("\n")], ""
    last, lines = tree.body[-1], code.encode().splitlines(keepends=True)
    before = b"".join([*lines[: last.lineno - 1], lines[last.lineno - 1][: last.col_offset]]).decode()
    closing = ast.get_source_segment(code, last) or ""
    if isinstance(last.value, ast.Call) and getattr(last.value.func, "id", "") == "print":
        return [(before + closing).strip("\n")], ""
    return list(filter(None, [before.strip("\n")])), f"({closing})" if isinstance(last.value, ast.Tuple) else closing


def _parsed(code: str) -> Optional[ast.Module]:
    try:
        return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError):
        return None
