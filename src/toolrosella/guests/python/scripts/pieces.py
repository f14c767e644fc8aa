"""Pieces of a script or notebook, compiled so that tracebacks give their true place."""

import __future__

import ast
import linecache
from typing import Any, Dict, List

Piece = Dict[str, Any]  # source, line, and in a notebook, cell


def file_name(path: str, piece: Piece) -> str:
    return "{}, cell {}".format(path, piece["cell"]) if piece.get("cell") else path


def parsed(path: str, piece: Piece) -> ast.Module:
    name, text, line = file_name(path, piece), str(piece["source"]), int(piece["line"])
    is_guarded = text[:1] in (" ", "\t") and line > 1  # it stood under `if __name__ == "__main__"`
    text = "\n" * (line - 2) + "if True:\n" + text if is_guarded else "\n" * (line - 1) + text
    if piece.get("cell"):
        known = linecache.getlines(name)
        lines = text.splitlines(True)
        merged = [old if old.strip() else new for old, new in zip(known, lines)]
        linecache.cache[name] = (0, None, merged + known[len(merged) :] + lines[len(merged) :], name)
    tree = ast.parse(text, name)
    # They are compiled in as flags, and a notebook may have them anywhere in a cell.
    tree.body = [each for each in tree.body if getattr(each, "module", "") != "__future__"]
    return tree


def flags_of(futures: List[str]) -> int:
    return sum(getattr(__future__, future).compiler_flag for future in set(futures) if hasattr(__future__, future))


def compiled(tree: Any, name: str, futures: List[str]) -> Any:
    return compile(tree, name, "exec", flags_of(futures), dont_inherit=True)
