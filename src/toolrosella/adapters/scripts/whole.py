"""A whole script or notebook as a tool."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass

from toolrosella import rules
from toolrosella.adapters.scripts.documents import Cell, Document
from toolrosella.adapters.scripts.lifting import WINDOW_TOOLKITS
from toolrosella.adapters.scripts.settings import (
    Setting,
    Step,
    buttons_of,
    functions_of,
    main_function,
    settings_in_module,
    settings_of,
    steps_of,
)
from toolrosella.adapters.scripts.statements import Definition, Statement, at_run_time, dotted, stored
from toolrosella.guests.protocol.plans import SETTING
from toolrosella.repository import scan
from toolrosella.toolkit.findings import FailureKind
from toolrosella.toolkit.model import Json, JsonObject

MAX_RESULTS = 80
BUTTON = "button"
_NO_RESULT = re.compile(r"time\.\w+|.*\b(now|today|perf_counter|default_timer|getcwd|empty|empty_like)")
_PREPARES = re.compile(r"(sys\.path|os\.path|platform|warnings|logging|re)\.|(matplotlib|mpl)\.use")


@dataclass
class Whole:
    settings: list[Setting]
    instead: JsonObject  # defaults that differ from the script's: there is no screen to animate
    plan: JsonObject

    def lighter(self) -> JsonObject:
        """Settings for a run of a fiftieth of the length, if the script has any that say how long it is."""
        counts = {each.name: max(each.values) for each in self.settings if _is_count(each)}
        return {name: max(value // 50, 2) if type(value) is int else value / 50 for name, value in counts.items()}


def obstacle(document: Document, statements: list[Statement], called: set[str]) -> tuple[FailureKind, str] | None:
    """Why it cannot run unattended. `called` are the functions and classes that its top level reaches."""
    running = (each for each in statements if not each.is_definition or each.sets & called)
    code = re.sub(r"#.*", "", scan.split_strings("\n".join(each.source for each in running))[0])
    obstacles = rules.group("scripts", "obstacles").items()
    found = next(((rule.value, why) for why, rule in obstacles if rule.search(code)), None)
    if not found and any(item.top in WINDOW_TOOLKITS for item in scan.imports(document.code)):
        return "unsupported", "opens a window"
    return found


def does_something(statements: list[Statement]) -> bool:
    """As opposed to a file of settings or definitions."""
    work = [each for each in statements if not each.is_definition and not each.is_import]
    work = [each for each in work if not all(_PREPARES.match(dotted(call)) for call in each.calls)]
    calls = [dotted(call) for each in work for call in each.calls]
    is_self_test = any(re.match(r"doctest|unittest|pytest", name) for name in calls)
    has_effect = any(not isinstance(each.node, ast.Assign) and each.calls for each in work)
    return not is_self_test and (has_effect or len(calls) > 2 or any(each.guarded and each.calls for each in work))


def whole_of(
    document: Document,
    statements: list[Statement],
    folder: str,
    is_file: Callable[[str], bool],
    modules: dict[str, Document],
    is_python2: bool,
) -> Whole:
    """`modules` are the repository's own that it imports, by name."""
    settings, steps, main = settings_of(document, folder, is_file), steps_of(document), main_function(document)
    if is_python2:  # its original is searched for a variable or a text
        settings = [each for each in settings if not each.meaning or (each.is_file and each.values)]
    configured = {name: found for name, module in modules.items() if (found := settings_in_module(module))}
    own = {*(each.name for each in settings), *(name for _, step in steps for name in stored(step))}
    for name, found in configured.items():
        configured[name] = [each for each in found if each.name not in own]
        own.update(each.name for each in found)
        settings += configured[name]
    taken = {each.name for each in settings}
    functions = [] if is_python2 else [pair for pair in functions_of(document) if pair[0].name not in taken]
    settings += [setting for setting, _ in functions]
    if has_button := len(buttons := buttons_of(document)) > 1 and BUTTON not in own:
        settings.append(Setting(BUTTON, [], "The button to press; by default the first.", schema={"enum": buttons}))
    instead = {each.name: False for each in settings if each.values == [True] and _animates(each.name, steps)}
    cells = [cell for cell in document.cells if cell.source.strip() and cell.number not in _for_show(statements)]
    plan = {
        "cells": [_piece(cell, settings) | _definitions(cell, [step for _, step in functions]) for cell in cells],
        "modules": [
            {"name": name, "file": modules[name].file} | _piece(modules[name].cells[0], found)
            for name, found in configured.items()
        ],
        "settings": [each.name for each in settings],
        "instead": instead,
        "button": BUTTON if has_button else "",
        "main": main[1].name if main else "",
        "results": _results(steps, settings),
    }
    return Whole(settings, instead, plan)


