"""The arguments of a script that reads `sys.argv` itself, from its code."""

import ast
import re

from msgspec.structs import replace

from toolrosella.evidence.program import Argument, Role, ValueType, distinctly_named, identifier, option_name
from toolrosella.toolkit.model import Json

MAX_POSITION = 40

_CONVERSIONS: dict[str, ValueType] = {"int": "integer", "float": "number"}
_READERS = re.compile(r"(?i)open|.*(?:read|load|parse|genfromtxt).*")


def read_argv(tree: ast.Module) -> list[Argument]:
    """Empty if the script walks through the list itself, so that only its help can tell."""
    return _ArgvReader(tree).arguments()


class _ArgvReader:
    def __init__(self, tree: ast.Module) -> None:
        self._nodes = list(ast.walk(tree))
        self._parents = {child: node for node in self._nodes for child in ast.iter_child_nodes(node)}
        self._offsets = {"argv": 0}  # a name for the list -> the position of its first item
        self._note_aliases()

    def arguments(self) -> list[Argument]:
        if (options := self._getopt()) is not None:
            return distinctly_named(options)
        found: dict[int, Argument] = {}
        for node in sorted(self._nodes, key=lambda node: getattr(node, "lineno", 0)):
            for position, argument in self._uses(node):
                if 0 < position <= MAX_POSITION:
                    found[position] = _merged(found.get(position), argument)
        last_required = max((position for position, each in found.items() if each.required), default=0)
        arguments = []
        for position in range(1, max(found, default=0) + 1):
            argument = found.get(position, Argument(name=""))
            required, is_rest = position <= last_required, argument.many and position == max(found)
            count = ("+" if required else "*") if is_rest else 1 if required else "?"
            name = identifier(argument.name or f"argument_{position}")
            arguments.append(replace(argument, name=name, required=required, count=count))
        return distinctly_named(arguments)

    def _note_aliases(self) -> None:
        """`args = sys.argv[1:]`, and `main(sys.argv[1:])` for a function of this file."""
        functions = {node.name: node.args.args for node in self._nodes if isinstance(node, ast.FunctionDef)}
        pairs = [(_name(node.targets[0]), node.value) for node in self._nodes if isinstance(node, ast.Assign)]
        for call in (node for node in self._nodes if isinstance(node, ast.Call)):
            pairs += zip((each.arg for each in functions.get(_name(call.func), [])), call.args, strict=False)
        for name, value in pairs:
            whole = value.value if isinstance(value, ast.Subscript) and isinstance(value.slice, ast.Slice) else value
            if name and _name(whole) == "argv":
                self._offsets[name] = _slice_start(value)

    def _offset(self, node: ast.AST) -> int | None:
        return (
            0 if isinstance(node, ast.Attribute) and node.attr == "argv" else self._offsets.get(getattr(node, "id", ""))
        )

    def _uses(self, node: ast.AST) -> list[tuple[int, Argument]]:
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Tuple | ast.List):
            whole = node.value.value if isinstance(node.value, ast.Subscript) else node.value
            if (offset := self._offset(whole)) is not None:
                names = enumerate(map(_name, node.targets[0].elts), offset + _slice_start(node.value))
                return [(at, self._named(name, not self._is_guarded(node))) for at, name in names]
        if not isinstance(node, ast.Subscript) or (offset := self._offset(node.value)) is None:
            return []
        if isinstance(index := _literal(node.slice), int):
            return [(offset + index, self._single(node))] if index >= 0 else []
        parent = self._parents[node]
        is_open = isinstance(node.slice, ast.Slice) and node.slice.upper is None
        is_unpacked = isinstance(parent, ast.Assign) and isinstance(parent.targets[0], ast.Tuple | ast.List)
        if not is_open or is_unpacked or self._is_indexed_later(node):
            return []
        name = _name(parent.targets[0]) if isinstance(parent, ast.Assign) else ""
        return [(offset + _slice_start(node), Argument(name=name or "arguments", variable=name, count="*"))]

    def _is_indexed_later(self, node: ast.Subscript) -> bool:
        aliases = {name for name, offset in self._offsets.items() if offset == _slice_start(node)}
        indexed = (each.value for each in self._nodes if isinstance(each, ast.Subscript))
        return any(isinstance(value, ast.Name) and value.id in aliases for value in indexed)

    def _single(self, node: ast.Subscript) -> Argument:
        outer: ast.AST = node
        kind: ValueType = ""
        default, role = None, _role(self._parents[node], node)
        while isinstance(parent := self._parents[outer], ast.IfExp | ast.Call):
            if isinstance(parent, ast.IfExp):
                default = _literal(parent.orelse if parent.body is outer else parent.body)
            elif _name(parent.func) in _CONVERSIONS:
                kind = _CONVERSIONS[_name(parent.func)]
            elif len(parent.args) > 1 and not role:
                break
            outer = parent
        name = _name(parent.targets[0]) if isinstance(parent, ast.Assign) else getattr(parent, "arg", None) or ""
        argument = self._named(name, not self._is_guarded(node))
        default = argument.default if default is None else default
        return replace(argument, type=kind, default=default, role="" if kind else role or argument.role)

    def _named(self, name: str, required: bool) -> Argument:
        """With what the other uses of that variable show."""
        uses = [node for node in self._nodes if name and isinstance(node, ast.Name) and node.id == name]
        parents = [self._parents[use] for use in uses]
        defaults = (_literal(parent.value) for parent in parents if isinstance(parent, ast.Assign))
        default = None if required else next((value for value in defaults if value is not None), None)
        role = next(filter(None, map(_role, parents, uses)), "")
        return replace(Argument(name=name, variable=name, required=required, default=default), role=role)

    def _is_guarded(self, node: ast.AST) -> bool:
        """Whether it is read only if it was given. A test whose other branch gives up makes it no less required."""
        while parent := self._parents.get(node):
            if isinstance(parent, ast.If | ast.IfExp) and self._counts_arguments(parent.test):
                branches = [parent.body, parent.orelse]
                other = next((each for each in branches if isinstance(each, list) and node not in each), [])
                if not _gives_up(other):
                    return True
            elif isinstance(parent, ast.Try) and not any(_gives_up(each.body) for each in parent.handlers):
                return bool(parent.handlers)
            node = parent
        return False

    def _counts_arguments(self, test: ast.expr) -> bool:
        return any(self._offset(node) is not None for node in ast.walk(test))

    def _getopt(self) -> list[Argument] | None:
        calls = [node for node in self._nodes if isinstance(node, ast.Call) and _name(node.func).endswith("getopt")]
        if not calls or len(calls[0].args) < 2:
            return None
        short, long = ([*map(_literal, calls[0].args[1:3]), None])[:2]
        flags = {f"--{word.rstrip('=')}": word.endswith("=") for word in map(str, long or ())}
        flags |= {f"-{letter}": bool(colon) for letter, colon in re.findall(r"(\w)(:?)", str(short or ""))}
        options = [Argument(name=option_name([flag]), flags=[flag], count=int(takes)) for flag, takes in flags.items()]
        return [option for option in options if option.count or option.flags[0] not in ("-h", "--help")]


