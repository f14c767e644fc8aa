"""The parts of a script around its statements: imports, helpers and names."""

import builtins
import keyword
import re
from typing import Callable, Dict, List, Optional, Set, Tuple

from ..faults import Fault
from ..reach import Reach
from .kinds import SCRIPT_HELPERS


class ScriptParts:
    def __init__(self, packages: List[str], prefixes: List[str]) -> None:
        self.packages = packages
        self.has_prefix: Callable[[str], bool] = Reach(packages, prefixes).has_prefix
        self.statements: List[str] = []
        self.written_out: Callable[[str], Optional[str]] = lambda path: None  # source for what cannot be imported
        self._imports: Dict[str, None] = {}
        self._helpers: Dict[str, None] = {}
        self._loaded: Dict[str, str] = {}  # path -> its name here
        self.lookups: List[str] = []
        self._hidden: Dict[str, str] = {}  # a name that a caller's code binds -> ours in its place
        self._taken = {*dir(builtins), *SCRIPT_HELPERS, "numpy", "pandas", "datetime", "math", "operator", *packages}

    def text(self, opening: List[str]) -> str:
        helpers = [source for name, source in SCRIPT_HELPERS.items() if name in self._helpers]
        head = "\n\n".join(filter(None, ["\n".join(opening), "\n".join(sorted(self._imports, key=_import_order))]))
        body = "\n\n".join(filter(None, ["\n".join(self.lookups), "\n".join(self.statements)]))
        return "\n\n\n".join(filter(None, [head, *helpers, body])) + "\n"

    def avoid(self, names: Set[str]) -> None:
        self._taken |= names
        self._hidden = {name: self.new_name(name) for name in sorted(names)}

    def constant(self, wanted: str, source: str) -> str:
        """A variable that is set before the first statement."""
        name = self.new_name(wanted)
        self.lookups.append(f"{name} = {source}")
        return name

    def module(self, name: str) -> str:
        local = self._hidden.get(name, name)
        self._imports[f"import {name}" + ("" if local == name else f" as {local}")] = None
        return local

    def helper(self, name: str) -> str:
        self._helpers[name] = None
        for other in SCRIPT_HELPERS.keys() - self._helpers.keys():
            if re.search(rf"(?<![\w.]){other}\(", SCRIPT_HELPERS[name]):
                self.helper(other)
        if name in self._hidden and f"{self._hidden[name]} = {name}" not in self.lookups:
            self.lookups.append(f"{self._hidden[name]} = {name}")
        return self._hidden.get(name, name)

    def symbol(self, path: str) -> str:
        """Source for a dotted path. Only a run can tell which parts of a long one are modules."""
        *holder, name = parts = path.split(".")
        if not all(map(is_name, parts)):
            raise Fault(f"{path!r} is not a Python path, so a script cannot name it.")
        if holder in ([], ["builtins"]):
            return name
        source = self.written_out(path)
        if source:
            return source
        if len(holder) == 1:
            return f"{self.module(holder[0])}.{name}"
        owner = ".".join(holder)
        if owner not in self._loaded:
            local = self._loaded[owner] = self.new_name(holder[-1])
            if len(holder) == 2:
                alias = "" if local == holder[1] else f" as {local}"
                self._imports[f"from {holder[0]} import {holder[1]}{alias}"] = None
            else:
                self.lookups.append(f"{local} = {self.helper('load')}({owner!r})")
        return f"{self._loaded[owner]}.{name}"

    def new_name(self, wanted: str) -> str:
        stem = re.sub(r"\W", "_", wanted, flags=re.ASCII)
        name = stem = stem if is_name(stem) else f"_{stem}"
        number = 1
        while name in self._taken or name in _MODULES_USED:
            number += 1
            name = f"{stem}_{number}"
        self._taken.add(name)
        return name


_MODULES_USED = frozenset(
    "array base64 collections decimal fractions io jax os pathlib random re scipy shutil subprocess sympy sys "  # noqa: SIM905
    "tensorflow torch xarray".split()
)


def is_name(text: str) -> bool:
    return text.isidentifier() and not keyword.iskeyword(text)


def _import_order(line: str) -> Tuple[bool, str]:
    return line.startswith("from"), line