def _is_count(setting: Setting) -> bool:
    is_number = bool(setting.values) and all(type(value) in (int, float) and value > 0 for value in setting.values)
    return is_number and "counts_steps" in rules.matching("scripts", "names", setting.variable)


def _animates(name: str, steps: list[Step]) -> bool:
    """Whether the flag decides about a block that draws a frame and pauses."""
    blocks = (node for _, step in steps for node in at_run_time(step) if isinstance(node, ast.If))
    for block in blocks:
        if re.match(rf"{name}\b(?! ==| is)", ast.unparse(block.test)):
            calls = (node for each in block.body for node in at_run_time(each) if isinstance(node, ast.Call))
            if any(dotted(call).endswith(".pause") for call in calls):
                return True
    return False


def _for_show(statements: list[Statement]) -> set[int]:
    """The cells that only embed a video, a picture or a style sheet."""
    imports = (each for each in statements if each.is_import and "IPython" in each.source)
    embedders = {name for each in imports for name in each.sets} - {"display", "clear_output", "ipd", "IPython"}
    cells: dict[int, list[Statement]] = {}
    for each in statements:
        cells.setdefault(each.cell.number, []).append(each)
    found = set()
    for number, inside in cells.items():
        own = {name for each in inside for name in each.sets}
        read = {name for each in inside for name in each.reads | each.reads_later}
        outside = (each for each in statements if each.cell.number != number)
        is_needed = any((each.reads | each.reads_later) & (own - embedders) for each in outside)
        if number and read & embedders and read <= own | embedders | {"open", "display"} and not is_needed:
            found.add(number)
    return found


def _piece(cell: Cell, settings: list[Setting]) -> JsonObject:
    """The cell, with each setting's value passed through the guest's hook."""
    spans = sorted((cell.span(node), each.name) for each in settings for at, node in each.places if at is cell)
    source = cell.source
    for (start, end), name in reversed(spans):
        source = f"{source[:start]}{SETTING}({name!r}, ({source[start:end]})){source[end:]}"
    last = cell.tree.body[-1] if cell.number and cell.tree and cell.tree.body else None
    shows = isinstance(last, ast.Expr) and not isinstance(last.value, ast.Name | ast.Constant)
    shows = shows and "get_ipython" not in ast.dump(last)  # type: ignore[arg-type]
    return {"cell": cell.number, "line": 1, "source": source, "shows": shows and not source.rstrip().endswith(";")}


def _definitions(cell: Cell, functions: list[Step]) -> JsonObject:
    """For `with_functions`, which changes the text only for a call that replaces one."""
    own = [node for at, node in functions if at is cell and isinstance(node, ast.FunctionDef)]
    return {"functions": [[node.name, node.lineno, node.end_lineno] for node in own]} if own else {}


def _results(steps: list[Step], settings: list[Setting]) -> list[Json]:
    """The names that it computes, the last first and mere slices last. Counters, clocks and empty arrays are none."""
    order: dict[str, None] = {}
    left_out = {each.variable for each in settings if not each.is_function}
    volatile: set[str] = set()
    excerpts: dict[str, bool] = {}
    for _, step in steps:
        for node in () if isinstance(step, Definition) else at_run_time(step):
            if isinstance(node, ast.For | ast.comprehension):
                left_out.update(stored(node.target))
            elif isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign) and node.value:
                names = _assigned_names(node)
                parts = [dotted(each) for each in ast.walk(node.value) if isinstance(each, ast.Call | ast.Name)]
                is_volatile = any(_NO_RESULT.fullmatch(part) or part in volatile for part in parts)
                is_timing = is_volatile and not any("empty" in part for part in parts)
                volatile = volatile | names if is_timing else volatile - names
                order = {name: None for name in order if name not in names}
                order |= {} if is_volatile else dict.fromkeys(sorted(names))
                excerpts |= dict.fromkeys(stored(node), isinstance(node.value, ast.Subscript))
    results = [name for name in reversed(order) if name not in left_out and name[:1].isalpha()]
    return sorted(results, key=lambda name: excerpts.get(name, False))[:MAX_RESULTS]


def _assigned_names(node: ast.Assign | ast.AugAssign | ast.AnnAssign) -> set[str]:
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    return {*stored(node), *(dotted(target).partition(".")[0] for target in targets)} - {""}
