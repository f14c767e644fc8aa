"""Data that evidence reads and the repository lacks: made by its Makefile, or stood in for by a file that it ships."""

import ast
import os
import subprocess
from contextlib import suppress
from typing import Any, Dict, Iterable, List, Set

MOST_MADE = 20  # files


def lacking(error: BaseException, statement: Any, stand_ins: Dict[str, str]) -> List[str]:
    """The names with a stand-in that the error speaks of, or that the statement which raised it gives."""
    given = {text for text in map(_text, ast.walk(statement)) if not os.path.exists(text)}
    return [name for name in stand_ins if name in given or os.path.basename(name) in str(error)]


def stand_in(statement: Any, stand_ins: Dict[str, str]) -> None:
    for node in ast.walk(statement):
        if _text(node) in stand_ins:
            setattr(node, node._fields[0], stand_ins[_text(node)])


def _text(node: Any) -> str:
    value = getattr(node, node._fields[0]) if type(node).__name__ in ("Constant", "Str") else None
    return value if isinstance(value, str) else ""


class Maker:
    """It asks `make` for one file at a time, in the copy of the source, so no default target builds or installs."""

    def __init__(self, source: str, seconds: float) -> None:
        self._source, self._seconds = source, seconds
        self._asked: Set[str] = set()

    def make(self, paths: Iterable[str]) -> bool:
        """Whether any of them is there now."""
        paths = sorted(set(paths))
        for path in paths:
            if path not in self._asked and len(self._asked) < MOST_MADE:
                self._make(path)
        return any(os.path.exists(path) for path in paths if path in self._asked)

    def _make(self, path: str) -> None:
        folder = os.path.dirname(path)
        while (folder + "/").startswith(self._source + "/") and not os.path.exists(path):
            if os.path.isfile(os.path.join(folder, "Makefile")):
                self._asked.add(path)
                command = ["make", "-C", folder, "--", os.path.relpath(path, folder)]
                with suppress(OSError, subprocess.TimeoutExpired):  # the evidence has said what it lacks
                    subprocess.run(command, stdin=subprocess.DEVNULL, timeout=self._seconds)
            folder = os.path.dirname(folder)
