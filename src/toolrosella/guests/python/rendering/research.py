"""Scripts and notebooks cannot be imported, so the code that their tools run is written out."""

import inspect
import json
import posixpath
import re
from pathlib import Path
from textwrap import indent
from typing import Container, Dict, List, Optional, Tuple

from ...protocol import shell
from ...protocol.plans import FAILING_CELLS, PLANS, SETTING, plan_name, with_functions
from ...protocol.values import Json, Spec
from ..faults import Fault
from ..values.script import ScriptParts

_NEEDS_IPYTHON = re.compile(r"get_ipython\(|\bawait\b|\basync (for|with)\b|\bOut\[|(?<![\w.])_+\d*\b(?! *(,|=|in\b))")
_SHELL = "import _notebook\n_shell = _notebook.Shell(globals())\nget_ipython = lambda: _shell"
_NO_FRESH_PROCESSES = """import multiprocessing.spawn
def _refuse(name):
    raise RuntimeError("New processes would not get these settings. Write them into the file, and run that.")
multiprocessing.spawn.get_preparation_data = _refuse"""
_USE_MODULES = '''def use_modules_of(folder, names={names!r}, put_away={{}}, current=[None]):
    """Several folders have modules of these names."""
    import os, sys

    put_away[current[0]] = {{name: sys.modules.pop(name) for name in list(sys.modules) if name.split(".")[0] in names}}
    sys.modules.update(put_away.get(folder, {{}}))
    sys.path.insert(0, os.path.abspath(folder))
    current[0] = folder

'''


