"""The literals and functions of a script or notebook that its users would edit."""

import ast
import itertools
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from toolrosella import rules
from toolrosella.adapters.scripts.author_paths import is_foreign
from toolrosella.adapters.scripts.describing import comment_beside
from toolrosella.adapters.scripts.documents import Cell, Document
from toolrosella.adapters.scripts.file_names import DataFiles
from toolrosella.adapters.scripts.literals import literal
from toolrosella.adapters.scripts.statements import Definition, at_run_time, dotted, flattened, stored
from toolrosella.toolkit.model import Json, JsonObject

MAX_SETTINGS = 100
MAX_FUNCTIONS = 12
Step = tuple[Cell, ast.stmt]

_READS = re.compile(rules.group("scripts", "names")["reads_a_file"].pattern)
_INJECTED = "injected-parameters"  # papermill's tag for the values of the run that saved the notebook
_GROWS = frozenset({"append", "extend", "insert", "add", "update", "pop"})
_WIDGET_DEFAULTS = {"slider": 3, "number_input": 3, "checkbox": 1, "toggle": 1, "text_input": 1, "text_area": 1}
_WIDGETS_WITH_OPTIONS = ("selectbox", "radio")


@dataclass
class Setting:
    name: str
    values: list[Json]  # as written, in order; none if it is computed
    description: str = ""
    places: list[tuple[Cell, ast.expr]] = field(default_factory=list)
    schema: JsonObject = field(default_factory=dict)
    is_file: bool = False
    is_function: bool = False
    meaning: str = ""  # of one without a variable: those that mean the same are one setting
    variable: str = field(init=False)

    def __post_init__(self) -> None:
        self.variable = self.name


def main_function(document: Document) -> tuple[Cell, ast.FunctionDef] | None:
    """The function that the script calls with no arguments, to do its work."""
    steps = _top_level(document)
    functions = {node.name: (cell, node) for cell, node in steps if isinstance(node, ast.FunctionDef)}
    calls = (each for _, node in steps if isinstance(node, ast.Expr | ast.Raise) for each in at_run_time(node))
    bare = [dotted(call) for call in calls if isinstance(call, ast.Call) and not call.args and not call.keywords]
    called = [name for name in bare if name in functions]
    is_all_it_does = sum(not isinstance(node, Definition | ast.Import | ast.ImportFrom) for _, node in steps) <= 3
    name = "main" if "main" in called else called[0] if len(called) == 1 and is_all_it_does else ""
    return functions.get(name) if not document.is_notebook else None


def steps_of(document: Document) -> list[Step]:
    """The statements at the top level, then those of its main function."""
    main = main_function(document)
    return _top_level(document) + ([(main[0], node) for node in main[1].body] if main else [])


def settings_of(document: Document, folder: str, is_file: Callable[[str], bool]) -> list[Setting]:
    """`folder` is where it runs, and `is_file` says whether a name leads from there to a file of the repository."""
    steps = steps_of(document)
    tagged = [step for step in steps if {"parameters", _INJECTED}.intersection(step[0].tags)]
    injected = {name for cell, node in tagged if _INJECTED in cell.tags for name in stored(node)}
    changing = set() if tagged else _changing(steps)
    reads = _Reads(document, steps)
    files = _data_files(document, steps, folder, is_file)
    places: dict[str, list[Setting]] = {}
    for cell, node in tagged or steps:
        literals = list(_assigned(cell, node, is_marked=bool(tagged)))
        for setting in literals if tagged else [*literals, *_put_together(cell, node, files)]:
            is_replaced = setting.name in injected and _INJECTED not in cell.tags
            if setting.name not in changing and not is_replaced and reads.has_effect(setting.name, node):
                places.setdefault(setting.name, []).append(setting)
    counts = Counter(name for _, step in steps for name in stored(step))
    found: dict[str, Setting] = {}
    for name, each in places.items():
        is_placeholder = not tagged and [one.values for one in each] == [[None]] and counts[name] > 1
        for setting in () if is_placeholder or name[0] == "_" else _told_apart(each, counts):
            _merge(found, setting)
    inline = (each for cell, node in steps for each in _inline(cell, node, files))
    _add_inline(found, [] if tagged else [*inline, *_given_in_calls(steps)])
    for setting in found.values():
        setting.is_file |= any(isinstance(value, str) and is_file(value) for value in setting.values)
    return list(found.values())[:MAX_SETTINGS]


