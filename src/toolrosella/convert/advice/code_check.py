"""The paper's Code_check: the names in a piece of Python, held against the symbols that really exist.

It catches mistakes, and is no security boundary: example code only ever runs in the sandbox.
"""

import ast
import difflib
from collections.abc import Iterator, Sequence

from toolrosella.toolkit.findings import CodeReport, Symbol

MAX_CODE_CHARACTERS = 20_000

NUMERIC = frozenset({"numpy", "scipy", "pandas"})
STANDARD = frozenset(
    {"cmath", "collections", "csv", "datetime", "decimal", "fractions", "functools", "io", "itertools", "json"}
    | {"math", "operator", "pathlib", "random", "re", "statistics", "string", "tempfile", "textwrap"}
    | {"copy", "dataclasses", "types", "typing"}
)
_DYNAMIC = frozenset({"eval", "exec", "compile", "__import__", "getattr"})


def signature(symbol: Symbol) -> str:
    stars = {"var_positional": "*", "var_keyword": "**"}
    parameters = [
        stars.get(p.kind, "")
        + p.name
        + (f": {p.annotation}" if p.annotation else "")
        + (f"={p.default}" if p.default else "")
        for p in symbol.parameters
    ]
    return f"{symbol.target}({', '.join(parameters)})"


class SymbolTable:
    def __init__(self, reports: Sequence[CodeReport], symbols: Sequence[Symbol]) -> None:
        self.symbols = {path: s for s in symbols if not s.load_error for path in (*s.aliases, s.target)}
        self._methods = {path.rpartition(".")[2] for path, s in self.symbols.items() if s.owner}
        self._holders = {module.name for report in reports for module in report.modules}
        for path in self.symbols:
            self._holders.update(path[:index] for index, letter in enumerate(path) if letter == ".")
        parts = (part for report in reports for part in report.modules)
        self._imported = {name for part in parts for name in part.imports}
        self._packages = {holder.partition(".")[0] for holder in self._holders}

    def mismatches(self, code: str) -> list[str]:
        """What is wrong with the code, each with the real signatures that come nearest."""
        if len(code) > MAX_CODE_CHARACTERS:
            return [f"The example is over {MAX_CODE_CHARACTERS} characters."]
        try:
            nodes = list(ast.walk(ast.parse(code)))
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            return [f"The example is not valid Python: {error}."]
        imports = list(_imports(nodes))
        names = {name: bound for name, bound, _ in imports if bound.partition(".")[0] in self._packages}
        names |= self._instances(nodes, names)
        calls = [(node, _path(node.func, names)) for node in nodes if isinstance(node, ast.Call)]
        found = [self._import_fault(path) for _, _, path in imports]
        found += [self._call_fault(node, path) for node, path in calls if path]
        found += [f"Do not use {node.id}." for node in nodes if isinstance(node, ast.Name) and node.id in _DYNAMIC]
        if not any(path for _, path in calls):
            found.append("The example calls nothing of the repository.")
        return list(dict.fromkeys(filter(None, found)))

    def unknown(self, path: str) -> str:
        """The message for a path that is not a symbol."""
        last = path.rpartition(".")[2]
        same_name = [known for known in self.symbols if known.rpartition(".")[2] == last]
        near = dict.fromkeys([*same_name[:2], *difflib.get_close_matches(path, self.symbols, 3)])
        real = "; ".join(dict.fromkeys(signature(self.symbols[known]) for known in near))
        return f"{path} does not exist." + (f" These do: {real}." if real else "")

    def _instances(self, nodes: list[ast.AST], names: dict[str, str]) -> dict[str, str]:
        """Variables that are assigned once, from a constructor. `Class()` stands for an instance of it."""
        stored = [node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
        instances = {}
        for node in nodes:
            match node:
                case ast.Assign(targets=[ast.Name(id=name)], value=ast.Call(func=called)) if stored.count(name) == 1:
                    symbol = self.symbols.get(_path(called, names))
                    if symbol and symbol.kind == "constructor":
                        instances[name] = f"{symbol.target}()"
        return instances

    def _import_fault(self, path: str) -> str:
        package = path.partition(".")[0]
        if package in self._packages:
            known = path in self._holders or path in self.symbols
            return "" if known else f"{self.unknown(path)} Import modules, classes and functions only, by name."
        if package in NUMERIC | STANDARD | self._imported:
            return ""
        return f"{path} may not be imported. The repository's packages are: {', '.join(sorted(self._packages)[:20])}."

    def _call_fault(self, call: ast.Call, path: str) -> str:
        holder, _, name = path.rpartition(".")
        of_instance = "()" in path
        symbol = self.symbols.get(path.replace("()", ""))
        if path.endswith("()"):
            return ""  # an instance that is called
        if symbol:
            return _argument_fault(call, symbol)
        if holder.removesuffix("()") in self.symbols:
            # An inherited method may be listed only under the class that defines it.
            return "" if name in self._methods else self.unknown(path.replace("()", ""))
        if of_instance:
            return ""  # a method of one of its attributes, which the table does not list
        return self.unknown(path)


def _argument_fault(call: ast.Call, symbol: Symbol) -> str:
    if not symbol.parameters or any(parameter.kind == "var_keyword" for parameter in symbol.parameters):
        return ""
    known = {parameter.name for parameter in symbol.parameters}
    wrong = [keyword.arg for keyword in call.keywords if keyword.arg and keyword.arg not in known]
    return f"{signature(symbol)} has no parameter {', '.join(wrong)}." if wrong else ""


def _imports(nodes: list[ast.AST]) -> Iterator[tuple[str, str, str]]:
    """The name that each import binds, the path that this name stands for, and the path that is imported."""
    for node in nodes:
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                yield alias.asname or top, alias.name if alias.asname else top, alias.name
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                path = f"{'.' * node.level}{node.module or ''}.{alias.name}"
                yield alias.asname or alias.name, path, path


def _path(node: ast.expr, names: dict[str, str]) -> str:
    """The import path of a dotted name, or nothing if it does not start in the repository."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([names[node.id], *reversed(parts)]) if isinstance(node, ast.Name) and node.id in names else ""