class Research:
    """`folder` is the toolkit's, and `config` its worker's."""

    def __init__(self, script: ScriptParts, folder: str, config: Spec) -> None:
        self._script, self._folder = script, folder
        self._lifted: Dict[str, str] = config.get("lifted", {})
        self._folders: Dict[str, str] = config.get("folders", {})
        self._twins = sorted(name for name, twins in config.get("twins", {}).items() if twins["usual"])
        self._homes: Dict[str, str] = config.get("homes", {})
        self._python2: Spec = config.get("python2", {})
        self._variables: Dict[str, str] = {}

    def whole(self, file: str, keywords: List[str]) -> str:
        """A run with these settings."""
        self._refuse_python2(file, self._python2.get("files", ()))
        plan = self._stored(plan_name(file), file)
        functions = [name for cell in plan["whole"]["cells"] for name, _, _ in cell.get("functions", ())]
        replaced = [name for name in functions if any(keyword.startswith(f"{name}=") for keyword in keywords)]
        key = " ".join([file, *replaced])
        if key not in self._variables:
            plan["whole"]["cells"] = [with_functions(cell, replaced) for cell in plan["whole"]["cells"]]
            whole, lines = plan["whole"], [repr(file), repr(plan["folder"]), repr(plan["whole"]["main"])]
            modules, cells = self._parts(plan)
            failing = self._stored(FAILING_CELLS, "").get(file, ())
            lines.append(_listed([f"({each['name']!r}, {_block(each)})" for each in modules]))
            lines.append(
                _listed([f"({c['cell']}, {c['cell'] in failing}, {_block(c, plan['futures'])})" for c in cells])
            )
            self._define(key, f"run_{Path(file).stem}", "runnable", [*lines, repr(whole["instead"])])
        return f"{self._variables[key]}({', '.join(keywords)})"

    def _parts(self, plan: Spec) -> Tuple[List[Spec], List[Spec]]:
        """The modules to prepare, and the cells to run."""
        modules, cells = plan["whole"]["modules"], plan["whole"]["cells"]
        code = "\n".join(cell["source"] for cell in cells)
        if plan["file"].endswith(".ipynb") and "edition" in plan and _NEEDS_IPYTHON.search(code):
            ours = {"name": "_notebook", "line": 1, "source": inspect.getsource(shell)}
            return [ours, *modules], [{"cell": 0, "line": 1, "source": _SHELL}, *map(_in_the_shell, cells)]
        if SETTING in code and re.search(r"multiprocessing|ProcessPool", code):
            return [{"name": "_guard", "line": 1, "source": _NO_FRESH_PROCESSES}, *modules], cells
        return modules, cells

    def lifted(self, path: str) -> Optional[str]:
        """Source for a path, if it leads into a script or notebook."""
        module = max((each for each in self._lifted if path.startswith(f"{each}.")), key=len, default=None)
        for name in (module or path, path.rpartition(".")[0], path.rsplit(".", 2)[0]):
            self._refuse_python2(name, self._python2.get("modules", ()))
        if module is None:
            return self._among_its_neighbours(path)
        own_modules = self._use_modules_of(posixpath.dirname(self._lifted[module]))
        name, dot, rest = path.removeprefix(f"{module}.").partition(".")
        key, file = f"{module}.{name}", self._lifted[module]
        if key not in self._variables:
            plan = self._stored(plan_name(file), file)
            needs = plan["names"][name]
            pieces = (
                f"({at in needs['essential']}, {_block(plan['statements'][at], plan['futures'])})"
                for at in needs["statements"]
            )
            lines = [repr(file), repr(self._folders.get(module, "")), repr(name), _listed(list(pieces))]
            self._script.lookups += own_modules
            self._define(key, name, "lift", [*lines, repr(needs["parameters"]), repr(plan["state"])])
        return self._variables[key] + dot + rest

    def _among_its_neighbours(self, path: str) -> Optional[str]:
        home = self._homes.get(path.partition(".")[0])
        if home is None or not self._use_modules_of(home):
            return None
        return f"{self._script.helper('load')}({path!r})"

    def _use_modules_of(self, folder: str) -> List[str]:
        """Put before the statement that is being written, where folders have modules of one name."""
        if not self._twins:
            return []
        helper, line = _USE_MODULES.format(names=self._twins), f"use_modules_of({folder!r})"
        if helper not in self._script.lookups:
            self._script.lookups.insert(0, helper)
        self._script.statements.append(line)
        return [line]

    def _refuse_python2(self, name: str, known: Container[str]) -> None:
        if name in known:
            message = f"{name} runs on Python 2, so a script for Python 3 would give other numbers."
            raise Fault(message + " Repeat the session's steps with `toolrosella run`.")

    def _define(self, key: str, wanted: str, helper: str, arguments: List[str]) -> None:
        self._variables[key] = self._script.new_name(wanted)
        self._script.lookups.append(f"{self._variables[key]} = {self._script.helper(helper)}({', '.join(arguments)})")

    def _stored(self, name: str, needed_by: str) -> Json:
        path = Path(self._folder, PLANS, name)
        if self._folder and path.is_file():
            return json.loads(path.read_bytes())
        if needed_by:
            raise Fault(f"The code of {needed_by} is not in this toolkit. Name the toolkit that has it.")
        return {}


def _in_the_shell(cell: Spec) -> Spec:
    is_quiet = cell["source"].rstrip().endswith(";")
    return cell | {"source": f"_shell.run_cell({cell['cell']}, {cell['source']!r}, is_quiet={is_quiet})"}


def _listed(items: List[str]) -> str:
    return "[\n" + "".join(f"{indent(item[:1], '    ')}{item[1:]},\n" for item in items) + "]" if items else "[]"


def _block(piece: Spec, futures: Optional[List[str]] = None) -> str:
    """Code as a string that still reads as code."""
    code = piece["source"].replace(SETTING, "_setting")
    code = f"if True:\n{code}" if code[:1] in " \t" and piece["line"] > 1 else code  # it stood under a guard
    code = f"from __future__ import {', '.join(futures)}\n{code}" if futures and "__future__" not in code else code
    escaped = code.replace("\\", "\\\\").replace("\r", "\\r").replace("\0", "\\0").replace("'''", r"\'\'\'")
    return f"'''\n{escaped.rstrip(chr(10))}\n'''"
