"""The working folder that a file assumes, judged by where its relative paths lead somewhere."""

import os
import posixpath
import re
from collections.abc import Iterable
from pathlib import Path

from toolrosella.repository import scan

MAX_NAMES = 200
NOT_DATA = (".css", ".py", ".mplstyle", ".html", ".md")
# A string that does not continue another path, as it would after `HERE +` or in `join(HERE, ...)`.
_STRING = re.compile(r"""(?P<joined>[+/] *|join\([^'"\n]*, *)?[rf]?(?P<q>['"])(?P<text>[^'"\n]{2,200})(?P=q)""")
WRITES = re.compile(
    r"""open\(.*['"][wax][bt+]*['"]|\.(to_(csv|pickle|excel|json)|save(fig|txt|z)?|write_(text|bytes)|mkdir|makedirs)\("""
)
_READS_ON_IMPORT = re.compile(r"(?m)^(?!def |class |#|\s).*\b(open|read\w*|load\w*|genfromtxt|listdir|glob)\(")


class Folders:
    def __init__(self, source: Path, code_files: Iterable[str]) -> None:
        self._source = source
        self._others = list(dict.fromkeys(posixpath.dirname(file) for file in code_files))[:20]

    def assumed_by(self, file: str, code: str) -> str | None:
        """None if nothing in the file depends on the working folder."""
        own = [parent.as_posix().removeprefix(".") for parent in Path(file).parents]
        if re.search(r"chdir\(|magic\('cd'", code) and file.endswith(".ipynb"):
            return own[0]  # its names lead from wherever it goes
        names = _relative_names(code)
        scores = {
            folder: sum(self._leads_somewhere(folder, name) for name in names)
            for folder in (own + self._others if names else ())
        }
        is_at_home = file.endswith(".ipynb") and scores.get(own[0])  # where Jupyter starts it
        best = own[0] if is_at_home else max(scores, key=scores.__getitem__, default="")
        return best if scores.get(best) else None

    def has_file(self, folder: str, name: str) -> bool:
        return self._is_inside(folder, name) and os.path.isfile(os.path.join(self._source, folder, name))

    def _leads_somewhere(self, folder: str, name: str) -> int:
        """More for a file than for the folder of one that is yet to be named or written."""
        if self.has_file(folder, name):
            return 0 if name.endswith(NOT_DATA) else 2
        parent = posixpath.dirname(re.split(r"[{%*]", name)[0])
        is_there = self._is_inside(folder, parent) and os.path.isdir(os.path.join(self._source, folder, parent))
        return int(bool(parent.strip("./")) and is_there)

    def _is_inside(self, folder: str, name: str) -> bool:
        return "\0" not in name and not posixpath.normpath(posixpath.join(folder, name)).startswith(("..", "/"))


def writes_beside_itself(code: str) -> bool:
    """Whether something that it derives from `__file__` shows on a line that writes."""
    if "__file__" not in code:
        return False
    names = {"__file__"}
    for line in code.split("\n"):
        if names.intersection(re.findall(r"\w+", line)):
            if WRITES.search(line):
                return True
            names.update(re.findall(r"^\s*(?:self\.)?(\w+) *=", line))
    return False


def is_busy_on_import(code: str) -> bool:
    return bool(_READS_ON_IMPORT.search(code))


def _relative_names(code: str) -> list[str]:
    lines = re.sub(r"(?m)^\s*#.*|.*__file__.*", "", scan.split_strings(code)[0])
    texts = [match["text"] for match in _STRING.finditer(lines) if not match["joined"]]
    texts += [f"{folder}/" for folder in re.findall(r"""(?:join|listdir|Path)\( *['"]([\w./-]+)['"]""", lines)]
    names = (name for text in texts for name in (text, *text.split()) if re.search(r"\w/|\w\.[A-Za-z]\w*$", name))
    return list(dict.fromkeys(names))[:MAX_NAMES]
