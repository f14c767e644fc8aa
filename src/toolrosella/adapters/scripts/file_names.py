"""Names of files that code puts together from its own place and from literals, read without running it."""

import ast
import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass

from toolrosella.adapters.scripts.folders import NOT_DATA, WRITES
from toolrosella.adapters.scripts.statements import dotted

_JOINS = ("Path", "PurePath", "join", "joinpath")
_KEEPS = ("abspath", "realpath", "normpath", "resolve", "absolute", "str", "fspath")


@dataclass
class DataFiles:
    """The repository's data files that one script names. Each method gives the file, or nothing."""

    known: dict[str, str]
    is_file: Callable[[str], bool]
    code: str

    def learn(self, variable: str, value: ast.expr) -> None:
        if (text := file_name(value, self.known)) is not None:
            self.known[variable] = text

    def read_through(self, variable: str) -> str:
        """An earlier run's output may lie in the repository too."""
        file = self._as_data(self.known.get(variable))
        uses = re.findall(rf".*\b{re.escape(variable)}\b.*", self.code) if file else []
        return "" if any(map(WRITES.search, uses)) else file

    def spelled_by(self, node: ast.expr) -> str:
        """Unless a variable holds its name: that is a setting of its own."""
        texts = (self.known.get(each.id) for each in ast.walk(node) if isinstance(each, ast.Name))
        return "" if any(map(self._as_data, texts)) else self._as_data(file_name(node, self.known))

    def _as_data(self, name: str | None) -> str:
        return posixpath.normpath(name) if name and self.is_file(name) and not name.endswith(NOT_DATA) else ""


def file_name(node: ast.expr, known: dict[str, str]) -> str | None:
    """As in `HERE / "data" / "x.csv"`. `known` has the text of the variables, `__file__` among them."""
    match node:
        case ast.Constant(value=str() as text):
            return text
        case ast.Name(id=name) | ast.FormattedValue(value=ast.Name(id=name), format_spec=None):
            return known.get(name)
        case ast.BinOp(op=ast.Div()):
            return _joined([node.left, node.right], known, "/")
        case ast.BinOp(op=ast.Add()):
            return _joined([node.left, node.right], known, "")
        case ast.JoinedStr(values=parts):
            return _joined(parts, known, "")
        case ast.Attribute(attr="parent", value=inner):
            return _above(file_name(inner, known), 1)
        case ast.Subscript(value=ast.Attribute(attr="parents", value=inner), slice=ast.Constant(value=int() as level)):
            return _above(file_name(inner, known), min(level, 20) + 1)
    return _called(node, known) if isinstance(node, ast.Call) and not node.keywords else None


def _called(call: ast.Call, known: dict[str, str]) -> str | None:
    name = dotted(call).rpartition(".")[2]
    is_method = isinstance(call.func, ast.Attribute) and name in ("joinpath", "resolve", "absolute")
    parts = [call.func.value, *call.args] if is_method else call.args  # type: ignore[attr-defined]
    if name in ("getcwd", "cwd"):
        return "."
    if name == "dirname":
        return _above(_joined(parts, known, "/"), 1)
    return _joined(parts, known, "/") if name in (*_JOINS, *_KEEPS) else None


def _joined(parts: list[ast.expr], known: dict[str, str], separator: str) -> str | None:
    texts = [text for part in parts if (text := file_name(part, known)) is not None]
    return separator.join(texts) if parts and len(texts) == len(parts) and sum(map(len, texts)) < 1000 else None


def _above(path: str | None, levels: int) -> str | None:
    return path and posixpath.normpath(path + "/.." * levels)
