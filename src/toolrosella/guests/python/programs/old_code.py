"""Code that a toolkit of release 0.1.0 would not run as it was given: a translation, or another folder's module."""

import json
import os
import re
from collections import Counter
from contextlib import suppress
from typing import Any, Dict, List, Set

from .outdated import ADVICE
from .writable import walk

_TRANSLATED = "Translated from Python 2, with"
_IMPORT = re.compile(r"(?m)(?:^|[;:])[ \t]*(?:from +([\w.]+) +)?import +(\([^)]*\)|[\w., ]*)")


class OldCode:
    """`config` is a Python worker's. A program needs none, since it finds its own neighbours."""

    def __init__(self, toolkit: str, config: Dict[str, Any]) -> None:
        self.source = os.path.join(toolkit, "source")
        loose = config.get("loose", {})
        folders = [*config.get("import_roots", ()), *map(os.path.dirname, loose.get("lifted", {}).values())]
        self._roots = list(dict.fromkeys("" if folder == "." else folder for folder in folders))
        self._twins = set() if "twins" in loose or len(self._roots) < 2 else self._names_in_several_roots()
        self._translated = _translated_files(toolkit)
        self._by_name: Dict[str, List[str]] = {}
        self._faults: Dict[Any, str] = {}

    @property
    def is_suspect(self) -> bool:
        return bool(self._twins or self._translated)

    def fault(self, file: str, is_whole: bool) -> str:
        """Why this file of the repository, or with none any file, must not answer a user. Empty if it may."""
        if self.is_suspect and (file, is_whole) not in self._faults:
            cause = self._cause([file] if file else sorted(self._translated), is_whole)
            self._faults[file, is_whole] = cause and "{} {}".format(cause, ADVICE)
        return self._faults.get((file, is_whole), "")

    def _cause(self, files: List[str], is_whole: bool) -> str:
        for file in files:
            if file in self._translated:
                return "{} would run as a translation of its Python 2, which can give other values.".format(file)
            for names in self._imports(file):
                if not is_whole and names[0] in self._twins and not self._gets_its_own(file, names[0]):
                    return "{} would get another folder's module {}.".format(file, names[0])
                files += [each for name in names for each in self._files_for(name, file) if each not in files]
        return ""

    def _names_in_several_roots(self) -> Set[str]:
        counts = Counter(name for root in self._roots for name in self._modules_in(root))
        return {name for name, count in counts.items() if count > 1}

    def _modules_in(self, folder: str) -> Set[str]:
        with suppress(OSError):
            entries = list(os.scandir(os.path.join(self.source, folder)))
            packages = (each.name for each in entries if each.is_dir() and _holds_code(each.path))
            return {each.name[:-3] for each in entries if each.name.endswith(".py")}.union(packages)
        return set()

    def _gets_its_own(self, file: str, name: str) -> bool:
        holders = [root for root in self._roots if name in self._modules_in(root)]
        above = [root for root in holders if file.startswith(os.path.join(root, ""))]
        return holders[:1] == sorted(above, key=len)[-1:]

    def _imports(self, file: str) -> List[List[str]]:
        """Each as the parts of its name, any of which may be a module."""
        code = ""
        with suppress(OSError, ValueError), open(os.path.join(self.source, file), "rb") as stream:
            code = stream.read().decode("utf-8", "replace")
            if file.endswith(".ipynb"):
                code = "\n".join("".join(cell.get("source", "")) for cell in json.loads(code).get("cells", ()))
        found = []
        for home, names in _IMPORT.findall(code):
            paths = [re.sub(r"\s+as\s.*", "", name).strip("() \n") for name in names.split(",")]
            found += [(home + "." + path if home else path).split(".") for path in paths]
        return found

    def _files_for(self, name: str, importer: str) -> List[str]:
        if not self._by_name:
            for file in (path[len(self.source) + 1 :] for path in walk(self.source) if path.endswith(".py")):
                module = os.path.dirname(file) if os.path.basename(file) == "__init__.py" else file[:-3]
                self._by_name.setdefault(os.path.basename(module), []).append(file)
        files = self._by_name.get(name, []) if name else []
        return [file for file in files if file.startswith(os.path.join(os.path.dirname(importer), ""))] or files


def _holds_code(folder: str) -> bool:
    return any(name.endswith(".py") for name in os.listdir(folder))


def _translated_files(toolkit: str) -> Set[str]:
    with suppress(OSError, ValueError), open(os.path.join(toolkit, "source-changes.json"), encoding="utf-8") as stream:
        return {file for file, done in json.load(stream).items() if any(each.startswith(_TRANSLATED) for each in done)}
    return set()