def functions_of(document: Document) -> Iterator[tuple[Setting, Step]]:
    """Those that it defines once, and uses for their value. The shortest are likeliest to be the model or the goal."""
    steps = steps_of(document)
    # The name may go on to hold data, such as the function's values for a plot.
    counts = Counter(name for _, step in steps for name, value in _pairs(step) if isinstance(value, ast.Lambda))
    counts.update(step.name for _, step in steps if isinstance(step, Definition))
    found = [(name, step, code) for step in steps for name, code in _function_in(step[1]) if counts[name] == 1]
    reads = _Reads(document, steps)
    found = [each for each in found if each[0][0] != "_" and reads.has_effect(each[0], each[1][1])]
    for name, (cell, node), code in sorted(found, key=lambda each: len(ast.dump(each[2])))[:MAX_FUNCTIONS]:
        description = f"A function to use in place of its own {name}({ast.unparse(code.args)[:200]})"
        places: list[tuple[Cell, ast.expr]] = [(cell, code)] if isinstance(code, ast.Lambda) else []
        yield Setting(name, [], description, places, is_function=True), (cell, node)


def _function_in(node: ast.stmt) -> list[tuple[str, ast.FunctionDef | ast.Lambda]]:
    if isinstance(node, ast.FunctionDef) and ast.unparse(node.args):
        gives = any(isinstance(each, ast.Return) and each.value for each in ast.walk(node))
        return [(node.name, node)] if gives else []
    return [(name, value) for name, value in _pairs(node) if isinstance(value, ast.Lambda)]


def _told_apart(places: list[Setting], taken: Container[str]) -> list[Setting]:
    """One value for a name that its authors set to several would run what they never wrote."""
    if len({ast.dump(each.places[0][1]) for each in places}) > 1:
        names = (name for number in itertools.count(1) if (name := f"{places[0].variable}_{number}") not in taken)
        for each, name in zip(places, names, strict=False):
            cell, node = each.places[0]
            where = f"in cell {cell.number}" if cell.number else f"at line {node.lineno}"
            each.name, each.description = name, f"{each.variable}, as it is set {where}. {each.description}".strip()
    return places


def settings_in_module(document: Document) -> list[Setting]:
    """Those of a module that holds nothing else, such as `config.py`. Other files read them."""
    steps = _top_level(document)
    found: dict[str, Setting] = {}
    counts = Counter(name for _, step in steps for name in stored(step))
    assigned = (each for cell, node in steps for each in _assigned(cell, node, is_marked=False))
    for setting in (each for each in assigned if counts[each.name] == 1):
        _merge(found, setting)
    is_code = any(isinstance(node, Definition) for _, node in steps)
    return [] if is_code or len(found) < 2 else [each for each in found.values() if each.name[0] != "_"][:MAX_SETTINGS]


def _data_files(document: Document, steps: list[Step], folder: str, is_file: Callable[[str], bool]) -> DataFiles:
    """Only a variable that is set once stands for one text."""
    counts = Counter(name for _, step in steps for name in stored(step))
    files = DataFiles({"__file__": posixpath.relpath(document.file, folder or ".")}, is_file, document.code)
    for name, value in (pair for _, step in steps for pair in _pairs(step) if counts[pair[0]] == 1):
        files.learn(name, value)
    return files


def _put_together(cell: Cell, node: ast.stmt, files: DataFiles) -> Iterator[Setting]:
    """They have no default, since they may follow another setting."""
    for name, value in _pairs(node):
        if not isinstance(value, ast.Constant | ast.Name) and (file := files.read_through(name)):
            yield Setting(name, [], _in_place_of(file), [(cell, value)], is_file=True)


