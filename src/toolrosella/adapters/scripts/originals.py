"""Python 2 code as it is run: the files as they were given, a real Python 2, and where their statements are."""

import ast
import os
import shutil
from contextlib import suppress
from pathlib import Path

from toolrosella.adapters.python.environment import names
from toolrosella.adapters.scripts import python2_packages
from toolrosella.adapters.scripts.documents import Cell, Document, read_document
from toolrosella.adapters.scripts.lifting import LiftedNeeds
from toolrosella.adapters.scripts.settings import Setting, Step, steps_of
from toolrosella.adapters.scripts.study import Script, Study
from toolrosella.guests.protocol.plans import OLD_SOURCE, ORIGINALS
from toolrosella.packages import conda
from toolrosella.repository.packaging.requirements import name_of, parse
from toolrosella.sandbox.files import regular_files
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, StageError
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import Json, JsonObject
from toolrosella.toolkit.store import remove_tree

_PYTHON = "python=2.7"
_ITS_LAST_DAY = "2020-04-20"  # of its last release; later packages often claim to run on Python 2, and do not
_WITHOUT_A_SCREEN = {"matplotlib": "matplotlib-base"}


def folder_of(toolkit: Toolkit) -> Path:
    return toolkit.folder / ORIGINALS


def files_of(toolkit: Toolkit) -> list[str]:
    folder = folder_of(toolkit)
    return sorted(str(path.relative_to(folder)) for path in regular_files(folder)) if folder.is_dir() else []


def prepared(context: Context, study: Study) -> JsonObject:
    """For guests/python/scripts/python2.py; nothing if the repository has no Python 2."""
    files = files_of(context.toolkit)
    if not files:
        return {}
    tree = context.toolkit.folder / OLD_SOURCE
    remove_tree(tree)
    shutil.copytree(context.toolkit.source, tree, symlinks=True, copy_function=os.link)
    for file in files:
        (tree / file).unlink()
        shutil.copy(folder_of(context.toolkit) / file, tree / file)
    modules = {module.name: module.file for module in study.report.modules if module.file in files}
    modules |= {
        each.module: each.document.file for each in study.scripts if each.module and each.document.file in files
    }
    return {"files": files, "modules": modules} | _interpreter(context, study.report, files)


def _packages(imports: set[str]) -> list[str]:
    known = {names.to_conda(name) for name in map(names.guess, imports) if name and not names.is_development(name)}
    return sorted(_WITHOUT_A_SCREEN.get(name, name) for name in known)


def _interpreter(context: Context, report: CodeReport, files: list[str]) -> JsonObject:
    """A package that Python 2 never had is left out, and the code that imports it says so."""
    imports = {name for module in report.modules for name in module.imports}
    imports |= {name for each in report.evidence if each.file in files for name in each.imports}
    packages, declared = _packages(imports), {name_of(each) for each in map(parse, report.dependencies) if each}
    try:
        specs = [_PYTHON]
        for more in [packages] if _is_solvable(context, [*specs, *packages]) else [[name] for name in packages]:
            specs += more if more is packages or _is_solvable(context, [*specs, *more]) else []
        prefix = conda.shared(context, specs, as_of=_ITS_LAST_DAY)
        if lacking := python2_packages.lacking(context, prefix, imports):
            prefix = conda.shared(context, [*specs, "pip"], as_of=_ITS_LAST_DAY)
        base = python2_packages.supplied(context, prefix, lacking, declared) if lacking else None
    except StageError as error:
        return {"executable": "", "failure": f"Python 2.7 could not be installed: {error}", "env": {}}
    env = conda.activation(prefix) | {"MPLBACKEND": "module://toolrosella_figures", "PYTHONIOENCODING": "utf-8"}
    has_numpy = (prefix / "lib/python2.7/site-packages/numpy").is_dir()
    found = {"executable": str(prefix / "bin/python2.7"), "prefix": str(prefix), "env": env, "has_numpy": has_numpy}
    return found | ({"packages": str(base), "env": env | python2_packages.variables(base)} if base else {})


def _is_solvable(context: Context, specs: list[str]) -> bool:
    with suppress(StageError):
        return len(specs) == 1 or bool(conda.solve(context, specs, as_of=_ITS_LAST_DAY))
    return False


def plan_for(toolkit: Toolkit, script: Script) -> JsonObject:
    """For guest/python2/toolrosella_scripts.py."""
    document, whole = script.document, script.whole
    run = {cell["cell"]: cell["shows"] for cell in whole.plan["cells"]} if whole else {}
    ranks = _ranks(steps_of(document))
    return {
        "cells": [[cell.number, cell.source] for cell in _cells(toolkit, document) if cell.number in run or not whole],
        "state": script.state,
        "names": {name: _lifting(script, needs, ranks) for name, needs in script.needs.items()},
        "shows": [cell for cell, shows in run.items() if shows],
        "places": [place for each in (whole.settings if whole else ()) for place in _places(each, ranks)],
        "main": whole.plan["main"] if whole else "",
        "results": whole.plan["results"] if whole else [],
    }


def _cells(toolkit: Toolkit, document: Document) -> tuple[Cell, ...]:
    if not document.is_notebook:
        return ()
    return read_document(document.file, (folder_of(toolkit) / document.file).read_text("utf-8"), must_parse=False).cells


def _ranks(steps: list[Step]) -> dict[ast.stmt, tuple[int, int]]:
    """A translation adds and removes only imports and its own helpers."""
    ranks: dict[ast.stmt, tuple[int, int]] = {}
    counts: dict[int, int] = {}
    for cell, node in steps:
        if not isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "name", "").startswith("_py2_"):
            ranks[node] = cell.number, counts.get(cell.number, 0)
            counts[cell.number] = ranks[node][1] + 1
    return ranks


def _lifting(script: Script, needs: LiftedNeeds, ranks: dict[ast.stmt, tuple[int, int]]) -> JsonObject:
    needed = {at: script.statements[at] for at in needs.statements}
    return {
        "steps": [[*ranks[each.node], at in needs.essential] for at, each in needed.items() if each.node in ranks],
        "imported": [name for at in needs.essential if needed[at].is_import for name in needed[at].sets],
        "globals": needs.globals,
        "parameters": needs.parameters,
    }


def _places(setting: Setting, ranks: dict[ast.stmt, tuple[int, int]]) -> list[Json]:
    values = [value for _, value in setting.places]
    # The statements of `main` come after the function itself, which also holds them.
    steps = {value: step for step in ranks for value in values if any(node is value for node in ast.walk(step))}
    variable = "" if setting.meaning else setting.variable
    return [
        [setting.name, *ranks[step], variable, getattr(value, "value", "") if not variable else ""]
        for value, step in steps.items()
    ]
