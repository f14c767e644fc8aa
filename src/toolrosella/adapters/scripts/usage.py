"""What a function's body shows of the values that it expects."""

import ast
import re
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

from toolrosella.adapters.scripts.documents import MAX_CODE_CHARACTERS, read_document
from toolrosella.adapters.scripts.statements import dotted
from toolrosella.repository.about import read_text
from toolrosella.repository.scan import parse_or_none
from toolrosella.toolkit.findings import Symbol

Signs = dict[str, set[str]]  # parameter -> what is done with it

_ATTRIBUTES = {
    "array": "shape size ndim T dtype reshape astype flatten ravel dot transpose argmax argsort mean sum std max min",
    "series": "diff rolling iloc loc shift pct_change dropna fillna resample ewm idxmax",
    "table": "columns groupby iterrows itertuples merge",
    "str": "split upper lower strip startswith endswith replace encode",
    "list": "append extend",
    "dict": "keys items",
}
_SIGN_OF_ATTRIBUTE = {name: sign for sign, names in _ATTRIBUTES.items() for name in names.split()}
_OPENS = re.compile(r"(.*\.)?(open|read_\w+|loadtxt|genfromtxt|loadmat|imread|File|Dataset|isfile|splitext|listdir)")
_SAVES = re.compile(r".*\.(to_csv|savefig|savetxt|savez?|imwrite|imsave)")
_REDUCES = re.compile(
    r"(np|numpy|stats|scipy\.\w+)\.(mean|median|sum|std|var|diff|cumsum|sort|array|asarray|\w*fft\w*)"
)


class Code:
    """The functions of a repository's files, parsed on demand."""

    def __init__(self, source: Path) -> None:
        self.source = source
        self.trees = lru_cache(maxsize=None)(self._trees)

    def _trees(self, file: str) -> list[ast.Module]:
        if not file.endswith(".ipynb"):
            text = read_text(self.source, file) if file.endswith(".py") else ""
            return [tree] if len(text) < MAX_CODE_CHARACTERS and (tree := parse_or_none(text)) else []
        try:
            cells = read_document(file, read_text(self.source, file, 100 << 20)).cells
        except ValueError:
            return []
        return [cell.tree for cell in cells if cell.tree]

    def function(self, symbol: Symbol) -> ast.FunctionDef | None:
        *owners, name = re.split(r"[.:]", symbol.identity or symbol.target)
        path = [name, "__init__"] if symbol.kind == "constructor" else [*owners[-1:], name] if symbol.owner else [name]
        return self._find(symbol.file, path)

    def _find(self, file: str, path: list[str]) -> ast.FunctionDef | None:
        found = None
        body = [node for tree in self.trees(file) for node in tree.body]
        for part in path:
            found = next((node for node in reversed(body) if getattr(node, "name", "") == part), None)
            body = getattr(found, "body", [])
        return found if isinstance(found, ast.FunctionDef) else None

    def signs(self, symbol: Symbol) -> Signs:
        function = self.function(symbol)
        return self._signs(symbol.file, function, depth=2) if function else defaultdict(set)

    def _signs(self, file: str, function: ast.FunctionDef, depth: int) -> Signs:
        """A name that is assigned to shows nothing of the argument from there on."""
        signs: Signs = defaultdict(set)
        stores = [node for node in ast.walk(function) if isinstance(node, ast.Assign)]
        ends = {getattr(each, "id", ""): node.end_lineno or 0 for node in reversed(stores) for each in node.targets}
        methods = {id(node.func) for node in ast.walk(function) if isinstance(node, ast.Call)}
        for parent in ast.walk(function):
            if isinstance(parent, ast.Attribute) and parent.attr in ("values", "index") and id(parent) not in methods:
                root = parent.value.value if isinstance(parent.value, ast.Subscript) else parent.value
                signs[getattr(root, "id", "")].add("series")
            match parent:
                case ast.Assign(targets=[ast.Tuple(elts=[_, _])], value=ast.Attribute(ast.Name(id=name), "shape")):
                    signs[name].add("matrix")
                case ast.Subscript(value=ast.Attribute(ast.Name(id=name), "shape"), slice=ast.Constant(value=1)):
                    signs[name].add("matrix")
            for node in ast.iter_child_nodes(parent):
                if isinstance(node, ast.Name) and node.lineno <= ends.get(node.id, node.lineno):
                    signs[node.id] |= _shown_by(parent, node) | self._passed_on(file, parent, node, depth)
        return signs

    def _passed_on(self, file: str, call: ast.AST, node: ast.Name, depth: int) -> set[str]:
        if not depth or not isinstance(call, ast.Call) or node not in call.args:
            return set()
        callee = self._find(file, [dotted(call.func)])
        names = callee.args.args[call.args.index(node) :] if callee else []
        return self._signs(file, callee, depth - 1)[names[0].arg] if callee and names else set()


def form_of(signs: set[str]) -> str:
    """The form that plain JSON must be given, where the signs leave no doubt."""
    if "str" in signs or "dict" in signs or "list" in signs:
        return ""
    if "table" in signs or {"series", "keyed"} <= signs:
        return "table"
    if "series" in signs:
        return "series"
    if signs & {"array", "matrix"} or ("arithmetic" in signs and signs & {"sequence", "reduced"}):
        return "array"
    return "path" if "input" in signs else ""


def _shown_by(parent: ast.AST, node: ast.Name) -> set[str]:
    match parent:
        case ast.Attribute(attr=name):
            return {_SIGN_OF_ATTRIBUTE.get(name, "object")}
        case ast.Subscript(slice=key) if parent.value is node:
            is_text = isinstance(key, ast.Constant) and isinstance(key.value, str)
            return {"keyed" if is_text else "matrix" if isinstance(key, ast.Tuple) else "sequence"}
        case ast.Subscript() | ast.Slice():
            return {"int"}
        case ast.For() | ast.comprehension() if parent.iter is node:
            return {"sequence"}
        case ast.BinOp(left=ast.Constant(value=str())) | ast.BinOp(right=ast.Constant(value=str())):
            return {"text"}
        case ast.BinOp(op=ast.Sub() | ast.Div() | ast.Pow() | ast.Mult()):
            return {"arithmetic"}
        case ast.Call():
            return {"function"} if parent.func is node else _shown_by_call(parent, node)
    return set()


def _shown_by_call(call: ast.Call, node: ast.Name) -> set[str]:
    name, is_first = dotted(call.func), call.args[:1] == [node]
    mode = str(getattr(call.args[1], "value", "")) if len(call.args) > 1 else ""
    if is_first and (_SAVES.fullmatch(name) or (name == "open" and re.fullmatch(r"[wa][bt+]*", mode))):
        return {"output"}
    if is_first and _OPENS.fullmatch(name):
        return {"input"}
    if is_first and _REDUCES.fullmatch(name):
        return {"reduced"}
    if name in ("len", "enumerate", "zip", "sorted", "sum"):
        return {"sequence"}
    return {"int"} if re.fullmatch(r"range|\w+\.(zeros|ones|empty|eye|arange)", name) else set()
