"""The top-level statements of a document, and the names that each sets and reads."""

import ast
import re
import symtable
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from toolrosella.adapters.scripts.documents import Cell, Document

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef

COMPILER = re.compile(r"(.*\.)?(n?jit|(gu)?vectorize|cfunc|stencil)")
_DECORATES_FOR_A_SCREEN = re.compile(r"(.*\.)?interact(ive|_manual)?|st\.\w+|.*\.(route|callback|pyqtSlot|Slot)")
_COMPREHENSIONS = ("listcomp", "setcomp", "dictcomp", "genexpr")


@dataclass
class Statement:
    node: ast.stmt
    cell: Cell
    source: str
    line: int
    guarded: bool  # it stands under `if __name__ == "__main__"`
    sets: set[str] = field(default_factory=set)
    reads: set[str] = field(default_factory=set)  # as it runs
    reads_later: set[str] = field(default_factory=set)  # in the functions that it defines
    sets_later: set[str] = field(default_factory=set)  # there too, after `global`

    @cached_property
    def is_import(self) -> bool:
        """Also a `try` or `if` that only chooses between imports."""
        inner = list(at_run_time(self.node))
        imports = any(isinstance(node, ast.Import | ast.ImportFrom) for node in inner)
        return imports and isinstance(self.node, ast.Import | ast.ImportFrom | ast.Try | ast.If) and len(inner) < 150

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, Definition)

    @cached_property
    def is_compiled(self) -> bool:
        """Numba and the like fix the values of a function's globals when they compile it."""
        return any(COMPILER.fullmatch(dotted(each)) for each in getattr(self.node, "decorator_list", ()))

    @cached_property
    def calls(self) -> list[ast.Call]:
        return [node for node in at_run_time(self.node) if isinstance(node, ast.Call)]


def statements_of(document: Document) -> list[Statement]:
    found = []
    for cell in document.cells:
        for node, guarded in flattened(cell.tree.body if cell.tree else []):
            for source, line in _sources(cell, node):
                found.append(_with_names(Statement(node, cell, source, line, guarded)))
    return found


def flattened(body: list[ast.stmt]) -> Iterator[tuple[ast.stmt, bool]]:
    """Each statement, and whether it is under the `__main__` guard."""
    for node in body:
        if isinstance(node, ast.If) and re.search(r"__name__ (==|in) |== __name__", ast.unparse(node.test)):
            yield from ((inner, True) for inner in node.body)
        else:
            yield node, False


def at_run_time(node: ast.AST) -> Iterator[ast.AST]:
    """The node and all within it, in the order of the text, but not the bodies of functions."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)
        inner = [node.args] if is_function else list(ast.iter_child_nodes(node))  # type: ignore[attr-defined]
        waiting += reversed(inner)


def dotted(node: ast.AST) -> str:
    """The name at the root of an attribute, subscript or call, with the attributes that follow it."""
    parts = []
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        parts += [node.attr] if isinstance(node, ast.Attribute) else []
        node = node.func if isinstance(node, ast.Call) else node.value
    return ".".join([getattr(node, "id", ""), *reversed(parts)])


def stored(node: ast.AST) -> list[str]:
    """The plain names that are assigned within it."""
    names = (each for each in at_run_time(node) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store))
    return [each.id for each in names]


def _sources(cell: Cell, node: ast.stmt) -> Iterator[tuple[str, int]]:
    if isinstance(node, ast.Import):  # one by one, so that `import numpy, tkinter` can be had in part
        yield from ((ast.unparse(ast.Import([alias])), node.lineno) for alias in node.names)
    elif hasattr(node, "body") or hasattr(node, "cases"):
        decorators = getattr(node, "decorator_list", [])
        first = min(each.lineno for each in (node, *decorators))
        lines = cell.lines[first - 1 : node.end_lineno]
        for each in decorators:
            if _DECORATES_FOR_A_SCREEN.fullmatch(dotted(each)):
                start, end = each.lineno - first, each.end_lineno - first + 1
                lines[start:end] = [" " * node.col_offset + "#"] * (end - start)
        yield "\n".join(lines), first
    else:
        yield cell.source[slice(*cell.span(node))], node.lineno


def _with_names(statement: Statement) -> Statement:
    text = re.sub(r"\b(await|async) +", "", statement.source)  # a notebook may have these outside a function
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            table = symtable.symtable(f"if 1:\n{text}" if text[:1].isspace() else text, "", "exec")
    except SyntaxError:
        return statement
    for symbol in table.get_symbols():
        if symbol.is_assigned() or symbol.is_imported() or symbol.is_namespace():
            statement.sets.add(symbol.get_name())
        if symbol.is_referenced():
            statement.reads.add(symbol.get_name())
    _add_inner_names(statement, table, later=False)
    for node in at_run_time(statement.node):
        if isinstance(node, ast.AugAssign):
            statement.reads.add(dotted(node.target).partition(".")[0])
    statement.reads -= _set_before_use(statement.node)
    return statement


def _add_inner_names(statement: Statement, outer: symtable.SymbolTable, later: bool) -> None:
    for table in outer.get_children():
        is_later = later or (isinstance(table, symtable.Function) and table.get_name() not in _COMPREHENSIONS)
        for symbol in table.get_symbols():
            if symbol.is_global() and symbol.is_referenced():
                (statement.reads_later if is_later else statement.reads).add(symbol.get_name())
            if symbol.is_declared_global() and symbol.is_assigned():
                statement.sets_later.add(symbol.get_name())
                statement.reads_later.add(symbol.get_name())
        _add_inner_names(statement, table, is_later)


def _set_before_use(node: ast.stmt) -> set[str]:
    """What a loop or `with` block sets afresh, so that earlier values do not matter."""
    if not isinstance(node, ast.For | ast.With):
        return set()
    heads = [node.target] if isinstance(node, ast.For) else [item.optional_vars or item for item in node.items]
    sources = [node.iter] if isinstance(node, ast.For) else [item.context_expr for item in node.items]
    used = {each.id for source in sources for each in ast.walk(source) if isinstance(each, ast.Name)}
    return {name for head in heads for name in stored(head)} - used