def _merged(earlier: Argument | None, later: Argument) -> Argument:
    if earlier is None or earlier.many:
        return later
    return replace(
        earlier,
        name=earlier.name or later.name * (not later.many),
        variable=earlier.variable or later.variable,
        type=earlier.type or later.type,
        role=earlier.role or later.role,
    )


def _role(call: ast.AST, value: ast.AST) -> Role:
    if not isinstance(call, ast.Call) or value not in call.args:
        return ""
    name = _name(call.func)
    modes = [
        _literal(node) for node in [*call.args[1:2], *(each.value for each in call.keywords if each.arg == "mode")]
    ]
    if name == "open" and any(isinstance(mode, str) and re.search("[wax]", mode) for mode in modes):
        return "output"
    return "input" if _READERS.fullmatch(name) and value is call.args[0] else ""


def _gives_up(body: list[ast.stmt]) -> bool:
    calls = [_name(node.func) for statement in body for node in ast.walk(statement) if isinstance(node, ast.Call)]
    only_prints = bool(calls) and all(isinstance(statement, ast.Expr) for statement in body)
    stops = any(isinstance(statement, ast.Raise | ast.Return) for statement in body) or "exit" in calls
    return stops or (only_prints and set(calls) <= {"print", "usage", "write", "format"})


def _name(node: ast.AST) -> str:
    if isinstance(node, ast.Subscript) and isinstance(key := _literal(node.slice), str):
        return key
    return str(getattr(node, "id", None) or getattr(node, "attr", ""))


def _slice_start(node: ast.expr) -> int:
    if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice) and node.slice.lower:
        return start if isinstance(start := _literal(node.slice.lower), int) else 0
    return 0


def _literal(node: ast.AST) -> Json:
    try:
        value = ast.literal_eval(node)
    except (ValueError, TypeError, SyntaxError):
        return None
    return value if isinstance(value, str | int | float | list) else None
