"""For each function and class of a script, the statements that it needs and no others."""

import ast
import builtins
import re
from dataclasses import dataclass, field

from toolrosella.adapters.scripts.literals import literal
from toolrosella.adapters.scripts.statements import Statement, at_run_time, dotted, stored
from toolrosella.toolkit.model import Json

MAX_LIFTED = 300  # of one file
WINDOW_TOOLKITS = frozenset(
    {"tkinter", "Tkinter", "customtkinter", "wx", "gi", "kivy", "pygame", "turtle", "PySimpleGUI", "easygui", "vpython"}
    | {"PyQt4", "PyQt5", "PyQt6", "PySide", "PySide2", "PySide6", "qtpy", "pyqtgraph", "gradio", "dash", "flask"}
)
_PREPARES = re.compile(r"sys\.path\b.*|(os|__import__)\.environ\b.*|site\.addsitedir")
_NEEDS_A_USER = re.compile(r"(raw_)?input|.*\.(parse_(known_)?args|getopt|VideoCapture)|(sys\.)?exit|docopt")
# After one of these, files and variables of the environment are no longer what a lifted function would find.
_REARRANGES = re.compile(
    r"""chdir\((?!.*__file__)|get_ipython\(\)\.\w+\((?!['"](timeit|pwd|(ls|cat|head|tail|echo|wc|date)\b[^>]*$))"""
)
_LOOKS_OUTSIDE = re.compile(r"\b(open\w*|read\w*|load\w*|genfromtxt|i?glob|listdir|imread|fromfile|Dataset|File)\(")
_NAMES_A_PLACE = re.compile(r"""['"][^'"\s]*(\w/|[\w*]\.[A-Za-z]\w*['"])""")
_ENVIRONMENT = re.compile(r"\b(environ|getenv)\b")
STARTS_PROCESSES = frozenset(
    {"multiprocessing", "multiprocess", "concurrent", "joblib", "pathos", "dask", "ray", "loky"}
)
_BUILTINS = frozenset(dir(builtins)) | {"display", "get_ipython", "__file__"}


@dataclass
class LiftedNeeds:
    statements: list[int]  # in the order of the file
    essential: set[int]  # without these the name itself does not exist
    globals: list[str]  # that hold data
    parameters: list[str] = field(default_factory=list)  # those that a caller may give
    required: set[str] = field(default_factory=set)  # those that only the rest of the script could set
    defaults: dict[str, Json] = field(default_factory=dict)
    needs_a_window: bool = False
    stands_alone: bool = True  # false if it depends on what the rest of its file does to files or the environment


