"""Which of a program's arguments end up in a shell string or in evaluated code, as far as its own file shows.

Names are followed without regard to scope, and only through expressions that build text.
"""

import ast

from toolrosella.evidence.program import Argument

_SHELL_CALLS = frozenset({"system", "popen", "getoutput", "getstatusoutput"})
_KEEPS_TEXT = frozenset(
    {"format", "join", "str", "replace", "strip", "rstrip", "lstrip", "split", "lower", "upper", "abspath", "realpath"}
    | {"basename", "dirname", "splitext", "expanduser", "Path"}
)


class Flows:
    def __init__(self, tree: ast.Module) -> None:
        nodes = list(ast.walk(tree))
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        self._shell = {name for call in calls if _runs_a_shell(call) for name in _names(call.args[0])}
        self._evaluated = {name for call in calls if _evaluates(call) for name in _names(call.args[0])}
        self._sources: dict[str, set[str]] = {}  # a name -> those from which its value is made
        if self._shell or self._evaluated:
            self._note_assignments(nodes)
            self._note_calls(nodes, calls)

    def into_shell(self, arguments: list[Argument]) -> list[str]:
        return self._reaching(self._shell, arguments)

    def into_code(self, arguments: list[Argument]) -> list[str]:
        return self._reaching(self._evaluated, arguments)

    def _reaching(self, ends: set[str], arguments: list[Argument]) -> list[str]:
        reached, waiting = set(ends), list(ends)
        while waiting:
            new = self._sources.get(waiting.pop(), set()) - reached
            reached |= new
            waiting += new
        free = [each for each in arguments if each.count != 0 and not each.choices and each.type in ("", "string")]
        positions = {each.name: f"argv[{at}]" for at, each in enumerate((a for a in arguments if a.positional), 1)}
        return [each.name for each in free if reached & {each.variable, *each.flags, positions.get(each.name)}]

    def _note(self, name: str, value: ast.AST) -> None:
        self._sources.setdefault(name, set()).update(_names(value))

    def _note_assignments(self, nodes: list[ast.AST]) -> None:
        for node in nodes:
            if isinstance(node, ast.Assign | ast.AugAssign | ast.For):
                targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                for name in (name for target in targets for name in _names(target)):
                    self._note(name, node.iter if isinstance(node, ast.For) else node.value)

    def _note_calls(self, nodes: list[ast.AST], calls: list[ast.Call]) -> None:
        functions = {node.name: node.args.args for node in nodes if isinstance(node, ast.FunctionDef)}
        for call in calls:
            if isinstance(call.func, ast.Attribute) and call.func.attr in ("append", "extend") and call.args:
                self._note(_called(call.func.value), call.args[0])
            elif (declared := functions.get(_called(call.func))) is not None:
                names = [each.arg for each in declared if each.arg != "self"]
                given = [*zip(names, call.args, strict=False), *((each.arg, each.value) for each in call.keywords)]
                for name, value in given:
                    self._note(name or "", value)


def _called(node: ast.AST) -> str:
    return str(getattr(node, "id", None) or getattr(node, "attr", ""))


def _runs_a_shell(call: ast.Call) -> bool:
    asks = any(each.arg == "shell" and getattr(each.value, "value", True) for each in call.keywords)
    return bool(call.args) and (asks or _called(call.func) in _SHELL_CALLS)


def _evaluates(call: ast.Call) -> bool:
    return bool(call.args) and isinstance(call.func, ast.Name) and call.func.id in ("eval", "exec")


def _names(node: ast.AST) -> set[str]:
    """Those whose text may be part of this expression's."""
    if isinstance(node, ast.Name | ast.Attribute):
        return {_called(node)}
    if isinstance(node, ast.Subscript):
        key = getattr(node.slice, "value", None)
        if isinstance(key, str):
            return {key, key.strip("<>")}
        return {f"argv[{key}]"} if _called(node.value) == "argv" else _names(node.value)
    if isinstance(node, ast.Call):
        receiver = [node.func.value] if isinstance(node.func, ast.Attribute) else []
        parts = [*receiver, *node.args, *node.keywords] if _called(node.func) in _KEEPS_TEXT else []
    else:
        parts = [node.body, node.orelse] if isinstance(node, ast.IfExp) else list(ast.iter_child_nodes(node))
    return {name for part in parts for name in _names(part)}
