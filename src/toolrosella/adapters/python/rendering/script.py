"""The parts of a script around its statements: imports, helpers and names."""

import builtins
import keyword
import re
from collections.abc import Callable
from functools import cache
from importlib import resources

from toolrosella.errors import ToolRosellaError
from toolrosella.guests.python.reach import Reach


class Script:
    def __init__(self, packages: list[str], prefixes: list[str]) -> None:
        self.packages = packages
        self.has_prefix = Reach(packages, prefixes).has_prefix
        self.statements: list[str] = []
        self.written_out: Callable[[str], str | None] = lambda path: None  # source for what cannot be imported
        self._imports: dict[str, None] = {}
        self._helpers: dict[str, None] = {}
        self._loaded: dict[str, str] = {}  # path -> its name here
        self.lookups: list[str] = []
        self._taken = {*dir(builtins), *_helpers(), "numpy", "pandas", "datetime", "math", "operator", *packages}

    def text(self, opening: list[str]) -> str:
        helpers = [source for name, source in _helpers().items() if name in self._helpers]
        head = "\n\n".join(filter(None, ["\n".join(opening), "\n".join(sorted(self._imports, key=_import_order))]))
        body = "\n\n".join(filter(None, ["\n".join(self.lookups), "\n".join(self.statements)]))
        return "\n\n\n".join(filter(None, [head, *helpers, body])) + "\n"

    def module(self, name: str) -> str:
        self._imports[f"import {name}"] = None
        return name

    def helper(self, name: str) -> str:
        self._helpers[name] = None
        for other in _helpers().keys() - self._helpers.keys():
            if re.search(rf"(?<![\w.]){other}\(", _helpers()[name]):
                self.helper(other)
        return name

    def symbol(self, path: str) -> str:
        """Source for a dotted path. Only a run can tell which parts of a long one are modules."""
        *holder, name = parts = path.split(".")
        if not all(map(is_name, parts)):
            raise ToolRosellaError(f"{path!r} is not a Python path, so a script cannot name it.")
        if holder in ([], ["builtins"]):
            return name
        if source := self.written_out(path):
            return source
        if len(holder) == 1:
            return f"{self.module(holder[0])}.{name}"
        owner = ".".join(holder)
        if owner not in self._loaded:
            local = self._loaded[owner] = self.new_name(holder[-1])
            if len(holder) == 2:
                self._imports[f"from {holder[0]} import {holder[1]}" + f" as {local}" * (local != holder[1])] = None
            else:
                self.lookups.append(f"{local} = {self.helper('load')}({owner!r})")
        return f"{self._loaded[owner]}.{name}"

    def new_name(self, wish: str) -> str:
        stem = re.sub(r"\W", "_", wish, flags=re.ASCII)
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


def _import_order(line: str) -> tuple[bool, str]:
    return line.startswith("from"), line


@cache
def _helpers() -> dict[str, str]:
    sources = (resources.files(__package__) / "helpers.txt").read_text().strip().split("\n\n\n")
    return {source.split()[1].partition("(")[0].rstrip(":"): source for source in sources}