def _add_inline(found: dict[str, Setting], inline: list[Setting]) -> None:
    names: dict[str, str] = {}
    for setting in sorted(inline, key=lambda each: not each.values):
        choices = (setting.name + (f"_{number}" if number > 1 else "") for number in itertools.count(1))
        if setting.meaning not in names:
            names[setting.meaning] = next(name for name in choices if name not in found)
        setting.name = names[setting.meaning]
        _merge(found, setting)


def _top_level(document: Document) -> list[Step]:
    return [(cell, node) for cell in document.cells if cell.tree for node, _ in flattened(cell.tree.body)]


def _merge(found: dict[str, Setting], setting: Setting) -> None:
    first = found.setdefault(setting.name, setting)
    if first is not setting:
        first.values += setting.values
        first.places += setting.places
        first.description = first.description or setting.description


def _changing(steps: list[Step]) -> set[str]:
    """Counters and accumulators: what a loop or a function sets again, and what grows."""
    names: set[str] = set()
    for _, step in steps:
        for node in at_run_time(step):
            if isinstance(node, ast.For | ast.While | ast.AugAssign):
                names.update(stored(node))
            elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
                names.add(dotted(node))
            elif isinstance(node, ast.Attribute) and node.attr in _GROWS:
                names.add(dotted(node.value))
        names.update(name for node in ast.walk(step) if isinstance(node, ast.Global) for name in node.names)
    return names


class _Reads:
    def __init__(self, document: Document, steps: list[Step]) -> None:
        trees = [cell.tree for cell in document.cells if cell.tree]
        self._steps = [step for _, step in steps]
        self._read = [_loaded(step) for step in self._steps]
        functions = (node for tree in trees for node in ast.walk(tree) if isinstance(node, Definition | ast.Lambda))
        self._later = {name for node in functions for name in _loaded(node)}

    def has_effect(self, name: str, setter: ast.stmt) -> bool:
        """Whether anything may read the value before it is set again."""
        start = self._steps.index(setter) + 1
        for step, read in zip(self._steps[start:], self._read[start:], strict=True):
            may_call = name in self._later and any(isinstance(node, ast.Call) for node in at_run_time(step))
            if name in read or may_call:
                return True
            if isinstance(step, ast.Assign) and name in stored(step):
                return False
        return name in self._later


def _loaded(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}


def buttons_of(document: Document) -> list[str]:
    """The labels of a Streamlit app's buttons."""
    calls = (node for cell in document.cells if cell.tree for node in ast.walk(cell.tree) if isinstance(node, ast.Call))
    buttons = [call for call in calls if dotted(call.func).endswith((".button", ".form_submit_button")) and call.args]
    labels = [label for call in sorted(buttons, key=lambda call: call.lineno) for label in literal(call.args[0])]
    return list(dict.fromkeys(map(str, labels))) if "streamlit" in document.code else []


def _assigned(cell: Cell, node: ast.stmt, is_marked: bool) -> Iterator[Setting]:
    for name, value in _pairs(node):
        if widget := _widget(name, value):
            widget.places.append((cell, value))
            yield widget
        elif is_marked or any(each not in ([], {}) for each in literal(value)):
            yield Setting(name, literal(value), comment_beside(cell, node), [(cell, value)])


def _pairs(node: ast.stmt) -> list[tuple[str, ast.expr]]:
    match node:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)) if node.value:
            return [(name, node.value)]
        case ast.Assign(targets=[ast.Tuple(elts=names)], value=ast.Tuple(elts=values)) if len(names) == len(values):
            return [(name.id, value) for name, value in zip(names, values, strict=True) if isinstance(name, ast.Name)]
    return []


def _widget(name: str, call: ast.expr) -> Setting | None:
    """As in `size = st.sidebar.slider("Population", 500, 10000, 2500)`."""
    kind = dotted(call).rpartition(".")[2]
    if not isinstance(call, ast.Call) or kind not in (*_WIDGET_DEFAULTS, *_WIDGETS_WITH_OPTIONS):
        return None

    def argument(position: int, keyword: str) -> list[Json]:
        named = [each.value for each in call.keywords if each.arg == keyword]
        return literal(next(iter(named + call.args[position : position + 1]), None))

    setting = Setting(name, [], "".join(map(str, argument(0, "label"))))
    if kind in _WIDGETS_WITH_OPTIONS:
        for options in filter(lambda each: each and isinstance(each, list), argument(1, "options")):
            index = next((each for each in argument(2, "index") if isinstance(each, int)), 0)
            setting.values, setting.schema = options[index : index + 1], {"enum": options}
        return setting
    setting.values = argument(_WIDGET_DEFAULTS[kind], "value") or ([False] if kind in ("checkbox", "toggle") else [])
    if kind in ("slider", "number_input"):
        setting.values = setting.values or argument(1, "min_value")
        for low, high in zip(argument(1, "min_value"), argument(2, "max_value"), strict=False):
            setting.description += f" (the app offers {low} to {high})"
    return setting


