"""The values that a repository's own code gives to each name, and the functions that it gets them from."""

import ast
from collections import defaultdict
from collections.abc import Iterable

from toolrosella.adapters.scripts.literals import literal
from toolrosella.adapters.scripts.statements import dotted
from toolrosella.adapters.scripts.usage import Code
from toolrosella.toolkit.model import Json

MAX_FILES = 120


class KnownValues:
    def __init__(self, code: Code, files: Iterable[str]) -> None:
        self.values: dict[str, list[Json]] = defaultdict(list)  # by the name of a variable or keyword
        self.passed: dict[tuple[str, int | str], list[Json]] = defaultdict(list)  # by function, and place or keyword
        self.makers: dict[str, list[tuple[str, str]]] = defaultdict(list)  # name -> a function, a path in its result
        for file in list(dict.fromkeys(files))[:MAX_FILES]:
            for node in (node for tree in code.trees(file) for node in ast.walk(tree)):
                if isinstance(node, ast.Assign):
                    self._assignment(node.targets[0], node.value)
                elif isinstance(node, ast.Call):
                    self._call(node)

    def _assignment(self, target: ast.expr, value: ast.expr) -> None:
        parts = [(each, f"[{at}]") for at, each in enumerate(target.elts)] if isinstance(target, ast.Tuple) else []
        used = {node.id for node in ast.walk(value) if isinstance(node, ast.Name)}  # `x = check(x)` makes no x
        for each, path in parts or [(target, "")]:
            if isinstance(each, ast.Name) and isinstance(value, ast.Call) and each.id not in used:
                self.makers[each.id].append((dotted(value).rpartition(".")[2], path))
        if isinstance(target, ast.Name):
            self.values[target.id] += filter(None, literal(value))  # zero and "" are mostly placeholders

    def _call(self, call: ast.Call) -> None:
        name = dotted(call).rpartition(".")[2]
        for place, value in enumerate(call.args):
            self.passed[name, place] += literal(value)
        for keyword in call.keywords:
            self.passed[name, keyword.arg or ""] += literal(keyword.value)