class Lifter:
    def __init__(self, statements: list[Statement], parallel: frozenset[str] = STARTS_PROCESSES) -> None:
        """`parallel` are the modules that may start processes."""
        self.statements, self._parallel = statements, parallel
        self._rearranging = [
            at for at, each in enumerate(statements) if not each.is_definition and _REARRANGES.search(each.source)
        ]
        self.definitions = {name: at for at, each in enumerate(statements) if _defines(each) for name in each.sets}
        self._imports: dict[str, list[int]] = {}
        for at, each in enumerate(statements):
            for name in (each.sets or {"*"}) if each.is_import else ():
                self._imports.setdefault(name, []).append(at)
        self._windows = {name for name, places in self._imports.items() if any(map(self._is_window, places))}
        self._touches: dict[str, list[int]] = {}
        for at, each in enumerate(statements):
            for name in self._touched(each):
                self._touches.setdefault(name, []).append(at)
        self.state = {name for each in statements for name in each.sets_later}
        self._prepared = self._preparations()
        self._uses = [self._reached(each.reads) if not each.is_definition else set() for each in statements]
        self.called = {name for names in self._uses for name in names}

    def needs(self, name: str) -> LiftedNeeds:
        at = self.definitions[name]
        reached = self._reached({name})
        read = {each for function in reached for each in self._reads_of(function)}
        data = sorted(each for each in read if self._is_data(each))
        cut = next((use for use in range(at + 1, len(self.statements)) if name in self._uses[use]), None)
        essential = self._with_needs({at}, self._prepared, later=False)
        slices = {each: self._slice(each, at, cut) for each in data}
        required = {each for each, places in slices.items() if not places or any(map(self._is_heavy, places))}
        if any("magic('run'" in self.statements[place].source for place in self._rearranging):
            required = set(data)
        wanted = {place for each in set(data) - required for place in slices[each]}
        code = self._with_needs({self.definitions[function] for function in reached}, set(), later=False)
        code |= self._with_needs({place for each in read for place in self._imports_of(each)}, set(), later=False)
        frozen = {each for function in reached if self._is_compiled(function) for each in self._reads_of(function)}
        node = self.statements[at].node
        is_function = isinstance(node, ast.FunctionDef)
        frozen |= {each.arg for each in at_run_time(node) if isinstance(each, ast.arg)}  # these names are taken
        if any(self._parallel.intersection(_tops(self.statements[place])) for place in code):
            frozen |= set(data) - required  # a new process would have the authors' values
        return LiftedNeeds(
            stands_alone=self._stands_alone(essential | code | wanted),
            statements=sorted(essential | code | wanted),
            essential=(essential | code) - self._prepared - {p for p in code if self._is_window(p)},
            globals=data,
            parameters=[each for each in data if each not in frozen and each[0] != "_"] if is_function else [],
            required=required - self.state,
            defaults={each: value for each in set(data) - required for value in self._literal(each, slices[each])},
            needs_a_window=any(self._is_window(place) for place in essential - self._prepared)
            or (is_function and self._opens_windows(self.statements[at])),
        )

    def _stands_alone(self, places: set[int]) -> bool:
        done = "\n".join(self.statements[at].source for at in self._rearranging)
        needed = [self.statements[at] for at in places - self._prepared]
        code = "\n".join(each.source for each in needed)
        is_rewritten = any(f"{top}.py" in done for each in needed for top in _tops(each))
        reads_files = _LOOKS_OUTSIDE.search(code) and _NAMES_A_PLACE.search(code)
        return not (done and (is_rewritten or reads_files or (_ENVIRONMENT.search(code) and "env" in done)))

    def _opens_windows(self, statement: Statement) -> bool:
        return bool(statement.reads_later & self._windows)

    def _is_window(self, at: int) -> bool:
        return self.statements[at].is_import and not WINDOW_TOOLKITS.isdisjoint(_tops(self.statements[at]))

    def _is_compiled(self, name: str) -> bool:
        return self.statements[self.definitions[name]].is_compiled

    def _is_data(self, name: str) -> bool:
        return (
            name not in self.definitions and name not in self._imports and (name in self._touches or name in self.state)
        )

    def _reads_of(self, function: str) -> set[str]:
        return self.statements[self.definitions[function]].reads_later

    def _reached(self, names: set[str]) -> set[str]:
        """The functions and classes among these names, and all that they use."""
        reached = list(names & self.definitions.keys())
        for name in reached:
            statement = self.statements[self.definitions[name]]
            reached += ((statement.reads | statement.reads_later) & self.definitions.keys()).difference(reached)
        return set(reached)

    def _touched(self, statement: Statement) -> set[str]:
        """The data that it may set or change."""
        if statement.is_import or _defines(statement):
            return set()
        names = set(statement.sets)
        for node in at_run_time(statement.node):
            if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
                names.add(dotted(node).partition(".")[0])
            elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
                names |= self._changed_by(node.value)
        called = self._reached(statement.reads)
        names |= {name for function in called for name in self.statements[self.definitions[function]].sets_later}
        return names - self._imports.keys()

    def _changed_by(self, call: ast.Call) -> set[str]:
        """By a call whose result is not used: its object, or what it gives to a function that assigns into that."""
        root, _, method = dotted(call.func).partition(".")
        if method:
            return {root} - self.definitions.keys()
        node = self.statements[self.definitions[root]].node if root in self.definitions else None
        if not isinstance(node, ast.FunctionDef):
            return set()
        stores = (each for each in ast.walk(node) if isinstance(getattr(each, "ctx", None), ast.Store))
        changed = {dotted(each).partition(".")[0] for each in stores if not isinstance(each, ast.Name)}
        pairs = zip(node.args.args, call.args, strict=False)
        given = {value.id for parameter, value in pairs if parameter.arg in changed and isinstance(value, ast.Name)}
        return given | (changed & self._reads_of(root))

    def _preparations(self) -> set[int]:
        """What imports may depend on: changes to the path, `from __future__`, and imports that only register things."""
        found = set()
        for at, each in enumerate(self.statements):
            targets = [*getattr(each.node, "targets", ()), *(call.func for call in each.calls)]
            is_short = not each.is_definition and len(each.source) < 400
            if is_short and (any(_PREPARES.fullmatch(dotted(t)) for t in targets) or "mplot3d" in each.source):
                found |= self._with_needs({at}, set(), later=False)
        return found

    def _slice(self, name: str, definition: int, cut: int | None) -> set[int]:
        """What gives a global the value that it has when the script first uses the function."""
        places = [] if cut is None else self._touching(name, cut)
        if not places:  # then the value that it has, or first gets, where the function is defined, once it is filled
            starts = [at for at in self._touches.get(name, ()) if self._sets_outright(name, at)]
            later = [at for at in starts[1:] if at > definition]
            places = self._touching(name, later[0] if later else len(self.statements))
        return self._with_needs(set(places), set(), later=True)

    def _touching(self, name: str, before: int) -> list[int]:
        """Back to the last statement that sets it outright."""
        found = []
        for at in reversed([at for at in self._touches.get(name, ()) if at < before]):
            found.append(at)
            if self._sets_outright(name, at):
                break
        return found

    def _sets_outright(self, name: str, at: int) -> bool:
        node = self.statements[at].node
        return isinstance(node, ast.Assign | ast.AnnAssign) and name in stored(node)

    def _with_needs(self, places: set[int], known: set[int], later: bool) -> set[int]:
        """With `later`, the functions that are named are taken to be called."""
        waiting, found = list(places), known | places
        for at in waiting:
            statement = self.statements[at]
            names = statement.reads | (statement.reads_later if statement.is_compiled else set())
            if later or not statement.is_definition:
                names = names | {each for function in self._reached(names) for each in self._reads_of(function)}
                names |= statement.reads_later if not statement.is_definition else set()
            more = {place for name in names for place in self._providers(name, at)} - found
            found |= more
            waiting += more
        return found

    def _providers(self, name: str, before: int) -> list[int]:
        if name in self.definitions:
            return [self.definitions[name]]
        return self._imports_of(name) + self._touching(name, before)

    def _imports_of(self, name: str) -> list[int]:
        if name in self._imports:
            return self._imports[name]
        is_known = name in self.definitions or name in self._touches
        stars = [] if is_known else self._imports.get("*", [])
        # `from numpy import *` replaces some builtins; a GUI's names replace none that a model uses.
        return [at for at in stars if name not in _BUILTINS or not self._is_window(at)]

    def _is_heavy(self, at: int) -> bool:
        """Whether running it would be running the script: its main loop, its questions or its windows."""
        statement = self.statements[at]
        if statement.is_definition or statement.is_import:
            return self._is_window(at)
        if self._rearranging and at > self._rearranging[0] and _LOOKS_OUTSIDE.search(statement.source):
            return True
        if re.search(r"sys\.argv|\bawait\b|get_ipython", statement.source):
            return True
        if any(_NEEDS_A_USER.fullmatch(dotted(c.func)) for c in statement.calls):
            return True
        loops = [node for node in at_run_time(statement.node) if isinstance(node, ast.For | ast.While)]
        if loops:
            return len(loops) > 2 or isinstance(loops[0], ast.While) or bool(self._uses[at])
        passed = (each for call in statement.calls for each in call.args if isinstance(each, ast.Name))
        return any(each.id in self.definitions for each in passed)  # to a solver or an optimiser

    def _literal(self, name: str, places: set[int]) -> list[Json]:
        node = self.statements[min(places)].node
        is_alone = len(places) == 1 and isinstance(node, ast.Assign) and dotted(node.targets[0]) == name
        return literal(getattr(node, "value", None)) if is_alone else []


def _tops(statement: Statement) -> list[str]:
    return re.findall(r"(?m)^\s*(?:from|import) +(\w+)", statement.source)


def _defines(statement: Statement) -> bool:
    node = statement.node
    return statement.is_definition or (isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda))