def _inline(cell: Cell, step: ast.stmt, files: DataFiles) -> Iterator[Setting]:
    """Data files that are named where they are read, and the defaults of TensorFlow's and Abseil's flags."""
    for call in at_run_time(step):
        if not isinstance(call, ast.Call) or not call.args:
            continue
        texts = [value for each in call.args[:3] for value in literal(each) or [None]]
        name, first = dotted(call), texts[0]
        if re.fullmatch(r".*DEFINE_(float|integer|string|bool(ean)?)", name) and len(texts) == 3:
            if str(first).isidentifier():
                yield Setting(first, texts[1:2], str(texts[2] or ""), [(cell, call.args[1])], meaning=first)
        elif name.endswith("chdir") and is_foreign(str(first)):
            yield Setting(
                "folder",
                [],
                f"The folder to work in, in place of {first}.",
                [(cell, call.args[0])],
                is_file=True,
                meaning=first,
            )
        elif _READS.fullmatch(name) and (file := files.spelled_by(call.args[0]) or _elsewhere(first)):
            modes = texts[1:2] + [mode for each in call.keywords if each.arg == "mode" for mode in literal(each.value)]
            if not any(re.fullmatch(r"[wax][bt+]*", str(mode)) for mode in modes):
                values, places = literal(call.args[0]), [(cell, call.args[0])]
                meaning = file if values else ast.unparse(call.args[0])
                yield Setting(_name_for(file), values, _in_place_of(file), places, is_file=True, meaning=meaning)


def _given_in_calls(steps: list[Step]) -> Iterator[Setting]:
    """Numbers written into the one call of one of its own functions or classes, as in `Lattice(10, 10)`."""
    own = {node.name: node for _, node in steps if isinstance(node, Definition)}
    calls = [(cell, each) for cell, node in steps for each in at_run_time(node) if isinstance(each, ast.Call)]
    counts = Counter(ast.unparse(call.func) for _, call in calls)
    counts.update(node.name for _, node in steps if isinstance(node, Definition))
    for cell, call in calls:
        if isinstance(call.func, ast.Name) and (name := call.func.id) in own and counts[name] == 2:
            placed = itertools.takewhile(lambda each: not isinstance(each, ast.Starred), call.args)
            pairs = [*zip(_parameters_of(own[name]), placed, strict=False), *((k.arg, k.value) for k in call.keywords)]
            for parameter, value in pairs:
                if parameter and [type(each) for each in literal(value)] in ([int], [float]):
                    label, said = f"{name}_{parameter}", f"The {parameter} that it gives to {name}"
                    yield Setting(label, literal(value), said, [(cell, value)], meaning=label)


def _parameters_of(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.ClassDef):
        made = (each for each in node.body if isinstance(each, ast.FunctionDef) and each.name == "__init__")
        return next((_parameters_of(each)[1:] for each in made), [])
    return [each.arg for each in (*node.args.posonlyargs, *node.args.args)] if isinstance(node, ast.FunctionDef) else []


def _elsewhere(path: Json) -> str:
    return path.replace("\\", "/") if isinstance(path, str) and is_foreign(path) else ""


def _in_place_of(file: str) -> str:
    return f"A file to read in place of {file}, in the same format."


def _name_for(file: str) -> str:
    stem = re.sub(r"(?<=[a-z])(?=[A-Z])|[^A-Za-z0-9]+", "_", PurePosixPath(file).stem).lower()
    return f"{stem.strip('_0123456789')[:40] or 'data'}_file"
