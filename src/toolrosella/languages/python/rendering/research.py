"""Scripts and notebooks cannot be imported, so the code that their tools run is written out."""

import json
from pathlib import Path
from textwrap import indent

from toolrosella.errors import ToolRosellaError
from toolrosella.guest.loose.project import FAILING_CELLS, PLANS, plan_name
from toolrosella.guest.loose.whole import SETTING
from toolrosella.languages.python.rendering.script import Script
from toolrosella.sandbox.files import read_inside
from toolrosella.toolkit.model import Json, JsonObject

MAX_PLAN_BYTES = 64 << 20


class Research:
    """`folder` is the toolkit's, and `config` its worker's."""

    def __init__(self, script: Script, folder: Path | None, config: JsonObject) -> None:
        self._script, self._folder = script, folder
        self._lifted: dict[str, str] = config.get("lifted", {})
        self._folders: dict[str, str] = config.get("folders", {})
        self._variables: dict[str, str] = {}

    def whole(self, file: str, keywords: list[str]) -> str:
        """A run with these settings."""
        if file not in self._variables:
            plan = self._stored(plan_name(file), file)
            failing = self._stored(FAILING_CELLS, "").get(file, ())
            whole, lines = plan["whole"], [repr(file), repr(plan["folder"]), repr(plan["whole"]["main"])]
            lines.append(_listed([f"({each['name']!r}, {_block(each)})" for each in whole["modules"]]))
            cells = (f"({c['cell']}, {c['cell'] in failing}, {_block(c, plan['futures'])})" for c in whole["cells"])
            lines += [_listed(list(cells)), repr(whole["instead"])]
            self._define(file, f"run_{Path(file).stem}", "runnable", lines)
        return f"{self._variables[file]}({', '.join(keywords)})"

    def lifted(self, path: str) -> str | None:
        """Source for a path, if it leads into a script or notebook."""
        module = max((each for each in self._lifted if path.startswith(f"{each}.")), key=len, default=None)
        if module is None:
            return None
        name, dot, rest = path.removeprefix(f"{module}.").partition(".")
        if (key := f"{module}.{name}") not in self._variables:
            plan = self._stored(plan_name(file := self._lifted[module]), file)
            needs = plan["names"][name]
            pieces = (
                f"({at in needs['essential']}, {_block(plan['statements'][at], plan['futures'])})"
                for at in needs["statements"]
            )
            lines = [repr(file), repr(self._folders.get(module, "")), repr(name), _listed(list(pieces))]
            self._define(key, name, "lift", [*lines, repr(needs["parameters"]), repr(plan["state"])])
        return self._variables[key] + dot + rest

    def _define(self, key: str, wish: str, helper: str, arguments: list[str]) -> None:
        self._variables[key] = self._script.new_name(wish)
        self._script.lookups.append(f"{self._variables[key]} = {self._script.helper(helper)}({', '.join(arguments)})")

    def _stored(self, name: str, needed_by: str) -> Json:
        if self._folder and (path := self._folder / PLANS / name).is_file():
            return json.loads(read_inside([self._folder], path, MAX_PLAN_BYTES))
        if needed_by:
            raise ToolRosellaError(f"The code of {needed_by} is not in this toolkit.", "Name the toolkit that has it.")
        return {}


def _listed(items: list[str]) -> str:
    return "[\n" + "".join(f"{indent(item[:1], '    ')}{item[1:]},\n" for item in items) + "]" if items else "[]"


def _block(piece: JsonObject, futures: list[str] | None = None) -> str:
    """Code as a string that still reads as code."""
    code = piece["source"].replace(SETTING, "_setting")
    code = f"if True:\n{code}" if code[:1] in " \t" and piece["line"] > 1 else code  # it stood under a guard
    code = f"from __future__ import {', '.join(futures)}\n{code}" if futures and "__future__" not in code else code
    escaped = code.replace("\\", "\\\\").replace("\r", "\\r").replace("\0", "\\0").replace("'''", r"\'\'\'")
    return f"'''\n{escaped.rstrip(chr(10))}\n'''"
